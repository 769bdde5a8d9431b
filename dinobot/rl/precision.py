"""Using bfloat16 only on hardware that has it. Elsewhere torch emulates it, which is many times slower than float32."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

# oneDNN does the work, and can be told to ignore a CPU's newer instructions. It also says yes where it would emulate.
HAS_BFLOAT16 = (
    torch.backends.mkldnn.is_available()
    and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    and torch.cpu._is_avx512_bf16_supported()
)
HAS_AVX512 = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"


def is_being_exported() -> bool:
    """Whether torch is recording the operations, as for ONNX. It cannot see into our quicker ways of computing."""
    return torch.jit.is_tracing() or torch.compiler.is_compiling()


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Return `functional.linear` of these. Where it can, it asks oneDNN, which on AMD's CPUs is twice as fast."""
    is_plain = inputs.is_cpu and not (torch.is_grad_enabled() or torch.is_autocast_enabled("cpu"))
    if HAS_AVX512 and is_plain and not is_being_exported() and len(inputs) >= 64:
        return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
    return functional.linear(inputs, weight, bias)


def muon(matrices: list[torch.nn.Parameter], weight_decay: float) -> torch.optim.Optimizer:
    """Return the Muon optimiser for these weights, in the precision that is quicker on their device."""
    is_native = matrices[0].is_cuda or (matrices[0].is_cpu and HAS_BFLOAT16)
    kind = torch.optim.Muon if is_native else Float32Muon
    return kind(matrices, weight_decay=weight_decay, adjust_lr_fn="match_rms_adamw")


class Float32Muon(torch.optim.Muon):
    """torch's Muon with its step in float32, where torch's own is always in bfloat16. Their states are the same."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        (a, b, c), momentum = group["ns_coefficients"], group["momentum"]
        for weight in group["params"]:
            average = self.state[weight].setdefault("momentum_buffer", torch.zeros_like(weight))
            direction = weight.grad.lerp(average.lerp_(weight.grad, 1 - momentum), momentum)  # Nesterov momentum
            # The Newton-Schulz iteration X ← a X + (b A + c A²) X, with A = X Xᵀ, brings all singular values near 1.
            is_tall = len(weight) > weight.shape[1]
            x = (direction.T if is_tall else direction) / direction.norm().clamp(min=group["eps"])
            for _ in range(group["ns_steps"]):
                gram = x @ x.T
                x = a * x + (b * gram + c * gram @ gram) @ x
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            weight.sub_(
                x.T if is_tall else x, alpha=group["lr"] * 0.2 * max(weight.shape) ** 0.5
            )  # as large as AdamW's
