"""Carrying out a plan: opening its run, showing its progress, and saying how it ended."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from dinobot import __version__
from dinobot.experiment import folder
from dinobot.experiment.budget import Budget
from dinobot.experiment.checks import score_of
from dinobot.experiment.plan import Plan
from dinobot.experiment.run import Run
from dinobot.experiment.tensorboard import Dashboard
from dinobot.runtime.console import Status, clock, command, say
from dinobot.runtime.results import Result
from dinobot.runtime.threads import torch_threads


class TrainResult(Result):
    """The path of a run's best model, and how long the run has trained in all its sittings."""

    model: str
    steps: int
    seconds: float
    _notes: list[str]

    def lines(self) -> list[str]:
        return [f"Trained for {self.steps:,} steps in {clock(self.seconds)}. {self._notes[0]}", *self._notes[1:]]


@contextmanager
def open_run(plan: Plan, out: Path | None) -> Iterator[Run]:
    """Yield the run in `out`, new or resumed. Without `out`, it gets a new folder under `runs`."""
    with torch_threads(max(plan.threads // 2, 1)):  # the actor and the learner each have half of the cores
        trainer, evaluator = plan.game.make_trainer(plan)
        path, origin = out or folder.new_folder(Path("runs"), plan.game.name), {"dinobot": __version__}
        with folder.claim(path, identity := plan.identity()):
            yield Run(path, trainer, evaluator, origin | {"settings": identity}, plan.game.load_model, plan.start)


def train_run(run: Run, budget: Budget, tensorboard: bool, next_command: list[str]) -> TrainResult:
    """Spend the budget, with a line of progress. The result suggests `next_command` for the model."""
    history = run.history
    say(f"Resuming {run.path} at {history.steps:,} steps." if history.steps else f"Training in {run.path}.")
    progress = partial(_progress, run, budget, history.steps, history.seconds)
    try:
        with Status() as status, ExitStack() as stack:
            if tensorboard:
                dashboard = stack.enter_context(closing(Dashboard(run.path / "tensorboard", history)))
            for _ in stack.enter_context(closing(run.train(budget))):
                status.show(progress)
                if tensorboard:
                    dashboard.update()
    except KeyboardInterrupt:
        say(f"Stopped at {history.steps:,} steps. To go on, repeat the command with {command('--out', run.path)}")
        raise
    model, kept_steps = run.path / folder.MODEL, [check["steps"] for check in history.checks if check["kept"]][-1]
    notes = [f"The {'last' if run.evaluator.keep_last else 'best'} model is {model}."]
    if kept_steps < history.steps:
        which = f"the one from {kept_steps:,} steps" if kept_steps else "the starting model"
        notes.append(f"It is {which}: no later one beat it.")
    if run.earlier:
        notes.append(f"The model from before this sitting is kept as {run.earlier}.")
    notes.append(f"Try it with: {command('dinobot', *next_command, '--model', run.path)}")
    return TrainResult(str(model), history.steps, round(history.seconds, 2), notes)


def _progress(run: Run, budget: Budget, first_steps: int, first_seconds: float) -> str:
    """Return the line of progress. Speed and time left are judged by this sitting alone."""
    history = run.history
    seconds, spent = max(history.seconds - first_seconds, 1e-3), budget.spent(history.seconds, history.steps)
    left = clock(seconds * (1 - spent) / max(spent - budget.spent(first_seconds, first_steps), 1e-9))
    score, speed = score_of(history.checks[-1]) if history.checks else "?", (history.steps - first_steps) / seconds
    return f"{history.steps:,} steps, {speed:,.0f} a second, {score} {run.evaluator.measure}, {left} left"
