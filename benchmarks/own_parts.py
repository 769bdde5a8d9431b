"""One minute of training on one core with each of the example's parts: python -m benchmarks.own_parts FOLDER

FOLDER gets the runs, and their ranking as ranking.png.
"""

import contextlib
import sys
from pathlib import Path

from benchmarks.command import dinobot

CODE = Path(__file__).resolve().parents[1] / "examples" / "mine.py"
CHANGES = ["network=default", "network=tiny", "reward=alive", "observation=coarse", "observation=state"]

Path(sys.argv[1]).mkdir(exist_ok=True)
with contextlib.chdir(sys.argv[1]):
    runs = {each: dinobot("train", "--code", CODE, "--set", each, "--threads", 1, "--out", each) for each in CHANGES}
    ranking = dinobot("eval", "--model", ".", "--code", CODE, "--points", 500_000, "--plot", "ranking.png", "--force")
for row in ranking["models"]:
    print(f"| `{row['model']}` | {runs[row['model']]['steps']:,} | {row['crashes']} in {row['points']:,} |")
