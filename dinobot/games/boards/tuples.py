"""The default network of the board games: an n-tuple network that values afterstates."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from dinobot.games.boards.afterstates import Reader
from dinobot.games.boards.board import BOARDS, Board
from dinobot.games.boards.patterns import OWN_MOVES, NTuple, n_tuples
from dinobot.rl.precision import is_being_exported
from dinobot.runtime.compiled import lean_jit

LEFT_OUT = -100.0  # the output of an action that is illegal, or not wanted
AT_ONCE = 1024  # afterstates; more would not stay in the processor's cache
# The gradient of an entry that was not used. With 0, Adam's averages would decay to subnormal numbers, with which many
# processors compute a hundred times slower.
ALMOST_ZERO = 1e-15


class NTuples(nn.Module):
    """Gives each legal move the value of the board after it: Q(s, a) = V(afterstate).

    Each n-tuple looks up `width` numbers in a learned table, and they are summed for each view of the board. Two small
    dense layers turn the sums into the value. A table learns what a pattern is worth without first having to learn to
    see it, and a lookup costs far less than a convolution.

    A `symmetric` one adds its views up, so it gives a board and its mirror image the same value.
    """

    features, is_dense, values_each_action = 0, True, True  # see `QNetwork` and `layer_word`

    def __init__(
        self,
        shape: tuple[int, ...],
        width: int,
        actions: int,
        patterns: Callable[[Board], list[NTuple]] = n_tuples,
        min_units: int = 32,
        symmetric: bool = False,
    ) -> None:
        super().__init__()
        (board,) = (each for each in BOARDS.values() if (each.rows, each.columns) == shape[-2:])
        self._reader, self._actions, self._symmetric = Reader(board, patterns(board)), actions, symmetric
        # The middle axis marks it as no matrix for Muon, which would take longer over it than all else does.
        self.table = nn.Parameter(torch.empty(self._reader.entries, 1, width))
        nn.init.normal_(self.table, std=0.02)
        units = max(width // 2, min_units)  # in each of the two dense layers
        self.mix = nn.Linear((1 if symmetric else self._reader.shape[0]) * width, units)
        self.think = nn.Linear(units, units)
        self.value = nn.Linear(units, 1)

    def forward(self, observations: Tensor, wanted: Tensor | None = None) -> Tensor:
        """Return the outputs of the legal actions, or of those among them that are `wanted`: batch x actions."""
        # In Connect 4 an action is a column, and one cell of it is marked. In Othello an action is a cell.
        cells = observations[:, 0, OWN_MOVES].flatten(1).unflatten(1, (-1, self._actions))
        if is_being_exported():
            sums = functional.embedding(self._reader.read_all(observations), self.table[:, 0]).sum(3)
            return torch.where(cells != 0, self._values(sums).view_as(cells), LEFT_OUT).amax(1)
        moves = np.flatnonzero((cells if wanted is None else cells * wanted[:, None]).cpu().numpy() != 0)
        # Each piece would get a gradient as large as the table, so training takes all the moves in one.
        pieces = [moves] if torch.is_grad_enabled() else np.split(moves, range(AT_ONCE, len(moves), AT_ONCE))
        planes = observations.contiguous().cpu().numpy()
        values = [self._values(self._sums(planes, some)) for some in pieces]
        places = torch.from_numpy(moves // cells.shape[1:].numel() * self._actions + moves % self._actions)
        outputs = self.table.new_full((len(cells) * self._actions,), LEFT_OUT)
        return outputs.index_put((places.to(outputs.device),), torch.cat(values)).view(-1, self._actions)

    def feature_maps(self, observations: Tensor) -> list[Tensor]:
        """Return each hidden unit's response to each legal move, at the move's cell: batch x units x rows x columns."""
        cells, found = observations[:, 0, OWN_MOVES] != 0, []
        for units in self._hidden(self._sums(observations.contiguous().cpu().numpy(), np.flatnonzero(cells.cpu()))):
            maps = units.new_zeros(*cells.shape, units.shape[1]).index_put((cells,), units)
            found.append(maps.permute(0, 3, 1, 2))
        return found

    def _sums(self, observations: np.ndarray, moves: np.ndarray) -> Tensor:
        """Return the sum of the table's entries after each move: moves x views x width."""
        entries = torch.from_numpy(self._reader.read(observations, moves))
        bags, table = entries.flatten(0, 1), self.table.flatten(1)
        sums = _SumOfRows.apply(bags, table) if table.is_cpu else table[bags.to(table.device)].sum(1)
        return sums.unflatten(0, entries.shape[:2])

    def _hidden(self, sums: Tensor) -> list[Tensor]:
        """Return the three hidden layers. Squaring the first one gives it products of two patterns."""
        views = _SquaredReLU.apply(sums)
        first = views.sum(-2) if self._symmetric else views.flatten(-2)
        second = self.mix(first).relu_()
        return [first, second, second + self.think(second).relu_()]

    def _values(self, sums: Tensor) -> Tensor:
        return self.value(self._hidden(sums)[-1])[..., 0]


class _SquaredReLU(torch.autograd.Function):
    """max(x, 0)², with fewer passes over the numbers than torch's own gradients take."""

    @staticmethod
    def forward(context: Any, sums: Tensor) -> Tensor:
        context.positive = sums.relu()
        return context.positive * context.positive

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        return context.positive.mul_(gradient).mul_(2)


class _SumOfRows(torch.autograd.Function):
    """torch's `embedding_bag`, with a gradient that is far quicker on a CPU, as it does not sort the entries first."""

    @staticmethod
    def forward(context: Any, bags: Tensor, table: Tensor) -> Tensor:
        context.bags, context.shape = bags, table.shape
        return functional.embedding_bag(bags, table.detach(), mode="sum")

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor]:
        table = torch.full(context.shape, ALMOST_ZERO)
        _add_to_rows(table.numpy(), context.bags.numpy(), gradient.contiguous().numpy())
        return None, table


@lean_jit
def _add_to_rows(table: np.ndarray, bags: np.ndarray, amounts: np.ndarray) -> None:
    """Add each bag's amounts to every row of the table that is in the bag."""
    for bag in range(len(bags)):
        for entry in bags[bag]:
            row, amount = table[entry], amounts[bag]
            for at in range(len(row)):
                row[at] += amount[at]
