"""The questions that the classic board recipes left open: python -m benchmarks.classic FOLDER

FOLDER gets two sweeps, whose finished runs are not repeated, and a plot of each.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import dinobot
from benchmarks import command
from dinobot.experiment.comparison import plot_curves

SWEEPS = {"othello": ("opponent", "champion,random", 3_500_000), "connect4": ("width", "4,16,32", 1_000_000)}
MARKS = {"othello": (217_000, 412_000), "connect4": (50_000, 200_000)}
PANELS = {
    "score": "percent won against random",
    "champion_lead": "mean disc margin against its champion",
    "empty_maps": "percent of deepest maps empty",
}


def curve(checks: list[dict], key: str) -> tuple[np.ndarray, np.ndarray]:
    """A check is only 100 games, so 20 of them in a row are averaged."""
    steps, values = zip(*((check["steps"], check[key]) for check in checks if key in check), strict=True)
    if key == "score":
        return tuple(np.convolve(each, np.ones(20) / 20, "valid") for each in (steps, values))
    return np.array(steps), 100 * np.array(values)[:, -1] if key == "empty_maps" else np.array(values)


def study(game: str, folder: Path, workers: int) -> None:
    name, values, steps = SWEEPS[game]
    options = "--preset", "classic", "--set", f"{name}={values}", "--steps", steps, "--workers", workers
    groups = {}
    for run in command.dinobot("sweep", game, *options, "--out", folder / game)["runs"]:
        checks = [
            json.loads(line) for line in Path(run["model"]).with_name("metrics.jsonl").read_text("utf-8").splitlines()
        ]
        groups.setdefault(f"{name}={run['settings'][name]}", []).append(checks)
        early = [f"{np.interp(mark, *curve(checks, 'score')):.0f}% at {mark:,}" for mark in MARKS[game]]
        model = dinobot.load_model(game, run["model"])
        opponents = {"random": 2000, "win-or-block": 1000} if game == "connect4" else {"random": 2000, "mcts:100": 100}
        won = [
            f"{dinobot.evaluate(model, against=who, games=n)['wins'] / n:.1%} against {who}"
            for who, n in opponents.items()
        ]
        lead, empty = (curve(checks, key) for key in ("champion_lead", "empty_maps"))
        inside = f"margin from 0.9M on {np.mean(lead[1][lead[0] > 0.9e6]):+.1f}, {empty[1][-1]:.0f}% empty"
        print(
            f"{game}, {name}={run['settings'][name]}, seed {run['seed']}:", *early, *won, inside, sep="  ", flush=True
        )

    panels = {key: label for key, label in PANELS.items() if game == "othello" or key != "champion_lead"}
    figure = Figure(figsize=(4 * len(panels), 3.8), layout="constrained")
    for axes, (key, label) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        plot_curves(axes, {group: [curve(checks, key) for checks in runs] for group, runs in groups.items()})
        axes.set(xlabel="steps", ylabel=label)
    figure.axes[0].axhline(80, color="grey", linestyle=":")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), frameon=False, loc="outside upper center", ncols=4)
    figure.savefig(folder / f"classic-{game}.png", dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--games", nargs="+", default=list(SWEEPS), choices=SWEEPS)
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    for game in arguments.games:
        study(game, arguments.folder, arguments.workers)
