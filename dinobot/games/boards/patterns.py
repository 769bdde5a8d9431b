"""The n-tuples of each board: small sets of cells, whose contents are read as one number."""

from typing import NamedTuple

import numpy as np

from dinobot.games.boards.board import CONNECT4, Board

# The first four are those of the observation `planes`. An own disc is safe if no reply can flip it.
OWN_DISCS, OTHER_DISCS, OWN_MOVES, OTHER_MOVES, SAFE_DISCS = PLANES = range(5)


class NTuple(NamedTuple):
    """A way to read a number off a board: the sum of the `digits` of all that is on it. The number is below `size`."""

    digits: np.ndarray  # planes x cells
    size: int


def _reading(board: Board, cells: np.ndarray, worth: dict[int, int], base: int) -> NTuple:
    """Read these cells as the digits of a number in this base. A cell's digit is the `worth` of its plane, or 0."""
    digits, places = np.zeros((len(PLANES), board.rows * board.columns), np.int32), base ** np.arange(cells.size)
    for plane, digit in worth.items():
        digits[plane, cells.ravel()] = digit * places
    return NTuple(digits, int(max(worth.values()) * places.sum() + 1))


def _discs(board: Board, cells: np.ndarray, base: int = 3) -> NTuple:
    """Tell all the ways apart in which these cells can be empty or hold either side's discs."""
    return _reading(board, cells, {OWN_DISCS: 1, OTHER_DISCS: 2}, base)


def _count(board: Board, cells: np.ndarray) -> NTuple:
    """Count the discs in these cells."""
    return _reading(board, cells, {OWN_DISCS: 1, OTHER_DISCS: 1}, base=1)


def _connect4(board: Board, grid: np.ndarray) -> list[NTuple]:
    """Return the 69 places for four in a line, each column, and the number of discs."""
    diagonals = [side.diagonal(at) for side in (grid, grid[:, ::-1]) for at in range(-2, 4)]
    fours = [_discs(board, line[at : at + 4]) for line in (*grid, *diagonals) for at in range(len(line) - 3)]
    # A column has no gaps, so base 2 is enough to tell its contents apart.
    return [*fours, *(_discs(board, column, base=2) for column in grid[::-1].T), _count(board, grid)]


def _othello(board: Board, grid: np.ndarray) -> list[NTuple]:
    """Return lines and blocks near one corner, and each side's moves there. The symmetries cover the other corners."""
    lines = [*grid[:4], *(grid.diagonal(at) for at in range(4)), np.r_[grid.diagonal(4), grid.diagonal(5)]]
    blocks = [grid[:3, :3], grid[:2, :4], grid[:2, 2:6], grid[2:4, 1:5]]
    eighth = grid[np.triu_indices(4)]
    moves = [_reading(board, eighth, {plane: 1}, base=2) for plane in (OWN_MOVES, OTHER_MOVES)]
    # Whether a quarter has an odd number of empty cells matters late in the game, so the two counts are read together.
    quarter, whole = _count(board, grid[:4, :4]), _count(board, grid)
    counts = NTuple(quarter.digits + quarter.size * whole.digits, quarter.size * whole.size)
    return [*(_discs(board, cells) for cells in (*lines, *blocks)), *moves, counts]


def n_tuples(board: Board) -> list[NTuple]:
    """Return the n-tuples that are read in each view of this board."""
    grid = np.arange(board.rows * board.columns).reshape(board.rows, board.columns)
    return (_connect4 if board is CONNECT4 else _othello)(board, grid)


def safe_n_tuples(board: Board) -> list[NTuple]:
    """Return Othello's n-tuples, and the numbers of own, other and safe discs.

    No pattern on a part of the board can show that a side is about to lose all its discs. These numbers do.
    """
    if board is CONNECT4:
        raise ValueError("No disc is ever flipped in Connect 4.")
    cells = np.arange(board.rows * board.columns)
    counts = [_reading(board, cells, {plane: 1}, base=1) for plane in (OWN_DISCS, OTHER_DISCS, SAFE_DISCS)]
    return [*n_tuples(board), *counts]
