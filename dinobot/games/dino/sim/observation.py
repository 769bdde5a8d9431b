"""From a picture of the screen to what the network sees.

A *picture* is the game's 600 x 150 field in grey. A *frame* is the share of ink in each 6 x 6 cell of the part that
matters, plus one column that shows the key being held. An *observation* is the last four frames, oldest first.
"""

from typing import NamedTuple

import cv2
import numpy as np

from dinobot.games.dino.sim.keys import DUCK, JUMP
from dinobot.games.dino.sim.rules import HEIGHT, WIDTH

CELL, TOP, LEFT = 6, 30, 12
ROWS, COLUMNS, HISTORY = 16, 88, 4
FRAME_SHAPE = (ROWS, COLUMNS + 1)
SHAPE = (HISTORY, *FRAME_SHAPE)
VIEW = np.s_[TOP : TOP + ROWS * CELL, LEFT : LEFT + COLUMNS * CELL]

KEY_COLUMNS = np.zeros((3, ROWS), np.uint8)  # by action: the upper half lights for jump, the lower half for duck
KEY_COLUMNS[JUMP, : ROWS // 2] = KEY_COLUMNS[DUCK, ROWS // 2 :] = 255

EDGE = 12  # the page clips this many columns at most from each side
LOW_ROWS = np.s_[88:140, EDGE:-EDGE]  # no cloud, moon or score comes this low
GROUND_ROWS = np.s_[129:134, EDGE:-EDGE]
MIN_CONTRAST = 3


class Place(NamedTuple):
    """Where the game's field lies in a larger image, in that image's pixels."""

    left: float
    top: float
    scale: float
    mirrored: bool = False


class Shades(NamedTuple):
    """The grey levels of a picture's background and of its figures. They change with the theme, and at night."""

    background: int
    ink: int


def to_picture(image: np.ndarray, place: Place | None = None) -> np.ndarray:
    """Sample the centre of each game pixel from a grey, BGR or BGRA image. Without `place`, the game fills it."""
    left, top, scale, mirrored = place or Place(0, 0, image.shape[1] / WIDTH)
    first_x, step_x = (left + (WIDTH - 0.5) * scale, -scale) if mirrored else (left + scale / 2, scale)
    to_image = np.array([[step_x, 0, first_x - 0.5], [0, scale, top + scale / 2 - 0.5]])
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    picture = cv2.warpAffine(image, to_image, (WIDTH, HEIGHT), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)


def read_shades(picture: np.ndarray) -> Shades | None:
    """Return this picture's own background and ink, or None where it has no contrast or is not the game."""
    counts = cv2.calcHist([picture[LOW_ROWS]], [0], None, [256], [0, 256]).ravel()
    background = int(counts.argmax())
    counts[max(background - MIN_CONTRAST + 1, 0) : background + MIN_CONTRAST] = 0
    shades = Shades(background, int(counts.argmax()))
    # At dusk the figures' outlines can outlast the ink. Only ink draws the ground line.
    ground = ink_mask(picture[GROUND_ROWS], shades)
    return shades if np.count_nonzero(ground, axis=1).max() > WIDTH // 2 else None


def ink_mask(picture: np.ndarray, shades: Shades) -> np.ndarray:
    """Return 255 where a pixel is ink. Clouds and outlines can be darker or lighter, so both sides are bounded."""
    tolerance = (abs(shades.ink - shades.background) - 1) // 2
    return cv2.inRange(picture, np.array([shades.ink - tolerance]), np.array([shades.ink + tolerance]))


def to_cells(mask: np.ndarray) -> np.ndarray:
    """Return the mean of each 6 x 6 cell."""
    return cv2.resize(mask, (mask.shape[1] // CELL, mask.shape[0] // CELL), interpolation=cv2.INTER_AREA)


def to_frame(picture: np.ndarray, shades: Shades, held: int) -> np.ndarray:
    """Return a picture's frame: the share of ink in each cell, and the column for the key that is held."""
    return np.column_stack([to_cells(ink_mask(picture[VIEW], shades)), KEY_COLUMNS[held]])


def push(observation: np.ndarray | None, frame: np.ndarray) -> np.ndarray:
    """Return the observation after a new frame. A game's first frame stands in for those before it."""
    if observation is None:
        return np.stack([frame] * HISTORY)
    return np.concatenate([observation[1:], frame[None]])
