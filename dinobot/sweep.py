"""Training every combination of settings with several seeds, and never the same run twice."""

import itertools
import json
import math
import tempfile
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from dinobot.errors import DinobotError
from dinobot.files import write_whole
from dinobot.games import find_game
from dinobot.games.game import Game, Plan
from dinobot.learn import folder
from dinobot.learn.run import Budget
from dinobot.training import identity_of, open_run
from dinobot.workers import Workers

MOST_RUNS = 10_000
# In the order of writing: a folder with a model must have a checkpoint.
FILES = (folder.SETTINGS, folder.METRICS, folder.CURVE, folder.CHECKPOINT, folder.MODEL)


class Trial(NamedTuple):
    """One run of a sweep."""

    game: str
    label: str  # its combination
    settings: Any
    seed: int
    path: Path

    @property
    def plan(self) -> Plan:
        return Plan(find_game(self.game), self.settings, self.seed, threads=1)

    def checks(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in (self.path / folder.METRICS).read_text().splitlines()]

    def is_finished(self, budget: Budget) -> bool:
        folder.check_contents(self.path, identity_of(self.plan))
        if not all((self.path / name).exists() for name in FILES) or not (checks := self.checks()):
            return False
        return budget.spent(checks[-1]["seconds"] + 0.005, checks[-1]["steps"]) >= 1  # the seconds are rounded

    def result(self) -> dict[str, Any]:
        """Its score is that of the model that it kept; where the check saw no failure, the lower bound."""
        checks = self.checks()
        kept = next(check for check in reversed(checks) if check["kept"])
        facts = {"score": score_of(kept), "steps": checks[-1]["steps"], "seconds": checks[-1]["seconds"]}
        return {"seed": self.seed, "settings": asdict(self.settings), **facts, "model": str(self.path / folder.MODEL)}


def score_of(check: dict[str, Any]) -> float:
    return check["score_low"] if check["score"] is None else check["score"]


def lay_out(game: Game, base: Any, choices: Mapping[str, Sequence[str]], seeds: range) -> tuple[list[Trial], str]:
    """Every run, with its path within the sweep, and the name of their score. Bad settings are refused here."""
    if (count := len(seeds) * math.prod(map(len, choices.values()))) > MOST_RUNS:
        raise DinobotError(f"That is {count:,} runs, and a sweep takes {MOST_RUNS:,}. Give fewer seeds or values.")
    names, combinations = sorted(choices), {}
    for values in itertools.product(*(choices[name] for name in names)):
        settings = base.changed(dict(zip(names, values, strict=True)))
        _, judge = game.begin(Plan(game, settings, threads=1))
        combinations[",".join(f"{name}={getattr(settings, name)}".lower() for name in names) or "preset"] = settings
    trials = [
        Trial(game.name, label, settings, seed, Path(label, f"seed-{seed}"))
        for seed in seeds
        for label, settings in combinations.items()
    ]
    return trials, judge.measure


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
    return {name: (path / name).read_bytes() for name in FILES if (path / name).exists()}


def _write(path: Path, files: dict[str, bytes]) -> None:
    for name in FILES:
        if name in files:
            write_whole(path / name, files[name])
