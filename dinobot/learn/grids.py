"""Network bodies for a small grid. An observation is one frame of planes, in which the byte 255 means -1."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional


def _planes(observations: Tensor) -> Tensor:
    signed = observations[:, 0].to(torch.int8)
    return signed.to(torch.float32, memory_format=torch.channels_last)


class Convolution(nn.Module):
    """It keeps the grid's size. Its weights are a matrix, which is what Muon takes."""

    def __init__(self, inputs: int, maps: int, size: int, gain: float = 1.0) -> None:
        super().__init__()
        self.size, fan_in = size, size * size * inputs
        self.weight = nn.Parameter(torch.randn(maps, fan_in) * gain * math.sqrt(2 / fan_in))
        self.bias = nn.Parameter(torch.zeros(maps))

    def forward(self, maps: Tensor) -> Tensor:
        weight = self.weight.unflatten(1, (self.size, self.size, -1)).permute(0, 3, 1, 2)
        return functional.conv2d(maps, weight, self.bias, padding=self.size // 2)


class Tower(nn.Module):
    """Residual convolutions, then a dense layer over the whole board.

    It also gives each action a value of its own, read at the action's cell. Where an action is a column, that is the
    cell which the third plane marks.
    """

    BLOCKS, SQUEEZED = 3, 15

    def __init__(self, shape: tuple[int, ...], width: int, actions: int) -> None:
        super().__init__()
        _, planes, rows, columns = shape
        self.by_column, self.features = actions == columns, 128
        self.stem = Convolution(planes, width, 5)
        self.places = nn.Parameter(torch.zeros(1, rows, columns, width))  # convolutions cannot tell where they are
        self.convolutions = nn.ModuleList(
            Convolution(width, width, 3, gain) for _ in range(self.BLOCKS) for gain in (1.0, 0.2)
        )
        self.squeeze = Convolution(width, self.SQUEEZED + 1, 1, 0.5)
        self.mix = nn.Linear(rows * columns * self.SQUEEZED, self.features)

    def feature_maps(self, observations: Tensor) -> list[Tensor]:
        stem = self.stem(_planes(observations))
        maps = [stem.add_(self.places.permute(0, 3, 1, 2).to(stem.dtype)).relu_()]
        for number, convolution in enumerate(self.convolutions):
            new = convolution(maps[-1])
            maps.append((new.add_(maps[-2]) if number % 2 else new).relu_())
        return maps

    def forward(self, observations: Tensor) -> Tensor:
        cells = self.squeeze(self.feature_maps(observations)[-1]).permute(0, 2, 3, 1)
        own = (cells[..., 0] * observations[:, 0, 2]).sum(1) if self.by_column else cells[..., 0].flatten(1)
        return torch.cat([self.mix(cells[..., 1:].relu().flatten(1)).relu_(), own], dim=1)


class Stack(nn.Module):
    """Plain 3 x 3 convolutions, of which only the first is padded, and then dense layers. The head is one more."""

    def __init__(self, shape: tuple[int, ...], width: int, _: int, convolutions: int, dense: int) -> None:
        super().__init__()
        _, planes, rows, columns = shape
        maps, lost = [planes, width, *[2 * width] * (convolutions - 1)], 2 * (convolutions - 1)
        self.convolutions = nn.ModuleList(
            nn.Conv2d(*sizes, 3, padding=int(number == 0)) for number, sizes in enumerate(pairwise(maps))
        )
        self.features = 8 * width
        units = [(rows - lost) * (columns - lost) * maps[-1], *[self.features] * (dense - 1)]
        self.dense = nn.ModuleList(nn.Linear(*sizes) for sizes in pairwise(units))

    def feature_maps(self, observations: Tensor) -> list[Tensor]:
        maps = [_planes(observations)]
        for convolution in self.convolutions:
            maps.append(convolution(maps[-1]).relu_())
        return maps[1:]

    def forward(self, observations: Tensor) -> Tensor:
        hidden = self.feature_maps(observations)[-1].permute(0, 2, 3, 1).flatten(1)
        for layer in self.dense:
            hidden = layer(hidden).relu_()
        return hidden
