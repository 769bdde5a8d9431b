"""Whether a picture from the screen is the game and nothing but the game, judged against the canvas's own pixels."""

import cv2
import numpy as np

from dinobot.games.dino.sim.observation import CELL, COLUMNS, LEFT, ROWS, TOP, Shades, ink_mask, to_cells

CANVAS_SHADES = Shades(background=255, ink=83)
VIEW_CELLS = np.s_[TOP // CELL : TOP // CELL + ROWS, LEFT // CELL : LEFT // CELL + COLUMNS]
DINO_CELLS = 16  # the columns in which something moves up and down


def _around(cells: np.ndarray, reach: int) -> np.ndarray:
    """Return the cells that a figure can have been in a few frames earlier or later."""
    near = cv2.dilate(cells, np.ones((3, 2 * reach + 1), np.uint8))
    near[:, :DINO_CELLS] = cv2.dilate(near[:, :DINO_CELLS], np.ones((9, 1), np.uint8))
    return near


def _within(cells: np.ndarray, allowed: np.ndarray) -> bool:
    return not cells[allowed == 0].any()


class ExpectedPicture:
    """What the screen may show, given the last two canvases. The screen lags the newer by about two frames."""

    def __init__(self, canvas: np.ndarray, before: np.ndarray) -> None:
        drawn, drawn_before = (cv2.compare(each, np.array([255]), cv2.CMP_LT) for each in (canvas, before))
        self._most_drawn = 1.1 * max(cv2.countNonZero(drawn), cv2.countNonZero(drawn_before)) + 300
        self._near_drawn = _around(to_cells(cv2.bitwise_or(drawn, drawn_before)), reach=5)
        self._ink = to_cells(ink_mask(canvas, CANVAS_SHADES))
        self._near_ink = _around(self._ink | to_cells(ink_mask(before, CANVAS_SHADES)), reach=5)

    def matches(self, picture: np.ndarray, shades: Shades) -> bool:
        """Whether the picture has the canvas's figures, and nothing where the canvas has been blank."""
        blank = cv2.inRange(picture, np.array([shades.background - 1]), np.array([shades.background + 1]))
        drawn = cv2.bitwise_not(blank)
        ink = to_cells(ink_mask(picture, shades))
        return (
            cv2.countNonZero(drawn) <= self._most_drawn
            and _within(to_cells(drawn), self._near_drawn)
            and _within(ink[VIEW_CELLS], self._near_ink[VIEW_CELLS])
            and _within(self._ink[VIEW_CELLS], _around(ink, reach=10)[VIEW_CELLS])
        )
