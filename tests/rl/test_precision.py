import os
import subprocess
import sys

import pytest
import torch

from dinobot.rl.precision import Float32Muon


@pytest.mark.parametrize("shape", [(8, 40), (40, 8)])
def test_muon_in_float32_moves_the_weights_as_torchs_own_does_and_shares_its_state(shape):
    rng = torch.Generator().manual_seed(0)
    start, gradients = torch.randn(shape, generator=rng), torch.randn((5, *shape), generator=rng)
    moves, states = [], []
    for kind in (torch.optim.Muon, Float32Muon):
        weight = torch.nn.Parameter(start.clone())
        optimiser = kind([weight], lr=0.02, weight_decay=0.5, adjust_lr_fn="match_rms_adamw")
        for weight.grad in gradients:
            optimiser.step()
        moves.append(weight.detach() - start)
        states.append(optimiser.state_dict()["state"])
    assert (moves[0] - moves[1]).norm() < 0.02 * moves[0].norm()  # bfloat16 has two or three digits
    torch.testing.assert_close(*states)


def test_a_cpu_with_only_avx2_gets_no_bfloat16():
    script = (
        "import torch, dinobot.rl.precision as p; print(p.HAS_BFLOAT16, type(p.muon([torch.ones(2, 2)], 0)).__name__)"
    )
    older = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
    assert subprocess.check_output([sys.executable, "-c", script], env=older, text=True).split() == [
        "False",
        "Float32Muon",
    ]
