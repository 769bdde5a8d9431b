"""The n-tuples of each board: small sets of cells, whose contents are read as one number."""

from collections.abc import Hashable, Iterable
from functools import cache
from itertools import product, takewhile
from typing import NamedTuple

import numpy as np

from dinobot.games.boards.board import CONNECT4, Board

# The first four are those of the observation `planes`. In Othello, an own disc is safe if no reply can flip it. In
# Connect 4, a threat is an empty cell that would give a side four in a line.
OWN_DISCS, OTHER_DISCS, OWN_MOVES, OTHER_MOVES, SAFE_DISCS, OWN_THREATS, OTHER_THREATS = PLANES = range(7)
THREATS_READ = 3  # in a column, from below; the game seldom gets to any more


class NTuple(NamedTuple):
    """A way to read a number off a board: the sum of the `digits` of all that is on it. The number is below `size`."""

    digits: np.ndarray  # planes x cells
    size: int
    merged: np.ndarray | None = None  # each reading's entry in the table, if those that mean the same share one
    has_own_table: bool = True  # or else it uses that of the n-tuple before it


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


def fours(grid: np.ndarray) -> list[np.ndarray]:
    """Return the 48 places for four in a row or a diagonal of Connect 4's grid."""
    diagonals = [side.diagonal(at) for side in (grid, grid[:, ::-1]) for at in range(-2, 4)]
    return [line[at : at + 4] for line in (*grid, *diagonals) for at in range(len(line) - 3)]


def _connect4(board: Board, grid: np.ndarray) -> list[NTuple]:
    """Return the places for four in a row or a diagonal, each column, and the number of discs."""
    # A column has no gaps, so base 2 is enough to tell its contents apart.
    columns = [_discs(board, column, base=2) for column in grid[::-1].T]
    return [*(_discs(board, cells) for cells in fours(grid)), *columns, _count(board, grid)]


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


def threat_n_tuples(board: Board) -> list[NTuple]:
    """Return n-tuples that read only what still matters in Connect 4: the open lines, and each column's threats.

    Positions that differ in nothing else have the same future. Here they have the same entries, so what is learned
    about one holds for them all.
    """
    if board is not CONNECT4:
        raise ValueError("Only Connect 4 has threats.")
    grid, (of_line, of_top, of_threats) = np.arange(board.rows * board.columns).reshape(board.rows, -1), _meanings()
    *plain, count = n_tuples(board)
    lines = [each._replace(merged=of_line) for each in plain[: -board.columns]]
    tops = [each._replace(merged=of_top) for each in plain[-board.columns :]]
    # An empty cell is a digit in base 4. A disc outweighs all the cells above it, so each height has its own readings.
    worth = {OWN_THREATS: 1, OTHER_THREATS: 2, OWN_DISCS: 4, OTHER_DISCS: 4}
    threats = [
        _reading(board, column, worth, base=4)._replace(merged=of_threats, has_own_table=number == 0)
        for number, column in enumerate(grid.T)
    ]
    return [*lines, *tops, *threats, count]


@cache
def _meanings() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the entry for each reading of a line of four, of a column's discs, and of a column's threats."""
    heights, rows = range(CONNECT4.rows + 1), CONNECT4.rows
    return (
        _numbered("blocked" if {1, 2} <= set(line) else line for line in product(range(3), repeat=4)),
        _numbered(_top(discs) for height in heights for discs in product((1, 2), repeat=height)),
        _numbered(_lowest_threats(cells) for height in heights for cells in product(range(4), repeat=rows - height)),
    )


def _numbered(meanings: Iterable[Hashable]) -> np.ndarray:
    """Return a number for each meaning, from 0 up. Equal meanings get the same."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(meaning, len(numbers)) for meaning in meanings])


def _top(discs: tuple[int, ...]) -> Hashable:
    """Return the height of a column, and the run of equal discs on top if it has room to grow to four."""
    run = tuple(takewhile(lambda disc: disc == discs[0], discs))  # the discs are listed from the top
    return len(discs), run if len(run) + CONNECT4.rows - len(discs) >= 4 else ()


def _lowest_threats(cells: tuple[int, ...]) -> Hashable:
    """Return the room in a column and its lowest threats. Its empty cells are listed from below; 3 is both sides'."""
    found = []
    for row, owner in enumerate(cells):
        if owner:
            found.append((row, owner))
            # No game gets past a threat of both sides, or past two of one side that lie on each other.
            if owner == 3 or (row - 1, owner) in found:
                break
    return len(cells), tuple(found[:THREATS_READ])
