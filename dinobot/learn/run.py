"""The training loop: spend a budget, check the model now and then, and never lose more than 20 seconds."""

import math
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from dinobot.files import write_whole
from dinobot.learn import folder
from dinobot.learn.curve import draw_curve
from dinobot.learn.model import Model
from dinobot.learn.table import Table
from dinobot.learn.tensorfile import Arrays
from dinobot.rates import Rate

SAVE_S = 20.0
SAVE_CHECK_S = 2.0  # checks that come faster than this are saved together


class Trainer(Protocol):
    steps: int

    def start(self) -> None: ...
    def advance(self, progress: float) -> None: ...
    def close(self) -> None: ...
    def model(self) -> Model | Table: ...
    def metrics(self) -> dict[str, Any]: ...
    def get_state(self) -> Arrays: ...
    def set_state(self, state: Arrays) -> None: ...


class Judge(NamedTuple):
    measure: str  # the name of the score; higher is better
    score: Callable[[Any], Rate]  # of a model
    every_steps: int  # the longest gap between checks; the early ones come sooner
    draw: Callable[[Path, list[dict[str, Any]], str], None] = draw_curve  # from the checks and the measure
    notes: Callable[[Any], dict[str, Any]] = lambda _: {}  # more metrics of a model, taken before its score
    keep_last: bool = False  # in place of the best


@dataclass(frozen=True)
class Budget:
    """The whole run's total, however many sittings it takes. The first limit that is reached ends it."""

    minutes: float | None = None
    steps: int | None = None

    def spent(self, seconds: float, steps: int) -> float:
        return max(seconds / 60 / (self.minutes or math.inf), steps / (self.steps or math.inf))


@dataclass
class History:
    steps: int = 0
    seconds: float = 0.0
    checks: list[dict[str, Any]] = field(default_factory=list)


class Run:
    def __init__(self, path: Path, trainer: Trainer, judge: Judge, origin: dict[str, Any]) -> None:
        self.path, self.trainer, self.judge, self._origin = path, trainer, judge, origin
        self.history = History()
        self._best = b""  # a new best model that is not in the folder yet
        if checkpoint := folder.load_checkpoint(path):
            trainer.set_state(checkpoint[0])
            self.history = History(*(checkpoint[1][name] for name in ("steps", "seconds", "checks")))

    def train(self, budget: Budget) -> Generator[History, None, None]:
        """Yield the history after every round."""
        trainer, history = self.trainer, self.history
        try:
            if budget.spent(history.seconds, history.steps) < 1:
                trainer.start()
                history.steps = trainer.steps
            began_at = time.monotonic() - history.seconds
            drawn_s, saved_s = history.seconds, -math.inf
            while (spent := budget.spent(history.seconds, history.steps)) < 1:
                trainer.advance(spent)
                history.steps, history.seconds = trainer.steps, time.monotonic() - began_at
                if history.steps >= self._next_check():
                    self._check()
                if history.seconds - drawn_s > SAVE_S:
                    drawn_s = saved_s = history.seconds
                    self._save()
                    self._draw()
                elif self._best and history.seconds - saved_s > SAVE_CHECK_S:
                    saved_s = history.seconds
                    self._save()
                yield history
        finally:
            trainer.close()
            # Ctrl-C and a closed browser keep what was learned. A diverged network must not replace it.
            if history.steps and all(np.isfinite(array).all() for array in trainer.get_state().values()):
                if history.steps > self._checked_steps() or not self._has_best():
                    self._save()  # first, so that a kill during the check leaves it to be done again
                    self._check()
                self._save()
                self._draw()

    def summary(self) -> dict[str, Any]:
        model = str(self.path / folder.MODEL)
        return {"model": model, "steps": self.history.steps, "seconds": round(self.history.seconds, 2)}

    def _checked_steps(self) -> int:
        return self.history.checks[-1]["steps"] if self.history.checks else 0

    def _next_check(self) -> int:
        last, most = self._checked_steps(), self.judge.every_steps
        return last + min(max(last, most // 16), most)

    def _has_best(self) -> bool:
        return bool(self._best) or (self.path / folder.MODEL).exists()

    def _check(self) -> None:
        history, model = self.history, self.trainer.model()
        best = max((check["score_low"] for check in history.checks), default=-math.inf)
        notes, score = self.judge.notes(model), self.judge.score(model)
        # More training is usually better, so the newer model loses only if it is clearly worse.
        # A check that saw no play at all says nothing for it.
        reach = score.high if score.high is not None else math.inf if score.low else 0.0
        kept = self.judge.keep_last or reach >= best or not self._has_best()
        progress = {"steps": history.steps, "seconds": round(history.seconds, 2)}
        scores = {"score": score.value, "score_low": score.low, "score_high": score.high, "kept": kept}
        history.checks.append(progress | scores | self.trainer.metrics() | notes)
        if kept:
            model.origin = self._origin | progress
            self._best = model.to_bytes()

    def _save(self) -> None:
        # The checkpoint's history tells of the best model, so it follows it. But a model alone cannot be resumed.
        if self._best and (self.path / folder.CHECKPOINT).exists():
            self._save_best()
        folder.save_checkpoint(self.path, self.trainer.get_state(), vars(self.history))
        folder.save_metrics(self.path, self.history.checks)
        self._save_best()

    def _save_best(self) -> None:
        if self._best:
            write_whole(self.path / folder.MODEL, self._best)
            self._best = b""

    def _draw(self) -> None:
        if self.history.checks:
            self.judge.draw(self.path / folder.CURVE, self.history.checks, self.judge.measure)
