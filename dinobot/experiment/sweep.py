"""Training every combination of settings with several seeds, and never the same run twice."""

import itertools
import math
import tempfile
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from dinobot.experiment import folder
from dinobot.experiment.checks import Check, best_score, is_final, under_measure
from dinobot.experiment.run import Budget
from dinobot.experiment.training import identity_of, open_run, refuse_unused
from dinobot.experiment.workers import Workers
from dinobot.games import find_game
from dinobot.games.game import Game, Plan
from dinobot.games.gridworld.rules import STEPS as EPISODE_STEPS
from dinobot.runtime.errors import DinobotError
from dinobot.runtime.files import write_whole
from dinobot.runtime.limits import LIMITS

MAX_RUNS = 10_000


class Trial(NamedTuple):
    """One run of a sweep."""

    game: str
    label: str  # its combination
    settings: Any
    seed: int
    path: Path
    measure: str  # the name of its score

    @property
    def plan(self) -> Plan:
        return Plan(find_game(self.game), self.settings, self.seed, threads=1)

    def checks(self) -> list[Check]:
        return under_measure(folder.load_metrics(self.path), self.measure)

    def is_finished(self, budget: Budget) -> bool:
        """Whether it has spent the budget. A run that has spent more is refused: it would have an unfair lead."""
        folder.check_contents(self.path, identity_of(self.plan))
        if not (checks := folder.load_metrics(self.path)):
            return False
        seconds, steps, own = checks[-1]["seconds"], checks[-1]["steps"], checks[-1].get("budget")
        # A run ends with a whole round, and may pass its time by the length of a check.
        round_steps, slack_s = getattr(self.settings, "games", EPISODE_STEPS), 0.02 * seconds if own else 10
        if own != vars(budget) and budget.spent(seconds - slack_s, steps - round_steps) >= 1:
            raise DinobotError(
                f"{self.path} has trained for {steps:,} steps and {seconds / 60:.3g} minutes, which is beyond this "
                "budget, and longer runs cannot be compared with shorter ones. Raise the budget, or give another --out."
            )
        is_whole = all((self.path / name).exists() for name in folder.FILES) and is_final(checks, self.measure)
        return is_whole and budget.spent(seconds + 0.005, steps) >= 1  # the seconds are rounded

    def result(self) -> dict[str, Any]:
        """Its score is that of the model that it kept."""
        checks = self.checks()
        facts = {"score": best_score(checks).estimate, "steps": checks[-1]["steps"], "seconds": checks[-1]["seconds"]}
        return {"seed": self.seed, "settings": asdict(self.settings), **facts, "model": str(self.path / folder.MODEL)}


def lay_out(
    game: Game, preset: Any, fixed: Mapping[str, Any], choices: Mapping[str, Sequence[str]], seeds: range
) -> tuple[list[Trial], str]:
    """Every run, with its path within the sweep, and the name of their score. Bad settings are refused here."""
    if (count := len(seeds) * math.prod(map(len, choices.values()))) > MAX_RUNS:
        raise DinobotError(f"That is {count:,} runs, and a sweep takes {MAX_RUNS:,}. Give fewer seeds or values.")
    if seeds[-1] > LIMITS["seed"]["max"]:
        raise DinobotError(f"The last seed would be over {LIMITS['seed']['max']}. Give a lower --seed.")
    names, combinations, measures = sorted(choices), {}, set()
    for values in itertools.product(*(choices[name] for name in names)):
        settings = preset.changed({**fixed, **dict(zip(names, values, strict=True))})
        measures.add(game.begin(Plan(game, settings, threads=1))[1].measure)
        combinations[",".join(f"{name}={getattr(settings, name)}".lower() for name in names) or "preset"] = settings
    refuse_unused([*fixed, *names], preset, list(combinations.values()))
    if len(measures) > 1:
        raise DinobotError(f"These runs would have different scores ({'; '.join(sorted(measures))}). Sweep them apart.")
    (measure,) = measures
    trials = [
        Trial(game.name, label, settings, seed, Path(label, f"seed-{seed}"), measure)
        for seed in seeds
        for label, settings in combinations.items()
    ]
    return trials, measure


def train_all(trials: Sequence[Trial], budget: Budget, workers: Workers) -> Iterator[tuple[Trial, DinobotError | None]]:
    """Yield each run as it ends, with its error if it failed."""
    jobs = [
        partial(_train, trial, budget) if workers.share_disk else partial(_train_away, trial, budget, _read(trial.path))
        for trial in trials
    ]
    for index, result in workers.run(jobs):
        trial, failed = trials[index], isinstance(result, DinobotError)
        if result and not failed:
            with folder.claim(trial.path, identity_of(trial.plan)):
                if (checks := folder.load_metrics(trial.path)) and result[folder.MODEL] != _read(trial.path).get(
                    folder.MODEL
                ):
                    folder.keep_earlier_model(trial.path, checks[-1]["steps"])
                _write(trial.path, result)
        yield trial, result if failed else None


def _train(trial: Trial, budget: Budget) -> None:
    with open_run(trial.plan, trial.path) as run:
        deque(run.train(budget), maxlen=0)


def _train_away(trial: Trial, budget: Budget, files: dict[str, bytes]) -> dict[str, bytes]:
    """On a machine that cannot see the sweep's folder."""
    with tempfile.TemporaryDirectory() as name:
        _write(Path(name), files)
        _train(trial._replace(path=Path(name)), budget)
        return _read(Path(name))


def _read(path: Path) -> dict[str, bytes]:
    return {name: (path / name).read_bytes() for name in folder.FILES if (path / name).exists()}


def _write(path: Path, files: dict[str, bytes]) -> None:
    for name in folder.FILES:
        if name in files:
            write_whole(path / name, files[name])
