"""The Q-network, and the bodies that suit more than one game."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from dinobot.rl.encoders import signed_planes
from dinobot.rl.general import General
from dinobot.rl.precision import HAS_BFLOAT16, is_being_exported
from dinobot.rl.task import Task

MIN_FAST_BATCH = (
    16  # smaller batches gain nothing from sparsity or bfloat16, and live play must not wait for a compiler
)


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
        maps = [signed_planes(observations)]
        for convolution in self.convolutions:
            maps.append(convolution(maps[-1]).relu_())
        return maps[1:]

    def forward(self, observations: Tensor) -> Tensor:
        hidden = self.feature_maps(observations)[-1].permute(0, 2, 3, 1).flatten(1)
        for layer in self.dense:
            hidden = layer(hidden).relu_()
        return hidden


class QNetwork(nn.Module):
    """Maps observations to one output for each action. Higher is better; `Model.to_values` gives their meaning.

    The task supplies the body. A body has the attribute `features`, and gives that many numbers to the head. It may
    append one more for each action, which is added to that action's output. A user's network has no features for a
    head, and gives only those.
    """

    value_scale: Tensor | None  # where the task's range of values is not known, what an output of 1 is worth

    def __init__(self, task: Task, width: int, dueling: bool) -> None:
        super().__init__()
        self.body = task.make_body(task.shape, width, task.actions)
        if self.body.features:
            self.head = nn.Linear(self.body.features, task.actions + dueling)
        self.register_buffer("value_scale", None if task.value_range else torch.ones(()))
        self.dueling = dueling
        self.mixed_precision = False  # training sets it: the body may compute in bfloat16. The weights stay float32
        self.eval()  # only the learner's online network is in training mode, which matters to layers such as dropout

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def floats(self) -> list[Tensor]:
        """Return all that training changes: the weights, and statistics such as the scale of values."""
        return [*self.parameters(), *(buffer for buffer in self.buffers() if buffer.is_floating_point())]

    @property
    def values_each_action(self) -> bool:
        """Whether the body works out each action's output apart, so that it saves time to say which are wanted."""
        return getattr(self.body, "values_each_action", False)

    def forward(self, observations: Tensor, wanted: Tensor | None = None) -> Tensor:
        """Return batch x actions. With the mask `wanted`, the other outputs may be left out."""
        if self.values_each_action:
            return self.body(observations, wanted)
        if self._may_round(observations):
            with torch.autocast("cpu"):
                features = self.body(observations).float()
        else:
            features = self.body(observations).float()
        size = self.body.features
        if not size:
            return features
        if features.shape[1] > size:
            return self._from_features(features[:, :size]) + features[:, size:]
        return self._from_features(features)

    def _may_round(self, observations: Tensor) -> bool:
        """Whether to use bfloat16. It has too few digits for the general networks, whose outputs may be values."""
        is_allowed = self.mixed_precision and HAS_BFLOAT16 and not isinstance(self.body, General)
        return is_allowed and not is_being_exported() and observations.is_cpu and len(observations) >= MIN_FAST_BATCH

    def _from_features(self, features: Tensor) -> Tensor:
        """Apply the head. A dueling one gives Q(s, a) = V(s) + A(s, a) - mean_a A(s, a)."""
        outputs = self.head(features)
        if not self.dueling:
            return outputs
        advantages = outputs[:, 1:]
        return outputs[:, :1] + advantages - advantages.mean(1, keepdim=True)
