"""Afterstates, which are the boards just after a move, and the table entries that their n-tuples select.

An afterstate has the `PLANES` of `patterns.py`, still as the side that moved sees them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from dinobot.games.boards import connect4, othello
from dinobot.games.boards.bits import NONE, ONE, Bits, bit, count, lowest
from dinobot.games.boards.board import Board
from dinobot.games.boards.patterns import (
    OTHER_DISCS,
    OTHER_MOVES,
    OTHER_THREATS,
    OWN_DISCS,
    OWN_MOVES,
    OWN_THREATS,
    PLANES,
    SAFE_DISCS,
    NTuple,
    fours,
)
from dinobot.games.boards.position import CONNECT4, OTHELLO
from dinobot.runtime.compiled import jit, lean_jit


class Digits(NamedTuple):
    """The digits that are not 0, which are few, listed for each plane and each bit of a bitboard."""

    is_read: np.ndarray  # for each plane: whether it has any. If not, it need not be worked out
    lengths: np.ndarray  # planes x bits: how many readings the cell counts in
    readings: np.ndarray  # planes x bits x the longest list: which ones
    amounts: np.ndarray  # the same shape: what it adds to each


class Reader:
    """Reads every n-tuple in every view of an afterstate. A view is the board turned or mirrored by one symmetry.

    An n-tuple has one table, which all views share. The tables lie end to end, and an *entry* is a row of the whole.
    In Connect 4 each side has its own tables, because it matters who moved first on which rows a threat can win.
    """

    def __init__(self, board: Board, n_tuples: Sequence[NTuple]) -> None:
        views = board.symmetries[0]
        self._board, self.shape = board, (len(views), len(n_tuples))
        starts, entries = _lay_out(n_tuples)
        firsts, second_side = np.tile(starts, len(views)), len(entries) * (board.game == CONNECT4)
        self._firsts = np.array([firsts, firsts + second_side], np.int32)  # for an even and an odd number of discs
        self._entries = np.r_[entries, entries[:second_side] + entries.max() + 1].astype(np.int32)
        self.entries = int(self._entries.max()) + 1
        self._digits = np.stack([each.digits[:, view] for view in views for each in n_tuples], axis=2)

        by_cell = np.zeros((len(PLANES), 8, 8, len(firsts)), np.int32)
        by_cell[:, : board.rows, : board.columns] = self._digits.reshape(len(PLANES), board.rows, board.columns, -1)
        by_bit = by_cell.reshape(len(PLANES), 64, -1)
        lengths = np.count_nonzero(by_bit, axis=2)
        readings = np.argsort(by_bit == 0, axis=2, kind="stable")[..., : lengths.max()]
        amounts = np.take_along_axis(by_bit, readings, axis=2)
        self._lists = Digits(lengths.any(1), lengths, readings.astype(np.uint32), amounts)

    def read(self, observations: np.ndarray, moves: np.ndarray) -> np.ndarray:
        """Return the entries after each move: moves x views x n-tuples. A move is `observation * cells + cell`."""
        entries = _read(self._board.game, observations, moves, self._firsts, self._lists)
        if self.entries < len(self._entries):  # or else each reading is its own entry
            _look_up(entries.ravel(), self._entries)
        return entries.reshape(len(moves), *self.shape)

    def read_all(self, observations: Tensor) -> Tensor:
        """Return the entries after a move to every cell, legal or not: batch x cells x views x n-tuples.

        This is many times slower than `read`, but has only torch's operations, so it can be exported.
        """
        own, other = (observations[:, 0, plane].flatten(1)[:, None].float() for plane in (OWN_DISCS, OTHER_DISCS))
        placed, side = torch.eye(self._digits.shape[1]), ((own + other).sum(2, keepdim=True) % 2).long()
        if self._board.game == OTHELLO:
            runs, ends = _runs(placed, other)
            flipped = (runs * (ends * own[:, :, None]).amax(3, keepdim=True)).amax(2)
            own, other = own + placed + flipped, other - flipped
            empty = 1 - own - other
            attacked, replies = _runs(other, own)
            planes = {OWN_MOVES: _runs(own, other)[1].amax(2) * empty, OTHER_MOVES: replies.amax(2) * empty}
            if self._lists.is_read[SAFE_DISCS]:
                # `flip` turns each direction round.
                planes[SAFE_DISCS] = own - (attacked * _runs(empty, own)[0].flip(2)).amax(2)
        else:
            own, planes = own + placed, {}
            if self._lists.is_read[OWN_THREATS]:
                planes = {OWN_THREATS: _threats(own, other), OTHER_THREATS: _threats(other, own)}
        even, odd = torch.tensor(self._firsts).long()
        readings = even + side * (odd - even)
        for plane, cells in (planes | {OWN_DISCS: own, OTHER_DISCS: other}).items():
            readings = readings + (cells @ torch.tensor(self._digits[plane]).float()).long()
        readings = readings.clamp(0, len(self._entries) - 1)  # an illegal move may read any number
        return torch.tensor(self._entries).long()[readings].unflatten(2, self.shape)


def _lay_out(n_tuples: Sequence[NTuple]) -> tuple[list[int], np.ndarray]:
    """Put the tables' readings end to end. Return where those of each n-tuple begin, and the entry for each reading."""
    firsts, entries = list[int](), np.zeros(0, np.int64)
    for each in n_tuples:
        firsts.append(len(entries) if each.has_own_table else firsts[-1])
        if each.has_own_table:
            in_table = np.arange(each.size) if each.merged is None else each.merged
            entries = np.r_[entries, entries.max(initial=-1) + 1 + in_table]
    return firsts, entries


def _threats(discs: Tensor, other: Tensor) -> Tensor:
    """Return the empty cells of Connect 4 that share a line of four with three of these discs."""
    grid = np.arange(connect4.ROWS * connect4.COLUMNS).reshape(connect4.ROWS, -1)
    upright = [column[at : at + 4] for column in grid.T for at in range(connect4.ROWS - 3)]
    lines = torch.tensor(np.eye(grid.size, dtype=np.float32)[np.array([*fours(grid), *upright])].sum(1))
    return ((discs @ lines.T == 3).float() @ lines).clamp(max=1) * (1 - discs - other)


def _runs(starts: Tensor, other: Tensor) -> tuple[Tensor, Tensor]:
    """Return the other side's discs that follow on from `starts` without a gap, and the cell after each of them.

    Both have an axis for the eight directions before that of the cells.
    """
    along = [np.eye(8, k=step, dtype=np.float32) for step in (-1, 0, 1)]
    steps = torch.tensor(np.delete([np.kron(down, right) for down in along for right in along], 4, axis=0))
    ends, runs = torch.einsum("...c,dce->...de", starts, steps), torch.zeros(())
    for _ in range(6):
        runs = torch.maximum(runs, ends * other[:, :, None])
        ends = torch.einsum("...dc,dce->...de", runs, steps)
    return runs, ends


@jit
def _read(game: int, observations: np.ndarray, moves: np.ndarray, firsts: np.ndarray, digits: Digits) -> np.ndarray:
    """Return the readings after each move. An observation is read once, and then only what each move changes."""
    rows, columns = observations.shape[-2:]
    entries, before = np.empty((len(moves), firsts.shape[1]), np.int32), np.empty(firsts.shape[1], np.int32)
    last, own, other = -1, NONE, NONE
    for index in range(len(moves)):
        number, cell = divmod(moves[index], rows * columns)
        if number != last:
            last, planes = number, observations[number, 0]
            own, other = _to_bits(planes[OWN_DISCS]), _to_bits(planes[OTHER_DISCS])
            _copy(firsts[count(own | other) % 2], before)
            _add(before, digits, OWN_DISCS, own, 1)
            _add(before, digits, OTHER_DISCS, other, 1)
        _read_move(game, own, other, bit(8 * (cell // columns) + cell % columns), before, entries[index], digits)
    return entries


@lean_jit
def _read_move(
    game: int, own: Bits, other: Bits, placed: Bits, before: np.ndarray, after: np.ndarray, digits: Digits
) -> None:
    """Work out the readings after a move from those before it."""
    _copy(before, after)
    _add(after, digits, OWN_DISCS, placed, 1)
    if game == OTHELLO:
        flipped = othello.flips(own, other, placed)
        own, other = own | placed | flipped, other ^ flipped
        _add(after, digits, OWN_DISCS, flipped, 1)
        _add(after, digits, OTHER_DISCS, flipped, -1)
        _add(after, digits, OWN_MOVES, othello.moves(own, other), 1)
        _add(after, digits, OTHER_MOVES, othello.moves(other, own), 1)
        if digits.is_read[SAFE_DISCS]:
            _add(after, digits, SAFE_DISCS, othello.safe_discs(own, other), 1)
    elif digits.is_read[OWN_THREATS]:
        _add(after, digits, OWN_THREATS, connect4.threats(own | placed, other), 1)
        _add(after, digits, OTHER_THREATS, connect4.threats(other, own | placed), 1)


@lean_jit
def _look_up(readings: np.ndarray, entry_for: np.ndarray) -> None:
    """Replace each reading by its entry."""
    for at in range(len(readings)):
        readings[at] = entry_for[np.uint32(readings[at])]  # an unsigned index needs no check for a negative one


@lean_jit
def _add(totals: np.ndarray, digits: Digits, plane: int, cells: Bits, sign: int) -> None:
    """Add the digits of these cells of a plane to the readings, or with a sign of -1, take them away."""
    _, lengths, readings, amounts = digits
    while cells:
        cell = lowest(cells)
        for at in range(lengths[plane, cell]):
            totals[readings[plane, cell, at]] += sign * amounts[plane, cell, at]
        cells &= cells - ONE


@lean_jit
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    """Copy an array with a plain loop, which needs none of the checks of Numba's slice assignment."""
    for at in range(len(source)):
        target[at] = source[at]


@lean_jit
def _to_bits(plane: np.ndarray) -> Bits:
    """Return a plane of rows x columns as a bitboard."""
    bits = NONE
    for row in range(plane.shape[0]):
        for column in range(plane.shape[1]):
            bits |= Bits(plane[row, column] & 1) << Bits(8 * row + column)
    return bits
