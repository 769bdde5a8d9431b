"""The Q-networks."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from dinobot.learn.task import Task


class Strip(nn.Module):
    """For a side-scroller: convolutions along x only, with the rows of all frames as channels.

    A frame's last column is not part of the picture. Its top and bottom cells go straight to the dense layers.
    """

    def __init__(self, shape: tuple[int, ...], width: int) -> None:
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
        count, frames, rows, columns = observations.shape
        strip = observations.reshape(count, frames * rows, 1, columns).contiguous(memory_format=torch.channels_last)
        # Scaling the weights instead of the bytes saves a pass over the largest tensor.
        near = functional.conv2d(strip.float(), self.near.weight / 64, self.near.bias, self.near.stride).relu_()
        return [near, self.far(near).relu_()]

    def forward(self, observations: Tensor) -> Tensor:
        maps = self.feature_maps(observations)[-1]
        keys = observations[:, :, :: observations.shape[2] - 1, -1].flatten(1) / 255
        hidden = self.norm(self.mix(maps.permute(0, 2, 3, 1).flatten(1)) + self.keys(keys)).relu_()
        return self.think(hidden).relu_()


BODIES = {"strip": Strip}


class QNetwork(nn.Module):
    """Observations to one output an action. Higher is better; `Model.to_values` gives their meaning."""

    def __init__(self, task: Task, width: int, dueling: bool) -> None:
        super().__init__()
        self.body = BODIES[task.network](task.shape, width)
        self.head = nn.Linear(self.body.features, task.actions + dueling)
        self.dueling = dueling

    def forward(self, observations: Tensor) -> Tensor:
        outputs = self.head(self.body(observations))
        if not self.dueling:
            return outputs
        advantages = outputs[:, 1:]
        return outputs[:, :1] + advantages - advantages.mean(1, keepdim=True)
