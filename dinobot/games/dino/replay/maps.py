"""The feature maps of each convolution, drawn beneath the step that caused them."""

import math
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from dinobot.games.dino.play import Limits, play
from dinobot.games.dino.policies import values_of
from dinobot.games.dino.replay.explain import recorded_view
from dinobot.games.dino.replay.view import View
from dinobot.games.dino.sim.env import SimulatedDino
from dinobot.games.dino.sim.keys import ACTION_NAMES
from dinobot.games.dino.sim.own_observation import preprocessor_of
from dinobot.games.dino.sim.preprocessing import INK
from dinobot.games.game import announce, check_result_file
from dinobot.games.maps import MapsResult, count_empty
from dinobot.recording.file import Recording
from dinobot.recording.step import Step
from dinobot.rl.feature_maps import draw_tiles, feature_maps, find_empty, layer_word
from dinobot.rl.model import Model
from dinobot.runtime.errors import DinobotError
from dinobot.runtime.plots import png_figure


def survey_and_draw(model: Model, out: Path, file: Path | None, step: int | None, steps: int, seed: int) -> MapsResult:
    """Count the empty maps over so many steps of a recording or of the simulator, and draw the maps at one step."""
    check_result_file(out, True, model, file)
    recording = Recording(file) if file else None
    if recording:
        recorded_view(recording, model)
        if step is not None and step >= len(recording):
            raise DinobotError(f"{file} has no step {step}. Give a --step from 0 to {len(recording) - 1}.")
    announce(model)

    def stretch(start: int, stop: int, pictures: bool) -> Iterator[Step]:
        if recording:
            return recording.steps(start, stop, pictures)
        simulated = SimulatedDino(pictures=pictures, preprocessor=preprocessor_of(model.task))
        return islice(play(simulated, model.decide, Limits(), seed), start, stop)

    advantages = []  # for each step, how much better the best action looks than doing nothing

    def observations() -> Iterator[np.ndarray]:
        for each in stretch(0, steps, pictures=False):
            advantages.append(each.values.max() - each.values[0])
            yield each.observation

    empty = find_empty(model, observations())
    if step is None:
        step = int(np.argmax(np.array(advantages) >= max(advantages) / 2))
    draw_maps(out, model, next(stretch(step, step + 1, pictures=True)), empty, len(advantages))
    return MapsResult(str(out), count_empty(empty), step, len(advantages), layer_word(model))


def draw_maps(path: Path, model: Model, step: Step, empty: list[np.ndarray], surveyed: int) -> None:
    """Write the picture: the game, the observation's frames, and every convolution's maps."""
    observation, view = step.observation[None], View.of(model.task.observation, model.task.shape)
    layers, (actions, values) = feature_maps(model, observation), model.decide(observation)
    with png_figure(path, 10, 11) as figure:
        top, middle, bottom = figure.subfigures(3, 1, height_ratios=[2.9, 2.4, 5.5], squeeze=False)[:, 0]

        axes = top.subplots()
        assert step.picture is not None
        axes.imshow(step.picture, cmap="gray", vmin=0, vmax=255)
        if view.area:
            axes.add_patch(Rectangle(view.area[:2], *view.area[2:], fill=False, color="C0", linestyle=":"))
        is_risk = values_of(model) == "chances"
        numbers = [f"{max(-value, 0):.3%}" if is_risk else f"{value:.4g}" for value in values[0]]
        each = ", ".join(map("{} {}".format, ACTION_NAMES, numbers, strict=True))
        title = f"Action: {ACTION_NAMES[actions[0]]}.  {'Chance of crashing' if is_risk else 'Values'}: {each}"
        axes.set(title=title, xticks=[], yticks=[])

        keyed = model.task.observation == INK.name
        middle.suptitle("The observation" + (". Each frame's last column shows the key that was held" if keyed else ""))
        across = min(view.history, 2) if view.aspect > 2 and view.rows != view.columns else view.history
        panels = middle.subplots(view.history // across, across, squeeze=False)
        frames = step.observation if keyed else view.images(observation)[0]
        for age, axes, frame in zip(range(view.history)[::-1], panels.flat, frames, strict=True):
            axes.imshow(frame, cmap="gray_r", vmin=0, vmax=255)
            axes.set(xticks=[], yticks=[], ylabel=f"{age} back" if age else "now")

        if not layers:
            bottom.suptitle("This network has no hidden layer, and so no feature maps")
            return
        flat = layers[0].shape[2] == 1
        bottom.suptitle(
            f"Feature maps, one a {'row' if flat else 'tile'}. Red ones stayed empty over {surveyed:,} steps"
        )
        for number, (axes, maps, dead) in enumerate(
            zip(bottom.subplots(1, len(layers), squeeze=False)[0], layers, empty, strict=True), 1
        ):
            if maps.shape[2] == 1:
                _draw_rows(axes, maps[0], dead)
            else:
                draw_tiles(axes, maps[0], dead, math.ceil(math.sqrt(len(dead) / 2)))
            figure.colorbar(axes.images[0], shrink=0.6)
            title = f"{layer_word(model)} {number}: {dead.sum()} of {len(dead)} maps empty"
            axes.set_title(title, fontsize="medium")


def _draw_rows(axes: Axes, maps: np.ndarray, dead: np.ndarray) -> None:
    axes.imshow(maps[:, 0], cmap="Blues", vmin=0, aspect="auto")
    for index in np.flatnonzero(dead):
        axes.axhspan(index - 0.5, index + 0.5, color="C3", alpha=0.25, linewidth=0)
    axes.set(ylabel="map", xticks=[])
    if (positions := maps.shape[2]) > 1:
        axes.set(xlabel="position, left to right", xticks=range(0, positions, max(positions // 10, 2)))
