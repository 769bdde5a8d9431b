"""The default network of the board games: an n-tuple network that values afterstates."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from dinobot.games.boards.afterstates import Reader
from dinobot.games.boards.board import BOARDS, CONNECT4, Board
from dinobot.games.boards.patterns import OWN_MOVES, NTuple, n_tuples
from dinobot.games.boards.table_sums import SumOfRows
from dinobot.rl.precision import is_being_exported

LEFT_OUT = -100.0  # the output of an action that is illegal, or not wanted
AT_ONCE = 1024  # afterstates; more would not stay in the processor's cache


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
        self._moves_change_little = board is CONNECT4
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
        bags, table = self._reader.read(observations, moves), self.table.flatten(1)
        if not table.is_cpu:
            return table[torch.from_numpy(bags).to(table.device)].sum(2)
        positions = moves // math.prod(observations.shape[-2:])
        groups = np.flatnonzero(np.diff(positions, prepend=-1, append=-1)) if self._moves_change_little else None
        return SumOfRows.apply(bags, table, groups)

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
