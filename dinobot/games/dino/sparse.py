"""The first convolution of Dino's network, at a cost that follows the ink. Its pictures are nearly empty."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import torch
from numba import uint64 as index  # Numba tests a signed index for being negative, which is slow in an inner loop
from torch import Tensor

from dinobot.runtime.compiled import lean_jit

STRIDE = 4  # the kernel is twice as wide, so each group of four cells feeds two neighbouring outputs
NEXT_WIDTH, NEXT_STRIDE = 3, 2  # of the convolution that follows


def windows(strips: Tensor, weight: Tensor, bias: Any) -> Tensor:
    """Return `relu(conv1d(strips, weight, bias, stride=4))` for bytes on the CPU, cut into the next layer's windows.

    The result is batch x windows x (3 positions · maps), so the next convolution is a plain matrix product.
    """
    maps, rows, _ = weight.shape
    # For each row and cell of a group: its weights for the output on the left, then for the one on the right.
    table = torch.stack(weight.permute(1, 2, 0).split(STRIDE, 1)[::-1], 2).view(rows, STRIDE * 2 * maps)
    cells = strips.contiguous().numpy()
    groups = cells[:, :, : cells.shape[2] // STRIDE * STRIDE].view("<u4")  # four cells in each number
    return _Convolution.apply(groups, table, bias)


class _Convolution(torch.autograd.Function):
    """The convolution and its gradient. A spare output position at each end saves treating the ends specially."""

    @staticmethod
    def forward(context: Any, groups: np.ndarray, table: Tensor, bias: Tensor) -> Tensor:
        (count, rows, width), maps = groups.shape, len(bias)
        outputs = torch.empty(count, (width - 1 - NEXT_WIDTH) // NEXT_STRIDE + 1, NEXT_WIDTH * maps)
        scratch = np.empty(rows * width, np.uint32), torch.empty((width + 1) * maps).numpy()
        _compile(maps, width)[0](groups, table.detach().numpy(), bias.detach().numpy(), outputs.numpy(), *scratch)
        context.groups, context.scratch = groups, scratch
        context.save_for_backward(outputs)
        return outputs

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor, Tensor]:
        (outputs,), (_, rows, width) = context.saved_tensors, context.groups.shape
        maps = outputs.shape[2] // NEXT_WIDTH
        table, bias = torch.zeros(rows, STRIDE * 2 * maps), torch.zeros(maps)
        arrays = (each.detach().contiguous().numpy() for each in (table, bias, outputs, gradient))
        _compile(maps, width)[1](context.groups, *arrays, *context.scratch)
        return None, table, bias


@cache
def _compile(maps: int, width: int) -> tuple[Callable, Callable]:
    """Return the forward and the backward pass for these sizes. Loops of a known length run twice as fast."""
    pair, window = 2 * maps, NEXT_WIDTH * maps

    def forward(groups: Any, table: Any, bias: Any, outputs: Any, found: Any, sums: Any) -> None:
        for sample in range(len(groups)):
            for position in range(width + 1):
                for each in range(maps):
                    sums[position * maps + each] = bias[each]
            for entry in found[: _find_ink(groups[sample], width, found)]:
                row, group = index(entry >> 16), index(entry & 0xFFFF)
                (a, b, c, d), w, first = _cells(groups[sample, row, group]), table[row], index(maps) * group
                for each in range(pair):
                    added = a * w[each] + b * w[pair + each] + c * w[2 * pair + each] + d * w[3 * pair + each]
                    sums[first + index(each)] += added
            for number in range(outputs.shape[1]):
                output, source = outputs[sample, number], sums[(1 + NEXT_STRIDE * number) * maps :]
                for each in range(window):
                    output[each] = max(source[each], np.float32(0))

    def backward(groups: Any, table: Any, bias: Any, outputs: Any, gradients: Any, found: Any, sums: Any) -> None:
        for sample in range(len(groups)):
            for each in range(len(sums)):
                sums[each] = 0
            for number in range(outputs.shape[1]):
                output, gradient = outputs[sample, number], gradients[sample, number]
                target = sums[(1 + NEXT_STRIDE * number) * maps :]
                for each in range(window):
                    target[each] += gradient[each] * np.float32(output[each] > 0)
            for position in range(1, width):
                for each in range(maps):
                    bias[each] += sums[position * maps + each]
            for entry in found[: _find_ink(groups[sample], width, found)]:
                row, group = index(entry >> 16), index(entry & 0xFFFF)
                (a, b, c, d), w, first = _cells(groups[sample, row, group]), table[row], index(maps) * group
                for each in range(pair):
                    pull = sums[first + index(each)]
                    w[each] += a * pull
                    w[pair + each] += b * pull
                    w[2 * pair + each] += c * pull
                    w[3 * pair + each] += d * pull

    return lean_jit(forward, fastmath={"contract"}), lean_jit(backward, fastmath={"contract"})


def _find_ink(groups: np.ndarray, width: int, found: np.ndarray) -> np.int64:
    """List the groups that have ink, as `row << 16 | group`, and count them. No branch depends on the picture."""
    count = index(0)
    for row in range(len(groups)):
        for group in range(width):
            found[count] = row << 16 | group
            count += index(groups[row, group] != 0)
    return np.int64(count)


_find_ink = lean_jit(_find_ink, inline="always")


@lean_jit
def _cells(group: int) -> tuple[np.float32, ...]:
    """Return the four cells of a group."""
    return np.float32(group & 255), np.float32(group >> 8 & 255), np.float32(group >> 16 & 255), np.float32(group >> 24)
