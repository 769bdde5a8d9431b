"""dinobot beside its peers, from random weights, each run on one core: python -m benchmarks.peers FOLDER

It needs the extra `benchmarks` and 10 GB of memory. FOLDER gets each run's figures and model, and curves.png; a run
whose figures are there already is not repeated.
"""

import argparse
import json
import multiprocessing
import tempfile
from collections.abc import Callable
from pathlib import Path

import torch
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, ScalarFormatter

from benchmarks.scoring import claimed, totals_of
from dinobot.experiment.budget import Budget
from dinobot.experiment.plan import Plan
from dinobot.experiment.training import open_run
from dinobot.games.dino.game import DINO
from dinobot.games.dino.presets import DinoSettings
from dinobot.rl.model import Model

GOOD = 10_000
LABELS = {
    "default": "dinobot",
    "sb3": "Stable-Baselines3 DQN",
    "classic": "dinobot --preset classic",
    "sb3-small": "Stable-Baselines3 DQN, smaller batches",
}
# Stable-Baselines3 cannot follow our schedules, so it also gets fixed settings that were tuned without them.
SB3_SETTINGS = {"sb3": DINO.preset("default"), "sb3-small": DinoSettings()}
RUNS = [f"{who}:{seed}" for seed in (1, 2, 3) for who in ("default", *SB3_SETTINGS)] + ["classic:1"]


def train(who: str, seed: int, minutes: float, look: Callable[[float, int, Model], None]) -> None:
    if who in SB3_SETTINGS:
        from benchmarks import sb3

        return sb3.train(SB3_SETTINGS[who], seed, minutes, look)
    with tempfile.TemporaryDirectory() as folder:
        with open_run(Plan(DINO, DINO.preset(who), seed, threads=1), Path(folder)) as run:
            for history in run.train(Budget(minutes)):
                look(history.seconds, history.steps, run.trainer.model())
        look(history.seconds, history.steps, DINO.load_model(Path(folder)))


def race(who: str, seed: int, minutes: float, most_points: int, path: Path) -> None:
    """Train, keeping a copy of the model each time that a quarter more time has passed, and then score the copies."""
    torch.set_num_threads(1)
    copies, last = [], []

    def look(*moment: object) -> None:
        last[:] = seconds, steps, model = moment
        if seconds >= (1.25 * copies[-1][0] if copies else 1):
            copies.append((seconds, steps, model.copy()))

    train(who, seed, minutes, look)
    path.with_suffix(".safetensors").write_bytes(last[2].to_bytes())
    curve = []
    for number, (seconds, steps, model) in enumerate([*copies, last]):
        final, was_good = number == len(copies), any(moment["figure"] >= GOOD for moment in curve)
        if final or not was_good or number % 3 == 0:
            totals = totals_of(model, most_points if final else most_points // 10)
            counts = {
                "points": totals.points,
                "crashes": totals.crashes,
                "figure": claimed(totals.points, totals.crashes),
            }
            curve.append({"seconds": seconds, "steps": steps, **counts})
    path.write_text(json.dumps(curve))


def draw(curves: dict[tuple[str, int], list[dict]], path: Path) -> None:
    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    for (who, seed), curve in curves.items():
        colour, label = f"C{list(LABELS).index(who)}", LABELS[who] if seed == 1 else None
        axes.plot(
            *zip(*((each["seconds"], each["figure"]) for each in curve), strict=True), ".-", c=colour, label=label
        )
        for each in curve:
            if each["crashes"] < 3:
                axes.plot(each["seconds"], each["figure"], "^", color=colour)
    axes.plot([], "^", color="grey", label="under three crashes: capped at a third of the points")
    axes.set(xscale="log", yscale="log", xlabel="seconds of training, on one core", ylabel="points per crash")
    axes.set_xticks([1, 3, 10, 30, 60, 180, 600])
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.yaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    figure.legend(frameon=False, loc="outside upper center", ncols=2)
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--points", type=int, default=10_000_000, help="the most to evaluate a finished model on")
    parser.add_argument("--runs", nargs="+", default=RUNS)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    runs = [(who, int(seed)) for who, seed in (run.split(":") for run in arguments.runs)]
    paths = {(who, seed): arguments.folder / f"{who}-{seed}.json" for who, seed in runs}
    with multiprocessing.get_context("spawn").Pool(2, maxtasksperchild=1) as pool:
        left = [(*run, arguments.minutes, arguments.points, path) for run, path in paths.items() if not path.exists()]
        pool.starmap(race, left, chunksize=1)
    curves = {run: json.loads(path.read_text("utf-8")) for run, path in paths.items()}
    for (who, seed), curve in curves.items():
        good = next((f"{moment['seconds']:.1f} s" for moment in curve if moment["figure"] >= GOOD), "not reached")
        print(f"{LABELS[who]}, seed {seed}: {GOOD:,} per crash: {good}. At the end: {curve[-1]}")
    draw(curves, arguments.folder / "curves.png")
