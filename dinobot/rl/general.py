"""Bodies that take any observation, as floats: dense layers, convolutions, and a user's own network."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from dinobot.rl.encoders import Bytes, Standardised
from dinobot.rl.precision import is_being_exported
from dinobot.runtime.parts import Part

MAX_FLOATS = 2**19


class General(nn.Module):
    """An encoder, and layers after it. Without `features`, the layers give the network's outputs themselves."""

    def __init__(self, encoder: nn.Module, layers: nn.Module, features: int) -> None:
        super().__init__()
        self.encoder, self.layers, self.features = encoder, layers, features

    def forward(self, observations: Tensor) -> Tensor:
        is_plain = observations.is_cpu and not (self.training or torch.is_grad_enabled() or is_being_exported())
        if not is_plain or observations.numel() <= MAX_FLOATS:
            return self._run(self.encoder(observations))
        # As floats, a large batch would not fit in the processor's cache, and takes twice as long.
        pieces = observations.split(max(MAX_FLOATS // observations[0].numel(), 1))
        return torch.cat([self._run(self.encoder(piece)) for piece in pieces])

    def _run(self, inputs: Tensor) -> Tensor:
        return self.layers(inputs)

    @property
    def is_dense(self) -> bool:
        """Whether it has no convolution."""
        return not any(isinstance(layer, nn.Conv1d | nn.Conv2d) for layer in self.layers.modules())

    def feature_maps(self, observations: Tensor) -> list[Tensor]:
        """Return what is positive in each convolution's output. Without one, each hidden unit counts as a map."""
        kinds, found = nn.Linear if self.is_dense else nn.Conv1d | nn.Conv2d, list[Tensor]()
        hooks = [
            layer.register_forward_hook(lambda _, __, output: found.append(output.relu()))
            for layer in self.layers.modules()
            if isinstance(layer, kinds)
        ]
        try:
            self._run(self.encoder(observations))
        finally:
            for hook in hooks:
                hook.remove()
        count = len(observations)
        if self.is_dense:
            return [units.reshape(count, -1, 1, 1) for units in (found if self.features else found[:-1])]
        return [maps.reshape(count, -1, *[1] * (4 - maps.ndim), *maps.shape[2:]) for maps in found]


def dense(make_encoder: Callable[..., Any], shape: tuple[int, ...], width: int, _: int) -> General:
    """Return two hidden layers of 4 · width units. Layer normalisation keeps bootstrapped values from running away."""
    encoder, units = make_encoder(shape), 4 * width
    layers = nn.Sequential(nn.Flatten(), *_hidden(math.prod(encoder.shape), units), *_hidden(units, units))
    return General(encoder, layers, units)


def convolutional(make_encoder: Callable[..., Any], shape: tuple[int, ...], width: int, _: int) -> General:
    """Return convolutions that shrink a picture of any size to 10 x 10 or less, and then one hidden layer."""
    encoder = make_encoder(shape)
    if len(encoder.shape) < 2:
        raise ValueError("it needs a picture")
    channels, (rows, columns) = math.prod(encoder.shape[:-2]), encoder.shape[-2:]
    layers: list[nn.Module] = [nn.Flatten(), nn.Unflatten(1, (channels, rows, columns))]
    maps = width // 2
    while len(layers) == 2 or max(rows, columns) > 10:
        stride = 4 if min(rows, columns) >= 64 else 2 if max(rows, columns) > 10 else 1
        size = 2 * stride - 1 if stride > 2 else 3
        layers += [nn.Conv2d(channels, maps, size, stride, padding=size // 2), nn.ReLU()]
        channels, maps, rows, columns = maps, width, math.ceil(rows / stride), math.ceil(columns / stride)
    layers += [nn.Flatten(), *_hidden(channels * rows * columns, 4 * width)]
    return General(encoder, nn.Sequential(*layers), 4 * width)


def _hidden(inputs: int, units: int) -> list[nn.Module]:
    return [nn.Linear(inputs, units), nn.LayerNorm(units), nn.ReLU()]


GENERAL_NETWORKS = {"mlp": dense, "cnn": convolutional}


class Own(General):
    """A user's network. It is tried out as it is made, and whatever it raises is reported with the user's line."""

    def __init__(
        self, part: Part, make_encoder: Callable[..., Any], shape: tuple[int, ...], _: int, actions: int
    ) -> None:
        encoder = make_encoder(shape)
        if isinstance(encoder, Standardised):  # the user's network gets numbers as they are
            encoder = Bytes(shape, 1, encoder.channels_last)
        layers = part(encoder.shape, actions)
        if not isinstance(layers, nn.Module):
            raise part.fault(f"returned {type(layers).__name__}. Return a torch.nn.Module.")
        super().__init__(encoder, layers.eval(), 0)
        self.part = part
        for count in (1, actions + 1):  # live play has a batch of one, and a square result could hide a transposed one
            with torch.no_grad():
                outputs = self._run(torch.rand(count, *encoder.shape) * (count > 1))
            got = tuple(outputs.shape) if isinstance(outputs, Tensor) else type(outputs).__name__
            if got != (count, actions):
                raise part.fault(
                    f"gives {got} for a batch of shape {(count, *encoder.shape)}. "
                    f"Give one output for each action: a tensor of shape {(count, actions)}."
                )
            if not outputs.isfinite().all():
                raise part.fault("gives NaN or infinity. Look for a division by zero, or a root or logarithm of zero.")
        if not any(weight.requires_grad for weight in layers.parameters()):
            raise part.fault("has no weights to learn. Keep its layers in an nn.Sequential or an nn.ModuleList.")

    def _run(self, inputs: Tensor) -> Tensor:
        try:
            return self.layers(inputs)
        except Exception as error:
            raise self.part.failure(error) from error
