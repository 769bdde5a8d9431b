"""Reusing the network's values from one search of self-play in the next."""

from collections.abc import Callable

import numpy as np

MIXER = np.uint64(0x9E3779B97F4A7C15)  # any large odd number: it spreads a bitboard over all the bits of a key


class LeafCache:
    """Values the positions of one search, and keeps the values of its leaves for the search after it.

    The move that is played has nearly always been tried, so the next root was one of these leaves. In a search of four
    positions that saves almost a quarter of the looks. The kept values are one round older than the weights.
    """

    def __init__(self, value_moves: Callable[[np.ndarray], np.ndarray], before: LeafCache | None = None) -> None:
        self._value_moves = value_moves
        self._leaves = list[tuple[np.ndarray, np.ndarray]]()  # batches of positions, and their values
        self._known = before._leaves if before else []

    def value_leaves(self, leaves: np.ndarray) -> np.ndarray:
        """Return the values of the moves in these positions, and keep them."""
        self._leaves.append((leaves.copy(), self._value_moves(leaves)))
        return self._leaves[-1][1]

    def value_roots(self, roots: np.ndarray) -> np.ndarray:
        """Return the values of the moves in these positions, from the search before where it has them."""
        if not self._known:
            return self._value_moves(roots)
        leaves, values = (np.concatenate(batches) for batches in zip(*self._known, strict=True))
        order = np.argsort(keys := _keys(leaves), kind="stable")
        nearest = order[np.searchsorted(keys, _keys(roots), sorter=order).clip(max=len(order) - 1)]
        found, is_new = values[nearest], leaves[nearest] != roots
        if is_new.any():
            found[is_new] = self._value_moves(roots[is_new])
        return found


def _keys(positions: np.ndarray) -> np.ndarray:
    """Return a number to sort each position by. Different positions seldom share one."""
    return positions["mine"] * MIXER + positions["theirs"]
