"""The Q-networks."""

from collections.abc import Callable
from functools import partial

import llvmlite.binding
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from dinobot.games.boards.networks import Stack, Tower
from dinobot.games.dino import sparse
from dinobot.rl.task import Task

MIN_FAST_BATCH = (
    16  # smaller batches gain nothing from sparsity or bfloat16, and live play must not wait for a compiler
)
try:
    HAS_BFLOAT16 = llvmlite.binding.get_host_cpu_features().get("avx512bf16", False)  # emulating it is slow
except RuntimeError:  # LLVM cannot ask every CPU
    HAS_BFLOAT16 = False
# Once glibc has freed a block this large, it keeps smaller ones for reuse. Else each batch faults its pages in.
np.empty(31 * 2**20, np.uint8)


def _suits_sparse(strips: Tensor) -> bool:
    return strips.dtype == torch.uint8 and strips.is_cpu and len(strips) >= MIN_FAST_BATCH


class Strip(nn.Module):
    """For a side-scroller: convolutions along x only, with the rows of all frames as channels.

    A frame's last column is not part of the picture. Its top and bottom cells go straight to the dense layers.
    """

    def __init__(self, shape: tuple[int, ...], width: int, _: int) -> None:
        super().__init__()
        frames, rows, columns = shape
        self.near = nn.Conv2d(frames * rows, width, (1, 8), stride=(1, 4))
        self.far = nn.Conv2d(width, width, (1, 3), stride=(1, 2))
        positions = (((columns - 1 - 8) // 4 + 1) - 3) // 2 + 1
        self.features = 4 * width
        self.mix = nn.Linear(positions * width, self.features)
        self.keys = nn.Linear(2 * frames, self.features, bias=False)
        self.norm = nn.LayerNorm(self.features)
        self.think = nn.Linear(self.features, self.features)

    def feature_maps(self, observations: Tensor) -> list[Tensor]:
        # Scaling the weights instead of the bytes saves a pass over the largest tensor.
        strips, weight = observations.flatten(1, 2), self.near.weight[:, :, 0] / 64
        if _suits_sparse(strips):
            near = sparse.convolve(strips, weight, self.near.bias)
        else:
            near = functional.conv1d(strips.float(), weight, self.near.bias, sparse.STRIDE)
        near = near.relu_()[:, :, None]
        return [near, self.far(near).relu_()]

    def forward(self, observations: Tensor) -> Tensor:
        maps = self.feature_maps(observations)[-1]
        keys = observations[:, :, :: observations.shape[2] - 1, -1].flatten(1) / 255
        hidden = self.norm(self.mix(maps.permute(0, 2, 3, 1).flatten(1)) + self.keys(keys)).relu_()
        return self.think(hidden).relu_()


class Atari(nn.Module):
    """The network of Mnih and others (2015). Its published size is a width of 32."""

    def __init__(self, shape: tuple[int, ...], width: int, _: int) -> None:
        super().__init__()
        frames, rows, columns = shape
        self.convolutions = nn.ModuleList()
        for inputs, maps, size, stride in (
            (frames, width, 8, 4),
            (width, 2 * width, 4, 2),
            (2 * width, 2 * width, 3, 1),
        ):
            self.convolutions.append(nn.Conv2d(inputs, maps, size, stride))
            rows, columns = (rows - size) // stride + 1, (columns - size) // stride + 1
        self.features = 16 * width
        self.mix = nn.Linear(rows * columns * 2 * width, self.features)

    def feature_maps(self, observations: Tensor) -> list[Tensor]:
        maps = [observations.contiguous(memory_format=torch.channels_last) / 255]
        for convolution in self.convolutions:
            maps.append(convolution(maps[-1]).relu_())
        return maps[1:]

    def forward(self, observations: Tensor) -> Tensor:
        return self.mix(self.feature_maps(observations)[-1].flatten(1)).relu_()


# From an observation's shape, a width and the number of actions. A body gives its `features`, and may append a number
# for each action, which is added to that action's output.
BODIES: dict[str, Callable[[tuple[int, ...], int, int], Strip | Atari | Tower | Stack]] = {
    "strip": Strip,
    "atari": Atari,
    "tower": Tower,
    "stack-2-3": partial(Stack, convolutions=2, dense=3),
    "stack-3-5": partial(Stack, convolutions=3, dense=5),
}


class QNetwork(nn.Module):
    """Observations to one output an action. Higher is better; `Model.to_values` gives their meaning."""

    def __init__(self, task: Task, width: int, dueling: bool) -> None:
        super().__init__()
        self.body = BODIES[task.network](task.shape, width, task.actions)
        self.head = nn.Linear(self.body.features, task.actions + dueling)
        self.dueling = dueling
        self.mixed_precision = False  # training sets it: the body may compute in bfloat16. The weights stay float32

    def forward(self, observations: Tensor) -> Tensor:
        with torch.autocast(
            "cpu", enabled=self.mixed_precision and HAS_BFLOAT16 and len(observations) >= MIN_FAST_BATCH
        ):
            features = self.body(observations).float()
        size = self.body.features
        if features.shape[1] > size:
            return self._from_features(features[:, :size]) + features[:, size:]
        return self._from_features(features)

    def _from_features(self, features: Tensor) -> Tensor:
        outputs = self.head(features)
        if not self.dueling:
            return outputs
        advantages = outputs[:, 1:]
        return outputs[:, :1] + advantages - advantages.mean(1, keepdim=True)
