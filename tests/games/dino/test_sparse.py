import pytest
import torch
from torch.nn import functional

from dinobot.games.dino import sparse


@pytest.mark.parametrize(("rows", "columns", "maps"), [(64, 89, 32), (2, 25, 5), (3, 8, 1)])
@pytest.mark.parametrize("inked", [0, 0.03, 1])
def test_outputs_and_gradients_are_those_of_torchs_convolution(rows, columns, maps, inked):
    rng = torch.Generator().manual_seed(0)
    strips = torch.randint(1, 256, (9, rows, columns), generator=rng, dtype=torch.uint8)
    strips *= torch.rand(strips.shape, generator=rng) < inked
    weight = (torch.randn(maps, rows, 8, generator=rng) / 255).requires_grad_()
    bias = torch.randn(maps, generator=rng)

    ours, theirs = sparse.convolve(strips, weight, bias), functional.conv1d(strips.float(), weight, bias, stride=4)
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)
    pull = torch.randn(theirs.shape, generator=rng) / 255
    gradients = [torch.autograd.grad(outputs, weight, pull) for outputs in (ours, theirs)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)
