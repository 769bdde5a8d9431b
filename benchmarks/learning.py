"""Points per crash after training from random weights: python -m benchmarks.learning --minutes 1 --seeds 5"""

import argparse
import tempfile

from benchmarks.command import dinobot

parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `dinobot train`.")
parser.add_argument("--minutes", type=float, default=1)
parser.add_argument("--seeds", type=int, default=5)
parser.add_argument("--points", type=int, default=3_000_000, help="to evaluate each model on")
arguments, others = parser.parse_known_args()

points = crashes = 0
for seed in range(1, arguments.seeds + 1):
    with tempfile.TemporaryDirectory() as folder:
        trained = dinobot("train", "--minutes", arguments.minutes, "--seed", seed, "--out", folder, *others)
        result = dinobot("eval", "--model", folder, "--points", arguments.points)
    points, crashes = points + result["points"], crashes + result["crashes"]
    print(
        f"seed {seed}: {trained['steps']:,} steps, {trained['peak_mb']} MB; "
        f"{result['crashes']} crashes in {result['points']:,} points, evaluated in {result['wall_s']} s",
        flush=True,
    )
print(f"In all: {crashes} crashes in {points:,} points")
