"""The convolutional network of the board games, and the task for each observation."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from dinobot.games.boards.board import BOARDS
from dinobot.games.boards.encodings import ENCODINGS
from dinobot.games.boards.patterns import safe_n_tuples, threat_n_tuples
from dinobot.games.boards.tuples import NTuples
from dinobot.rl.encoders import Planes, signed_planes
from dinobot.rl.networks import Stack
from dinobot.rl.task import Task


class Convolution(nn.Module):
    """A convolution that keeps the grid's size. Its weights are stored as a matrix, which is what Muon takes."""

    def __init__(self, inputs: int, maps: int, size: int, gain: float = 1.0) -> None:
        super().__init__()
        self.size, fan_in = size, size * size * inputs
        self.weight = nn.Parameter(torch.normal(0.0, gain * math.sqrt(2 / fan_in), (maps, fan_in)))
        self.bias = nn.Parameter(torch.zeros(maps))

    def add_inputs(self, count: int) -> None:
        """Take so many more, after the others. They start with no weight."""
        weight = self.weight.detach().unflatten(1, (self.size**2, -1))
        self.weight = nn.Parameter(functional.pad(weight, (0, count)).flatten(1))

    def forward(self, maps: Tensor) -> Tensor:
        weight = self.weight.unflatten(1, (self.size, self.size, -1)).permute(0, 3, 1, 2)
        return functional.conv2d(maps, weight, self.bias, padding=self.size // 2)


class Lines(nn.Module):
    """A learned table of every way to fill a row, column or diagonal, with a few numbers for each of its cells.

    A cell gets those of the four lines through it. Small convolutions would take far longer to learn what a line holds.
    """

    GAIN = 10  # an entry is seldom met, so it takes larger steps than other weights

    def __init__(self, rows: int, columns: int, maps: int) -> None:
        super().__init__()
        grid, size = np.arange(rows * columns).reshape(rows, columns), max(rows, columns)
        diagonals = [[side.diagonal(at) for at in range(1 - rows, columns)] for side in (grid, grid[:, ::-1])]
        ways = [list(grid), list(grid.T), *diagonals]
        lines = [(way, line) for way, some in enumerate(ways) for line in some if len(line) > 2]
        self._digits = np.zeros((grid.size, len(lines)), np.float32)  # a line's row in the table is a number in base 3
        self._firsts = np.array([0 if len(line) == size else 3**size for _, line in lines])  # short lines come second
        places = np.full((grid.size, 4), len(lines) * size - 1)  # a place that is in no line
        for number, (way, line) in enumerate(lines):
            self._digits[line, number] = 3 ** np.arange(len(line))
            places[line, way] = number * size + np.arange(len(line))
        self._sources = (places.reshape(-1, 1) * (maps // 4) + np.arange(maps // 4)).ravel()
        self.table = nn.Parameter(torch.zeros(3**size + 3 ** (size - 1), size, maps // 4))

    def forward(self, observations: Tensor) -> Tensor:
        """Look up every line of the two sides' discs, which are the first two planes: batch x rows x columns x maps."""
        digits, firsts, sources = (
            torch.as_tensor(array, device=self.table.device) for array in (self._digits, self._firsts, self._sources)
        )
        discs = observations[:, 0, 0] + 2 * observations[:, 0, 1]
        with torch.autocast("cpu", enabled=False):  # bfloat16 cannot count that far
            found = (discs.flatten(1).float() @ digits).long() + firsts
        told = functional.embedding(found, self.table.flatten(1)).flatten(1)
        return told.index_select(1, sources).view(*discs.shape, -1)


class Tower(nn.Module):
    """A convolution and a table of lines, then residual convolutions, then dense layers over the whole board.

    It also gives each action a value of its own, read at the action's cell. Where an action is a column, that is the
    cell which the third plane marks.
    """

    BLOCKS, SQUEEZED = 2, 15

    def __init__(self, shape: tuple[int, ...], width: int, actions: int) -> None:
        super().__init__()
        _, planes, rows, columns = shape
        self.by_column, self.features, maps = actions == columns, 128, width // 4 * 4
        self.stem = Convolution(planes, maps, 3)
        self.lines = Lines(rows, columns, maps)
        self.places = nn.Parameter(torch.zeros(1, rows, columns, maps))  # convolutions cannot tell where they are
        self.convolutions = nn.ModuleList(
            Convolution(maps, maps, 3, gain) for _ in range(self.BLOCKS) for gain in (1.0, 0.2)
        )
        self.squeeze = Convolution(maps, self.SQUEEZED + 1, 1, 0.5)
        self.mix = nn.Linear(rows * columns * self.SQUEEZED, self.features)
        self.think = nn.Linear(self.features, self.features)

    def add_planes(self, count: int) -> None:
        """Take so many more planes in the observation, without a change to the outputs."""
        self.stem.add_inputs(count)

    def feature_maps(self, observations: Tensor) -> list[Tensor]:
        stem = self.stem(signed_planes(observations))
        known = self.places.add(self.lines(observations), alpha=Lines.GAIN).to(stem.dtype)
        maps = [stem.add_(known.permute(0, 3, 1, 2)).relu_()]
        for number, convolution in enumerate(self.convolutions):
            new = convolution(maps[-1])
            maps.append((new.add_(maps[-2]) if number % 2 else new).relu_())
        return maps

    def forward(self, observations: Tensor) -> Tensor:
        cells = self.squeeze(self.feature_maps(observations)[-1]).permute(0, 2, 3, 1)
        own = (cells[..., 0] * observations[:, 0, 2]).sum(1) if self.by_column else cells[..., 0].flatten(1)
        hidden = self.mix(cells[..., 1:].relu().flatten(1)).relu_()
        return torch.cat([hidden + self.think(hidden).relu_(), own], dim=1)


BODIES: dict[str, Callable[..., nn.Module]] = {
    "tuples": NTuples,
    "safe-tuples": partial(NTuples, patterns=safe_n_tuples, min_units=64),
    "threat-tuples": partial(NTuples, patterns=threat_n_tuples, symmetric=True),
    "tower": Tower,
    "stack-2-3": partial(Stack, convolutions=2, dense=3),
    "stack-3-5": partial(Stack, convolutions=3, dense=5),
}


def make_task(game: str, observation: str, network: str) -> Task:
    """Return the task of playing this board game from this observation, with the named network."""
    board = BOARDS[game]
    shape = (1, len(ENCODINGS[observation].planes), board.rows, board.columns)
    return Task(game, observation, shape, len(board.moves), (-1.0, 1.0), network, BODIES[network], Planes)
