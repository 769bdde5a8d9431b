"""Capturing the screen with mss, and finding the game on it."""

import math
from itertools import product
from typing import NamedTuple

import cv2
import mss
import numpy as np

from dinobot.games.dino.chrome.page import Layout
from dinobot.games.dino.sim.observation import Place, ink_mask, read_shades, to_picture
from dinobot.games.dino.sim.rules import HEIGHT, WIDTH

# While the dino runs, this part of the picture hardly changes: its body and the ground line.
MARK_LEFT, MARK_TOP, MARK_RIGHT, MARK_BOTTOM = 12, 90, 80, 133
MARK = np.s_[MARK_TOP:MARK_BOTTOM, MARK_LEFT:MARK_RIGHT]
CANNOT_CAPTURE = (mss.ScreenShotError, OSError)  # Windows raises the second while the screen is locked
NEAR_PX = 200  # how far from where the page says it is the game is sought first


class Shot(NamedTuple):
    """A grabbed part of the desktop, and where its corner is."""

    image: np.ndarray  # BGRA
    left: int
    top: int

    def picture(self, place: Place) -> np.ndarray:
        """Return the game's 600 x 150 picture, given its place on the desktop."""
        return to_picture(self.image, place._replace(left=place.left - self.left, top=place.top - self.top))


class Screen:
    """All monitors as one desktop, in mss's coordinates: device pixels, but points on macOS. For one thread only."""

    def __init__(self) -> None:
        self._mss = mss.MSS()
        self._desktop = self._mss.monitors[0]

    def grab(self, place: Place, margin: float = 0) -> Shot:
        """Grab the part of the place that is on the desktop, with a margin around it."""
        desktop = self._desktop
        left = math.floor(max(place.left - margin, desktop["left"]))
        top = math.floor(max(place.top - margin, desktop["top"]))
        right = math.ceil(min(place.left + WIDTH * place.scale + margin, desktop["left"] + desktop["width"]))
        bottom = math.ceil(min(place.top + HEIGHT * place.scale + margin, desktop["top"] + desktop["height"]))
        if right <= left or bottom <= top:
            raise mss.ScreenShotError("The game is off the screen.")
        shot = self._mss.grab({"left": left, "top": top, "width": right - left, "height": bottom - top})
        return Shot(np.frombuffer(shot.raw, np.uint8).reshape(shot.height, shot.width, 4), left, top)

    def close(self) -> None:
        self._mss.close()


def guesses(layout: Layout) -> list[Place]:
    """Return where the page puts the game, both if the screen is measured in device pixels and if in points."""
    units = dict.fromkeys((layout.ratio, 1.0))
    return [
        Place(layout.left * unit, layout.top * unit, layout.width * unit / WIDTH, layout.mirrored) for unit in units
    ]


def shows_standing_dino(canvas: np.ndarray, before: np.ndarray) -> bool:
    """Whether two successive canvases have the same mark, so that the screen, which lags, shows it too."""
    body, earlier = canvas[MARK][:35] < 128, before[MARK][:35] < 128
    return bool(np.count_nonzero(body) > 300 and np.count_nonzero(body != earlier) < 20)


def find(shot: Shot, canvas: np.ndarray, guess: Place) -> Place | None:
    """Return the place in the shot that matches the canvas, to a fraction of a pixel. The guess gives its scale."""
    mark = canvas[MARK][:, ::-1] if guess.mirrored else canvas[MARK]
    mark = cv2.resize(mark, None, fx=guess.scale, fy=guess.scale, interpolation=cv2.INTER_NEAREST_EXACT)
    if shot.image.shape[0] < mark.shape[0] or shot.image.shape[1] < mark.shape[1]:
        return None
    correlation = cv2.matchTemplate(cv2.cvtColor(shot.image, cv2.COLOR_BGR2GRAY), mark, cv2.TM_CCOEFF_NORMED)
    _, best, _, (x, y) = cv2.minMaxLoc(np.abs(correlation))  # night and the dark theme match in the negative
    if best < 0.7:
        return None
    left = shot.left + x - (WIDTH - MARK_RIGHT if guess.mirrored else MARK_LEFT) * guess.scale
    top = shot.top + y - MARK_TOP * guess.scale
    shifts = np.array(list(product((-0.75, -0.375, 0, 0.375, 0.75), repeat=2)))
    errors = np.array(
        [_mismatch(shot.picture(guess._replace(left=left + dx, top=top + dy)), canvas) for dx, dy in shifts]
    )
    if errors.min() > 0.1:
        return None
    dx, dy = shifts[errors == errors.min()].mean(axis=0)
    return guess._replace(left=left + dx, top=top + dy)


def _mismatch(picture: np.ndarray, canvas: np.ndarray) -> float:
    """Return the share of the mark's pixels in which the picture and the canvas disagree."""
    shades = read_shades(picture)
    return float(np.mean((ink_mask(picture[MARK], shades) > 0) != (canvas[MARK] < 128))) if shades else 1.0
