"""Dino's tasks, and the network for its default observation."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from dinobot.games.dino import sparse
from dinobot.games.dino.sim.keys import ACTION_NAMES
from dinobot.games.dino.sim.preprocessing import GREY, INK, STATE, Preprocessor
from dinobot.rl.encoders import Bytes, Standardised
from dinobot.rl.general import dense
from dinobot.rl.networks import MIN_FAST_BATCH, Atari
from dinobot.rl.precision import is_being_exported, linear
from dinobot.rl.task import Task
from dinobot.runtime.parts import Part

MIN_STRIP_COLUMNS = 16  # its two convolutions need so many


def _suits_sparse(strips: Tensor) -> bool:
    """Whether the sparse convolution can take this batch, and would be quicker."""
    return not is_being_exported() and strips.dtype == torch.uint8 and strips.is_cpu and len(strips) >= MIN_FAST_BATCH


class Strip(nn.Module):
    """For a side-scroller: convolutions along x only, with the rows of all frames as channels.

    In `keyed` frames the last column is not part of the picture. Its top and bottom cells go to the dense layers.
    """

    def __init__(self, shape: tuple[int, ...], width: int, _: int, keyed: bool = True) -> None:
        super().__init__()
        frames, rows, columns = shape
        self.near = nn.Conv2d(frames * rows, width, (1, 8), stride=(1, 4))
        self.far = nn.Conv2d(width, width, (1, sparse.NEXT_WIDTH), stride=(1, sparse.NEXT_STRIDE))
        positions = (((columns - keyed - 8) // 4 + 1) - 3) // 2 + 1
        self.features = 4 * width
        self.mix = nn.Linear(positions * width, self.features)
        self.keys = nn.Linear(2 * frames, self.features, bias=False) if keyed else None
        self.norm = nn.LayerNorm(self.features)
        self.think = nn.Linear(self.features, self.features)

    def feature_maps(self, observations: Tensor) -> list[Tensor]:
        strips = observations.flatten(1, 2).float()
        near = functional.conv1d(strips, self._near_weight(), self.near.bias, sparse.STRIDE).relu_()[:, :, None]
        return [near, self.far(near).relu_()]

    def forward(self, observations: Tensor) -> Tensor:
        if _suits_sparse(observations):  # the same two convolutions, computed in a quicker way
            windows = sparse.windows(observations.flatten(1, 2), self._near_weight(), self.near.bias)
            with torch.autocast("cpu", enabled=False):  # rounding so many numbers to bfloat16 costs more than it saves
                far = linear(windows, self.far.weight.permute(0, 2, 3, 1).flatten(1), self.far.bias).relu_()
        else:
            far = self.feature_maps(observations)[-1].permute(0, 2, 3, 1)
        mixed = linear(far.flatten(1), self.mix.weight, self.mix.bias)
        if self.keys:
            mixed = mixed + self.keys(observations[:, :, :: observations.shape[2] - 1, -1].flatten(1) / 255)
        return linear(self.norm(mixed).relu_(), self.think.weight, self.think.bias).relu_()

    def _near_weight(self) -> Tensor:
        """Return the first convolution's weights for bytes. Scaling them, not the bytes, saves a pass over a batch."""
        return self.near.weight[:, :, 0] / 64


VALUE_RANGE = (-1.0, 0.0)  # the only reward is -1, for a crash


def bodies(preprocessor: Preprocessor) -> dict[str, Any]:
    """Return Dino's own networks that can take these observations, the best first."""
    shape = preprocessor.shape
    if preprocessor.dtype != "uint8" or len(shape) != 3 or shape[2] < MIN_STRIP_COLUMNS:
        return {}
    strip, atari = {"strip": partial(Strip, keyed=preprocessor == INK)}, {"atari": Atari}
    return atari | strip if preprocessor == GREY else strip | atari


def make_task(preprocessor: Preprocessor, own: Part | None = None) -> Task:
    """Return the task of playing from these observations, with the network that suits them."""
    name, shape, stacked = preprocessor.name, preprocessor.shape, preprocessor.stacked
    encoder: Any = Bytes if preprocessor.dtype == "uint8" else partial(Standardised, frame_shape=shape[stacked:])
    network, body = next(iter(bodies(preprocessor).items()), ("mlp", partial(dense, encoder)))
    facts = "dino", name, shape, len(ACTION_NAMES), VALUE_RANGE
    return Task(*facts, network, body, encoder, preprocessor.dtype, stacked, own={"observation": own} if own else {})


TASKS = tuple(map(make_task, (INK, GREY, STATE)))
