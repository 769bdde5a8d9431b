import numpy as np
import pytest
import torch
from torch.nn import functional

from dinobot.games.dino import sparse
from dinobot.games.dino.sim.simulator import Simulator
from dinobot.games.dino.sim.timing import PRACTICE


@pytest.mark.parametrize(("rows", "columns", "maps"), [(64, 89, 32), (2, 25, 5), (3, 16, 1)])
@pytest.mark.parametrize("inked", [0, 0.03, 1])
def test_outputs_and_gradients_are_those_of_torchs_convolution(rows, columns, maps, inked):
    rng = torch.Generator().manual_seed(0)
    strips = torch.randint(1, 256, (9, rows, columns), generator=rng, dtype=torch.uint8)
    strips *= torch.rand(strips.shape, generator=rng) < inked
    weight = (torch.randn(maps, rows, 8, generator=rng) / 255).requires_grad_()
    bias = torch.randn(maps, generator=rng).requires_grad_()

    ours = sparse.windows(strips, weight, bias)
    convolved = functional.conv1d(strips.float(), weight, bias, stride=4).relu()  # batch x maps x positions
    theirs = convolved.unfold(2, 3, 2).permute(0, 2, 3, 1).flatten(2)
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)
    pull = torch.randn(theirs.shape, generator=rng) / 255
    gradients = [torch.autograd.grad(outputs, (weight, bias), pull) for outputs in (ours, theirs)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_a_large_batch_gets_the_values_that_each_observation_gets_alone(shipped):
    games = Simulator(200, PRACTICE, np.random.default_rng(0))
    for _ in range(25):
        games.step(shipped.act(games.observations))
    with torch.inference_mode():
        observations = torch.from_numpy(games.observations)
        alone = torch.cat([shipped.network(observation[None]) for observation in observations])
        torch.testing.assert_close(shipped.network(observations), alone, atol=1e-3, rtol=1e-4)
