"""Training every combination of settings with several seeds, and never the same run twice."""

import itertools
import math
import tempfile
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from dinobot.experiment import folder
from dinobot.experiment.budget import Budget
from dinobot.experiment.checks import Check, best_score, is_final, under_measure
from dinobot.experiment.comparison import SweepResult, compare
from dinobot.experiment.plan import Plan, Trainable, refuse_unused
from dinobot.experiment.training import open_run
from dinobot.experiment.workers import Workers
from dinobot.runtime.console import Status, counted, say
from dinobot.runtime.errors import DinobotError
from dinobot.runtime.files import write_whole
from dinobot.runtime.options import MAX_SEED

MAX_RUNS = 10_000


class Trial(NamedTuple):
    """One run of a sweep."""

    plan: Plan
    label: str  # its combination of settings
    path: Path
    measure: str  # the name of its score
    scale: str  # and the axis that suits it

    def checks(self) -> list[Check]:
        """Return those of its checks that can be compared with the other runs'."""
        return under_measure(folder.load_metrics(self.path), self.measure)

    def is_finished(self, budget: Budget) -> bool:
        """Whether it has spent the budget. A run that has spent more is refused: it would have an unfair lead."""
        folder.check_contents(self.path, self.plan.identity())
        if not (checks := folder.load_metrics(self.path)):
            return False
        seconds, steps, own = checks[-1]["seconds"], checks[-1]["steps"], checks[-1].get("budget")
        # A run ends with a whole round, and may pass its time by the length of a check.
        round_steps, slack_s = self.plan.settings.round_steps, 0.02 * seconds if own else 10
        if own != vars(budget) and budget.spent(seconds - slack_s, steps - round_steps) >= 1:
            raise DinobotError(
                f"{self.path} has trained for {steps:,} steps and {seconds / 60:.3g} minutes, which is beyond this "
                "budget, and longer runs cannot be compared with shorter ones. Raise the budget, or give another --out."
            )
        is_whole = all((self.path / name).exists() for name in folder.FILES) and is_final(checks, self.measure)
        return is_whole and budget.spent(seconds + 0.005, steps) >= 1  # the seconds are rounded

    def result(self) -> dict[str, Any]:
        """Return its entry in the sweep's `runs`. Its score is that of the model that it kept."""
        checks = self.checks()
        facts = {"score": best_score(checks).estimate, "steps": checks[-1]["steps"], "seconds": checks[-1]["seconds"]}
        return {
            "seed": self.plan.seed,
            "settings": asdict(self.plan.settings),
            **facts,
            "model": str(self.path / folder.MODEL),
        }


def lay_out(
    game: Trainable,
    presets: Mapping[str, Any],
    fixed: Mapping[str, Any],
    choices: Mapping[str, Sequence[Any]],
    seeds: range,
) -> list[Trial]:
    """Return every run, with its path within the sweep. Bad settings and parts are refused here."""
    if (count := len(seeds) * len(presets) * math.prod(map(len, choices.values()))) > MAX_RUNS:
        raise DinobotError(f"That is {count:,} runs, and a sweep takes {MAX_RUNS:,}. Give fewer seeds or values.")
    if seeds[-1] > MAX_SEED:
        raise DinobotError(f"The last seed would be over {MAX_SEED}. Give a lower --seed.")
    names, combinations, measures = sorted(choices), dict[str, Any](), set()
    for preset_name, preset in presets.items():
        changed = [
            preset.changed({**fixed, **dict(zip(names, values, strict=True))})
            for values in itertools.product(*(choices[name] for name in names))
        ]
        refuse_unused([*fixed, *names], preset, changed)
        for settings in changed:
            words = [f"preset={preset_name}"] * (len(presets) > 1) + [
                f"{name}={getattr(settings, name)}" for name in names
            ]
            if combinations.setdefault(label := ",".join(words).lower() or "preset", settings) != settings:
                raise DinobotError(f"Two of your functions would share the folder {label}. Rename one.")
            _, evaluator = game.make_trainer(Plan(game, settings, threads=1))
            measures.add(evaluator.measure)
    if len(measures) > 1:
        raise DinobotError(f"These runs would have different scores ({'; '.join(sorted(measures))}). Sweep them apart.")
    plans = {label: Plan(game, settings, threads=1) for label, settings in combinations.items()}
    for plan in {plan.task: plan for plan in plans.values()}.values():
        plan.rehearse()
    return [
        Trial(replace(plan, seed=seed), label, Path(label, f"seed-{seed}"), evaluator.measure, evaluator.scale)
        for seed in seeds
        for label, plan in plans.items()
    ]


def run_sweep(trials: list[Trial], budget: Budget, workers: Workers, out: Path | None) -> SweepResult:
    """Train the runs that are not finished, and compare all. If some fail, the error carries the others' result."""
    game, failures = trials[0].plan.game.name, dict[Path, DinobotError]()
    out = out or folder.new_folder(Path("runs"), f"sweep-{game}")
    with folder.claim(out, {"game": game, "sweep": True}), Status() as status:
        trials = [trial._replace(path=out / trial.path) for trial in trials]
        due = [trial for trial in trials if not trial.is_finished(budget)]
        say(f"Sweeping in {out}: {counted(len(trials), 'run')}, of which {len(trials) - len(due):,} are finished.")
        status.show(lambda: f"0 of {counted(len(due), 'run')} done")
        for number, (trial, error) in enumerate(train_all(due, budget, workers), 1):
            status.show(partial("{} of {} done".format, number, counted(len(due), "run")))
            say(f"{number} of {len(due)}: {trial.label}, seed {trial.plan.seed}: {'failed' if error else 'done'}.")
            failures |= {trial.path: error} if error else {}
        done = [trial for trial in trials if trial.path not in failures and trial.is_finished(budget)]
        result = compare(done, "steps" if budget.steps else "seconds", out)
    for path, error in failures.items():
        raise DinobotError(f"{counted(len(failures), 'run')} failed, first {path}. {error}", result if done else None)
    return result


def train_all(trials: Sequence[Trial], budget: Budget, workers: Workers) -> Iterator[tuple[Trial, DinobotError | None]]:
    """Yield each run as it ends, with its error if it failed."""
    jobs = [
        partial(_train, trial, budget) if workers.share_disk else partial(_train_away, trial, budget, _read(trial.path))
        for trial in trials
    ]
    for index, result in workers.run(jobs):
        trial, failed = trials[index], isinstance(result, DinobotError)
        if result and not failed:
            with folder.claim(trial.path, trial.plan.identity()):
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
    """Train on a machine that cannot see the sweep's folder. The run's files travel there and back as bytes."""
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
