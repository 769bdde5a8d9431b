"""A convolution along x whose cost follows the ink, for pictures that are nearly empty."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from dinobot.runtime.compiled import lean_jit

STRIDE = 4  # the kernel is twice as wide, so each group of four cells feeds two neighbouring outputs


def convolve(strips: Tensor, weight: Tensor, bias: Any) -> Tensor:
    """Return `conv1d(strips, weight, bias, stride=4)`, for bytes on the CPU."""
    maps, rows, _ = weight.shape
    # For each row and cell of a group: its weights for the output on the left, then for the one on the right.
    table = weight.view(maps, rows, 2, STRIDE).flip(2).permute(1, 3, 2, 0).reshape(rows, STRIDE, 2 * maps)
    sums = _Spread.apply(strips.contiguous(), table.contiguous())[:, 1:-1]
    return (sums + bias).transpose(1, 2)


class _Spread(torch.autograd.Function):
    """The convolution and its gradient. A spare output position at each end saves treating the ends specially."""

    @staticmethod
    def forward(context: Any, strips: Tensor, table: Tensor) -> Tensor:
        count, rows, columns = strips.shape
        context.save_for_backward(strips)
        outputs = torch.empty(count, columns // STRIDE + 1, table.shape[2] // 2)
        _spread(strips.numpy(), table.detach().numpy(), outputs.flatten(1).numpy(), np.empty(rows * columns, np.uint32))
        return outputs

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor]:
        (strips,) = context.saved_tensors
        _, rows, columns = strips.shape
        table = torch.zeros(rows, STRIDE, 2 * gradient.shape[2])
        _collect(
            strips.numpy(), table.numpy(), gradient.contiguous().flatten(1).numpy(), np.empty(rows * columns, np.uint32)
        )
        return None, table


@lean_jit
def _find_ink(strip: np.ndarray, found: np.ndarray) -> int:
    """List the groups that have ink, as `row << 16 | group`, and count them. No branch depends on the picture."""
    count = np.uint64(0)
    for row in range(strip.shape[0]):
        cells = strip[row]
        for group in range(len(cells) // STRIDE):
            at = STRIDE * group
            found[count] = row << 16 | group
            count += np.uint64((cells[at] | cells[at + 1] << 8 | cells[at + 2] << 16 | cells[at + 3] << 24) != 0)
    return int(count)


@lean_jit
def _spread(strips: np.ndarray, table: np.ndarray, outputs: np.ndarray, found: np.ndarray) -> None:
    """Compute the outputs: add the weights of each group of cells that has ink."""
    maps = table.shape[2] // 2
    for index in range(len(strips)):
        for place in range(outputs.shape[1]):
            outputs[index, place] = 0
        for entry in found[: _find_ink(strips[index], found)]:
            row, group = entry >> 16, entry & 0xFFFF
            cells, weights, pair = strips[index, row, STRIDE * group :], table[row], outputs[index, maps * group :]
            a, b, c, d = np.float32(cells[0]), np.float32(cells[1]), np.float32(cells[2]), np.float32(cells[3])
            for each in range(2 * maps):
                pair[each] += a * weights[0, each] + b * weights[1, each] + c * weights[2, each] + d * weights[3, each]


@lean_jit
def _collect(strips: np.ndarray, table: np.ndarray, gradients: np.ndarray, found: np.ndarray) -> None:
    """Compute the gradient of the weights, again from the groups with ink alone."""
    maps = table.shape[2] // 2
    for index in range(len(strips)):
        for entry in found[: _find_ink(strips[index], found)]:
            row, group = entry >> 16, entry & 0xFFFF
            pair = gradients[index, maps * group :]
            for cell in range(STRIDE):
                ink, sums = np.float32(strips[index, row, STRIDE * group + cell]), table[row, cell]
                for each in range(2 * maps):
                    sums[each] += ink * pair[each]
