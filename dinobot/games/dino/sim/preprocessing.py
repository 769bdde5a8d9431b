"""The named observations: each way of turning a picture into a frame."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from dinobot.games.dino.sim import observation
from dinobot.games.dino.sim.observation import CELL, COLUMNS, HISTORY, LEFT, ROWS, TOP, Shades
from dinobot.games.dino.sim.rules import HEIGHT, WIDTH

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
    shape: tuple[int, int, int]  # frames, rows, columns
    columns: int  # those that show the picture
    area: Area  # of the picture, which the rows and those columns cover
    to_frame: Callable[[np.ndarray, Shades, int], np.ndarray]  # from a picture, its shades and the key being held


def _to_grey(picture: np.ndarray, shades: Shades, held: int) -> np.ndarray:
    """Return the whole field at 84 x 84, with the background at 0 and the ink at 255, so that night looks like day."""
    levels = np.clip((np.arange(256) - shades.background) * 255 / (shades.ink - shades.background), 0, 255)
    stretched = cv2.LUT(picture, levels.round().astype(np.uint8))
    return cv2.resize(stretched, (GREY_SIDE, GREY_SIDE), interpolation=cv2.INTER_AREA)


INK = Preprocessor(
    "ink-16x89", observation.SHAPE, COLUMNS, Area(LEFT, TOP, COLUMNS * CELL, ROWS * CELL), observation.to_frame
)
GREY = Preprocessor("grey-84x84", (HISTORY, GREY_SIDE, GREY_SIDE), GREY_SIDE, Area(0, 0, WIDTH, HEIGHT), _to_grey)
PREPROCESSORS = {preprocessor.name: preprocessor for preprocessor in (INK, GREY)}
