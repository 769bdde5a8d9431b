"""The first layer of an n-tuple network on a CPU: sums of rows of a table, and their gradient."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from dinobot.runtime.compiled import lean_jit

# The gradient of an entry that was not used. With 0, Adam's averages would decay to subnormal numbers, with which many
# processors compute a hundred times slower.
ALMOST_ZERO = 1e-15

Scratch = tuple[np.ndarray, np.ndarray]  # room for one bag, and for one sum


class SumOfRows(torch.autograd.Function):
    """Sums the rows in each bag of entries, as torch's `embedding_bag` does. The bags are moves x views x entries.

    Its gradient is far quicker than torch's, as it does not sort the entries first. Where the moves of one position
    have most entries in common, give `groups`: where each position's moves begin, and then where the last ones end.
    What they have in common is then summed only once, as in the NNUE of chess programs.
    """

    @staticmethod
    def forward(context: Any, bags: np.ndarray, table: Tensor, groups: np.ndarray | None) -> Tensor:
        context.bags, context.shape, context.groups = bags, table.shape, groups
        context.scratch = np.empty(bags.shape[2], bags.dtype), np.empty(table.shape[1], np.float32)
        if groups is None:
            sums = functional.embedding_bag(torch.from_numpy(bags).flatten(0, 1), table.detach(), mode="sum")
            return sums.unflatten(0, bags.shape[:2])
        sums = torch.empty(*bags.shape[:2], table.shape[1])
        _sum_groups(table.detach().numpy(), bags, groups, sums.numpy(), context.scratch)
        return sums

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor, None]:
        table = torch.full(context.shape, ALMOST_ZERO)
        groups = np.arange(len(context.bags) + 1) if context.groups is None else context.groups
        _spread_groups(table.numpy(), context.bags, groups, gradient.contiguous().numpy(), context.scratch)
        return None, table, None


@lean_jit
def _sum_groups(table: np.ndarray, bags: np.ndarray, groups: np.ndarray, sums: np.ndarray, scratch: Scratch) -> None:
    """Fill in each bag's sum: that of its group's usual entries, corrected where the bag has others."""
    usual, shared = scratch
    for group in range(len(groups) - 1):
        for view in range(bags.shape[1]):
            _find_usual(bags, groups[group], groups[group + 1], view, usual)
            _sum_rows(table, usual, shared)
            for move in range(groups[group], groups[group + 1]):
                bag, total = bags[move, view], sums[move, view]
                for unit in range(len(total)):
                    total[unit] = shared[unit]
                for at in range(len(bag)):
                    if bag[at] != usual[at]:
                        new, old = table[bag[at]], table[usual[at]]
                        for unit in range(len(total)):
                            total[unit] += new[unit] - old[unit]


@lean_jit
def _spread_groups(
    table: np.ndarray, bags: np.ndarray, groups: np.ndarray, amounts: np.ndarray, scratch: Scratch
) -> None:
    """Add each bag's amounts to every row of the table that is in the bag, by the steps of `_sum_groups` in reverse."""
    usual, shared = scratch
    for group in range(len(groups) - 1):
        for view in range(bags.shape[1]):
            _find_usual(bags, groups[group], groups[group + 1], view, usual)
            shared[:] = 0
            for move in range(groups[group], groups[group + 1]):
                bag, amount = bags[move, view], amounts[move, view]
                _add(shared, amount)
                for at in range(len(bag)):
                    if bag[at] != usual[at]:
                        new, old = table[bag[at]], table[usual[at]]
                        for unit in range(len(amount)):
                            new[unit] += amount[unit]
                            old[unit] -= amount[unit]
            for entry in usual:
                _add(table[entry], shared)


@lean_jit
def _find_usual(bags: np.ndarray, first: int, end: int, view: int, usual: np.ndarray) -> None:
    """Fill in a group's usual entries, by a vote of its first, middle and last moves."""
    early, middle, late = bags[first, view], bags[(first + end) // 2, view], bags[end - 1, view]
    for at in range(len(usual)):
        usual[at] = early[at] if early[at] == middle[at] else late[at]


@lean_jit
def _sum_rows(table: np.ndarray, entries: np.ndarray, total: np.ndarray) -> None:
    """Fill in the sum of these rows. Taking four at a time saves most of the loads and stores of the total."""
    total[:] = 0
    whole = len(entries) // 4 * 4
    for at in range(0, whole, 4):
        a, b, c, d = table[entries[at]], table[entries[at + 1]], table[entries[at + 2]], table[entries[at + 3]]
        for unit in range(len(total)):
            total[unit] += (a[unit] + b[unit]) + (c[unit] + d[unit])
    for entry in entries[whole:]:
        _add(total, table[entry])


@lean_jit
def _add(total: np.ndarray, amounts: np.ndarray) -> None:
    for unit in range(len(total)):
        total[unit] += amounts[unit]
