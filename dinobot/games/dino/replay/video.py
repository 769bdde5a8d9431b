"""A stretch of a recording as the frames of a video."""

from collections.abc import Callable, Iterator

import numpy as np

from dinobot.games.dino.replay.explain import Explainer
from dinobot.games.dino.replay.overlay import Overlay
from dinobot.recording.file import PART_STEPS, parts_of


def video_frames(explainer: Explainer, wanted: range, report: Callable[[float], None]) -> Iterator[np.ndarray]:
    """Yield a frame for each wanted step. Now and then, `report` gets the share that is done."""
    painter = Overlay(explainer.view, explainer.values)
    for number in parts_of(wanted):
        part, first = explainer.part(number), number * PART_STEPS
        for index in range(max(wanted.start - first, 0), min(wanted.stop - first, len(part.steps))):
            yield painter.draw(part, index)
        report((first + index + 1 - wanted.start) / len(wanted))
