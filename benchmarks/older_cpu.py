"""Training speed on a CPU with only AVX2, beside this one: python -m benchmarks.older_cpu

The libraries are told to leave the newer instructions alone, so this needs a CPU that has AVX-512.
"""

from benchmarks.command import steps_a_second
from dinobot.runtime.processes import environment

AVX2 = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2", "MKL_ENABLE_INSTRUCTIONS": "AVX2"}
AVX2 |= {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ""}
RUNS = ["dino", "dino --preset classic", "connect4", "connect4 --preset classic", "othello", "othello --preset classic"]
RUNS += ["treacherous-turn", "treacherous-turn --preset network"]

for run in RUNS:
    here = steps_a_second(run)
    with environment(AVX2):
        older = steps_a_second(run)
    print(f"| `{run}` | {here:,.0f} | {older:,.0f} | {here / older:.1f} |", flush=True)
