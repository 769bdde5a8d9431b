"""The named observations of a board. Each is one frame of planes, as the side to move sees it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dinobot.games.boards.bits import NONE
from dinobot.games.boards.board import Board
from dinobot.games.boards.position import PAST, playable
from dinobot.runtime.compiled import jit


class Encoding(NamedTuple):
    """A named way to turn positions into the planes that a network sees."""

    name: str
    planes: tuple[str, ...]
    draw: Callable[[Board, np.ndarray], np.ndarray]  # positions x planes x rows x columns; the byte 255 means -1

    def observe(self, board: Board, positions: np.ndarray) -> np.ndarray:
        """Return the observations: positions x 1 x planes x rows x columns."""
        return np.ascontiguousarray(self.draw(board, positions))[:, None]


@jit
def _discs_and_moves(positions: np.ndarray) -> np.ndarray:
    """Return four bitboards for each position: both sides' discs, and the cells where each could play."""
    planes = np.empty((len(positions), 4), np.uint64)
    for index in range(len(positions)):
        game, mine, theirs = positions[index].game, positions[index].mine, positions[index].theirs
        planes[index, 0], planes[index, 1] = mine, theirs
        planes[index, 2], planes[index, 3] = playable(game, mine, theirs), playable(game, theirs, mine)
    return planes


def _with_side(board: Board, positions: np.ndarray) -> np.ndarray:
    """Return those four planes, and two more that say whether the side to move began the game."""
    began = np.where(positions["side"] == 0, ~NONE, NONE)
    return board.cells(np.column_stack([_discs_and_moves(positions), began, ~began]))


def _signed(board: Board, positions: np.ndarray) -> np.ndarray:
    """Return one plane: 1 for a disc of the side to move, and -1 for one of the other side."""
    return (board.cells(positions["mine"]) - board.cells(positions["theirs"]))[:, None]


def _history(board: Board, positions: np.ndarray) -> np.ndarray:
    """Return the signed plane now, and before each of the last three moves."""
    each, sides, past = np.arange(len(positions)), positions["side"], positions["past"]
    before = board.cells(past[each, :, sides]) - board.cells(past[each, :, 1 - sides])
    return np.concatenate([_signed(board, positions), before], axis=1)


PLANES = Encoding(
    "planes",
    ("own discs", "other discs", "own moves", "other moves"),
    lambda board, positions: board.cells(_discs_and_moves(positions)),
)
SIDED = Encoding("sided", (*PLANES.planes, "is first", "is second"), _with_side)
SIGNED = Encoding("signed", ("now",), _signed)
HISTORY = Encoding("history", ("now", *(f"{age} back" for age in range(1, PAST + 1))), _history)
ENCODINGS = {encoding.name: encoding for encoding in (PLANES, SIDED, SIGNED, HISTORY)}
