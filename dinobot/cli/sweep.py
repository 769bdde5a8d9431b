"""`dinobot sweep`"""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dinobot.cli import options
from dinobot.runtime.errors import DinobotError
from dinobot.runtime.files import write_whole

if TYPE_CHECKING:
    from dinobot.experiment.run import Budget
    from dinobot.experiment.sweep import Trial

RESULTS, CURVES = "sweep.json", "curves.png"
MAX_CURVES = 10


def sweep(
    context: typer.Context,
    game: options.GameName = "dino",
    seeds: Annotated[int, typer.Option(min=1, max=10_000, help="Runs of each combination.")] = 3,
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=A,B", help="The values to try for a setting.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="Its folder. The same one again goes on.", show_default="a new one in runs/")
    ] = None,
    minutes: options.Minutes = None,
    steps: options.Steps = None,
    episodes: options.Episodes = None,
    seed: Annotated[int, typer.Option(min=0, help="The first seed.")] = 0,
    preset: options.Preset = None,
    config: options.Config = None,
    workers: Annotated[
        int | None, typer.Option(min=1, max=1024, help="Runs at a time, each on one core.", show_default="all cores")
    ] = None,
    ray: options.Ray = None,
    as_json: options.Json = False,
) -> None:
    """Train every combination of settings with several seeds, and compare them."""
    from dinobot.cli.output import counted, report, say
    from dinobot.cli.settings import read_config, split_changes
    from dinobot.experiment import folder
    from dinobot.experiment.sweep import lay_out, train_all
    from dinobot.experiment.training import budget_for
    from dinobot.experiment.workers import local_workers, ray_workers
    from dinobot.games import find_game
    from dinobot.games.dino.game import DINO

    entry = find_game(game)
    options.refuse_foreign(context, entry.name)
    if workers and ray and ray.strip().lower() != "local":
        raise DinobotError("A Ray cluster has its own number of workers. Leave out --workers.")
    budget, choices = budget_for(entry, minutes, steps, episodes), dict[str, list[str]]()
    for name, values in split_changes(changes):
        choices.setdefault(name, []).extend([value for value in values.split(",") if value.strip()] or [""])
    base = entry.preset("default" if preset is None else preset)
    trials, measure = lay_out(entry, base, read_config(config), choices, range(seed, seed + seeds))
    failures: dict[Path, DinobotError] = {}
    with ray_workers(ray, workers) if ray else local_workers(workers or os.cpu_count() or 1) as pool:
        out = out or folder.new_folder(Path("runs"), f"sweep-{entry.name}")
        with folder.claim(out, {"game": entry.name, "sweep": True}):
            trials = [trial._replace(path=out / trial.path) for trial in trials]
            due = [trial for trial in trials if not trial.is_finished(budget)]
            say(f"Sweeping in {out}: {counted(len(trials), 'run')}, of which {len(trials) - len(due):,} are finished.")
            for number, (trial, error) in enumerate(train_all(due, budget, pool), 1):
                say(f"{number} of {len(due)}: {trial.label}, seed {trial.seed}: {'failed' if error else 'done'}.")
                failures |= {trial.path: error} if error else {}
            done = [trial for trial in trials if trial.path not in failures and trial.is_finished(budget)]
            result = _compare(done, budget, measure, "log" if entry is DINO else "linear", out)
    if done:
        report(as_json, result, *_table(result), f"The learning curves are in {result['curves']}.")
    for path, error in failures.items():
        raise DinobotError(f"{counted(len(failures), 'run')} failed, first {path}. {error}")


def _compare(trials: list["Trial"], budget: "Budget", measure: str, scale: str, out: Path) -> dict[str, Any]:
    from dinobot.experiment.checks import score_of
    from dinobot.experiment.comparison import draw_curves, summarise

    runs, unit = [trial.result() for trial in trials], "steps" if budget.steps else "seconds"
    scores, curves = dict[str, list](), dict[str, list]()
    for trial, run in zip(trials, runs, strict=True):
        checks = trial.checks()
        scores.setdefault(trial.label, []).append(run["score"])
        curves.setdefault(trial.label, []).append(
            ([check[unit] for check in checks], [score_of(check).estimate for check in checks])
        )
    table: list[dict[str, Any]] = [
        {"label": label, "seeds": len(some), **summarise(some)._asdict(), "scores": some}
        for label, some in scores.items()
    ]
    table.sort(key=lambda row: -row["score"])
    result = {"runs": runs, "measure": measure, "combinations": table, "curves": str(out / CURVES)}
    if trials:
        draw_curves(
            out / CURVES, {row["label"]: curves[row["label"]] for row in table[:MAX_CURVES]}, unit, measure, scale
        )
        write_whole(out / RESULTS, json.dumps(result, indent=1).encode())
    return result


def _table(result: dict[str, Any]) -> list[str]:
    width = max(len("Settings"), *(len(row["label"]) for row in result["combinations"]))
    return [
        f"The interquartile mean of the {result['measure']}:",
        f"{'Settings':{width}}  Seeds       Score",
        *(
            f"{row['label']:{width}}  {row['seeds']:5}  {row['score']:10,.1f}  {_spread(row)}"
            for row in result["combinations"]
        ),
    ]


def _spread(row: dict[str, Any]) -> str:
    if row["confidence"] >= 0.95:
        return f"95% interval of the median: {row['low']:,.1f} to {row['high']:,.1f}"
    return "by seed: " + " / ".join(f"{score:,.1f}" for score in row["scores"])
