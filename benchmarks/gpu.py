"""Training speed on a CUDA GPU, beside the same machine's CPU: python -m benchmarks.gpu"""

from benchmarks.command import steps_a_second

RUNS = ["dino", "dino --preset classic", "connect4", "othello", "gym:CartPole-v1"]

for run in RUNS:
    cpu, cuda = (steps_a_second(f"{run} --device {device}") for device in ("cpu", "cuda"))
    print(f"| `{run}` | {cpu:,.0f} | {cuda:,.0f} | {cuda / cpu:.1f} |", flush=True)
