"""The mean return after `train gym:ID` with no option but a seed: python -m benchmarks.environments SEEDS ID ..."""

import sys
import tempfile

from benchmarks.command import dinobot

for name in sys.argv[2:]:
    returns = []
    for seed in range(1, int(sys.argv[1]) + 1):
        with tempfile.TemporaryDirectory() as folder:
            dinobot("train", f"gym:{name}", "--seed", seed, "--out", folder)
            returns.append(dinobot("eval", f"gym:{name}", "--model", folder)["mean_return"])
    print(f"| `{name}` |", " / ".join(f"{each:.4g}" for each in returns), "|", flush=True)
