"""Turning observations into the floats that a general network takes.

An encoder is a module with the attribute `shape`, which is that of one observation after it.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

MAX_DEVIATIONS = 10.0  # a number that had hardly varied so far must not swamp the others


class Bytes(nn.Module):
    """Divides bytes by their largest value. Pictures of rows x columns x channels get their channels first."""

    def __init__(self, shape: tuple[int, ...], largest: float = 255, channels_last: bool = False) -> None:
        super().__init__()
        self.largest, self.channels_last = largest, channels_last
        self.shape = (shape[-1], *shape[:-1]) if channels_last else shape

    def forward(self, observations: Tensor) -> Tensor:
        return _channels_first(observations.to(torch.float32, copy=True).div_(self.largest), self.channels_last)


def _channels_first(batch: Tensor, channels_last: bool) -> Tensor:
    return batch.permute(0, 3, 1, 2).contiguous() if channels_last else batch


class Planes(nn.Module):
    """Gives the one frame of a board or a grid, as planes x rows x columns."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        super().__init__()
        self.shape = shape[1:]

    def forward(self, observations: Tensor) -> Tensor:
        return signed_planes(observations).contiguous()


def signed_planes(observations: Tensor) -> Tensor:
    """Return the one frame of each observation as floats, where the byte 255 means -1."""
    signed = observations[:, 0].to(torch.int8)
    return signed.to(torch.float32, memory_format=torch.channels_last)


class Standardised(nn.Module):
    """Gives z = (x - mean) / deviation for each number, so that its unit does not matter. Training sets those two."""

    mean: Tensor
    deviation: Tensor

    def __init__(
        self, shape: tuple[int, ...], frame_shape: tuple[int, ...] | None = None, channels_last: bool = False
    ) -> None:
        super().__init__()
        self.channels_last, self.shape = channels_last, (shape[-1], *shape[:-1]) if channels_last else shape
        self.register_buffer("mean", torch.zeros(shape if frame_shape is None else frame_shape))
        self.register_buffer("deviation", torch.ones_like(self.mean))

    def forward(self, observations: Tensor) -> Tensor:
        scores = ((observations - self.mean) / self.deviation).clamp(-MAX_DEVIATIONS, MAX_DEVIATIONS)
        return _channels_first(scores, self.channels_last)


class OneHot(nn.Module):
    """Gives each discrete part of an observation as zeros with a single one, and all the parts side by side."""

    def __init__(self, _: tuple[int, ...], sizes: tuple[int, ...], starts: tuple[int, ...]) -> None:
        super().__init__()
        self.sizes, self.starts, self.shape = sizes, starts, (sum(sizes),)

    def forward(self, observations: Tensor) -> Tensor:
        columns = observations.reshape(-1, len(self.sizes)).long()
        each = [functional.one_hot(columns[:, at] - self.starts[at], size) for at, size in enumerate(self.sizes)]
        return torch.cat(each, 1).float()
