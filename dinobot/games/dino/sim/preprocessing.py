"""The named observations: each way of turning a picture into what a player sees."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

import cv2
import numpy as np

from dinobot.games.dino.sim import observation
from dinobot.games.dino.sim.observation import CELL, COLUMNS, HISTORY, LEFT, ROWS, TOP, Shades, push
from dinobot.games.dino.sim.rules import HEIGHT, WIDTH
from dinobot.games.dino.sim.state import STATE_SIZE
from dinobot.runtime.errors import DinobotError

GREY_SIDE = 84


class Area(NamedTuple):
    """A rectangle in the game's picture."""

    left: int
    top: int
    width: int
    height: int


class Preprocessor(NamedTuple):
    """A named way to turn each picture into a frame of the observation."""

    name: str  # model files name the observation that they expect
    shape: tuple[int, ...]  # of an observation
    to_frame: Callable[[np.ndarray, Shades, int], np.ndarray] | None  # from a picture, its shades and the key held
    area: Area | None = None  # of the picture, which a frame shows
    stacked: bool = True  # an observation is the last four frames, and not just the newest
    dtype: str = "uint8"
    from_ink: Callable[[np.ndarray], np.ndarray] | None = None  # a user's own: from a batch of ink masks to frames

    def after(self, before: np.ndarray | None, picture: np.ndarray, shades: Shades, held: int) -> np.ndarray:
        """Return the observation that follows `before`, which is None at the start of a game."""
        assert self.to_frame
        frame = self.to_frame(picture, shades, held)
        return push(before, frame) if self.stacked else frame

    def for_chrome(self) -> Preprocessor:
        """Return this preprocessor, or refuse one that needs more than pixels."""
        if not self.to_frame:
            raise DinobotError(f"Chrome shows only pixels, so it has no observation {self.name!r}. Use the simulator.")
        return self


def _to_grey(picture: np.ndarray, shades: Shades, held: int) -> np.ndarray:
    """Return the whole field at 84 x 84, with the background at 0 and the ink at 255, so that night looks like day."""
    stretched = cv2.LUT(picture, _stretch(shades))
    return cv2.resize(stretched, (GREY_SIDE, GREY_SIDE), interpolation=cv2.INTER_AREA)


@lru_cache(maxsize=16)
def _stretch(shades: Shades) -> np.ndarray:
    levels = np.clip((np.arange(256) - shades.background) * 255 / (shades.ink - shades.background), 0, 255)
    return levels.round().astype(np.uint8)


def in_channels(pictures: np.ndarray, channels: int = 3) -> np.ndarray:
    """Return grey pictures with one channel or with three."""
    if channels == 1:
        return pictures[..., None]
    return cv2.cvtColor(pictures.reshape(-1, WIDTH), cv2.COLOR_GRAY2RGB).reshape(*pictures.shape, 3)


def _whole(channels: int, picture: np.ndarray, shades: Shades, held: int) -> np.ndarray:
    return in_channels(picture, channels)


FIELD = Area(0, 0, WIDTH, HEIGHT)
INK = Preprocessor("ink-16x89", observation.SHAPE, observation.to_frame, Area(LEFT, TOP, COLUMNS * CELL, ROWS * CELL))
GREY = Preprocessor("grey-84x84", (HISTORY, GREY_SIDE, GREY_SIDE), _to_grey, FIELD)
STATE = Preprocessor("state", (STATE_SIZE,), None, stacked=False, dtype="float32")
PICTURES = Preprocessor("pictures", (HEIGHT, WIDTH, 1), partial(_whole, 1), FIELD, stacked=False)
RGB = Preprocessor("rgb", (HEIGHT, WIDTH, 3), partial(_whole, 3), FIELD, stacked=False)
PREPROCESSORS = {preprocessor.name: preprocessor for preprocessor in (INK, GREY, STATE, PICTURES, RGB)}
