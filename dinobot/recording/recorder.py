"""Keeping a game's steps. The work is done off the control loop, and never stops the game."""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

from dinobot.recording.file import PART_STEPS, STEPS_PER_SECOND, Writer
from dinobot.recording.step import Step
from dinobot.runtime.files import data_folder
from dinobot.runtime.interrupts import uninterrupted

MAX_WAITING = 8  # parts that a slow disk may fall behind
CRASH_SECONDS, CRASH_FOLDER_BYTES = 10, 50_000_000


class Recorder:
    """Records every step. In real time it gives up rather than wait for the disk; otherwise it waits."""

    def __init__(
        self, path: Path, facts: dict[str, Any], model: bytes, real_time: bool, notify: Callable[[str], None]
    ) -> None:
        self.path, self._real_time, self._notify = path, real_time, notify
        self.failure = ""  # why it stopped early
        self._writer, self._pool = Writer(path, facts, model), ThreadPoolExecutor(1)
        self._steps: list[Step] = []
        self._waiting: deque[Future] = deque(maxlen=MAX_WAITING)

    def add(self, step: Step) -> None:
        if self.failure:
            return
        self._steps.append(step)
        if len(self._steps) == PART_STEPS:
            if len(self._waiting) == MAX_WAITING and not self._waiting[0].done():
                if self._real_time:
                    return self._fail("the computer cannot keep up")
                self._waiting[0].result()
            self._hand_over()

    @property
    def saved_steps(self) -> int:
        return self._writer.steps

    def close(self) -> None:
        with uninterrupted():  # a second Ctrl-C must not cost the steps that are still waiting
            self._hand_over()
            self._pool.shutdown()
            self._writer.close(finished=not self.failure)

    def _hand_over(self) -> None:
        """Give the steps that have gathered to the writing thread."""
        with uninterrupted():
            if self._steps:
                self._waiting.append(self._pool.submit(self._write, self._steps))
            self._steps = []

    def _write(self, steps: list[Step]) -> None:
        try:
            if not self.failure:
                self._writer.add(steps)
        except Exception as error:  # nobody else would see it
            self._fail(getattr(error, "strerror", None) or str(error) or type(error).__name__)

    def _fail(self, cause: str) -> None:
        self.failure = cause
        kept = f"the first {self.saved_steps / STEPS_PER_SECOND:g} s" if self.saved_steps else "nothing"
        self._notify(f"Recording stopped: {cause}. It has saved {kept}, and play goes on.")


class CrashKeeper:
    """Records the last seconds before each crash, in a folder whose oldest recordings make room for new ones."""

    def __init__(self, facts: dict[str, Any], model: bytes, notify: Callable[[str], None]) -> None:
        self._facts, self._model, self._notify = facts, model, notify
        self._steps: deque[Step] = deque(maxlen=CRASH_SECONDS * STEPS_PER_SECOND + 1)
        self._pool = ThreadPoolExecutor(1)

    def add(self, step: Step) -> None:
        if self._steps and self._steps[-1].game != step.game:
            self._steps.clear()
        self._steps.append(step)
        if step.crashed:
            self._pool.submit(self._keep, list(self._steps))

    def close(self) -> None:
        with uninterrupted():
            self._pool.shutdown()

    def _keep(self, steps: list[Step]) -> None:
        """Write one crash's recording, and remove the oldest ones beyond the folder's limit."""
        folder = data_folder() / "crashes"
        path = folder / f"crash-{time.strftime('%Y%m%d-%H%M%S')}-at-{steps[-1].score}.dino"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with closing(Writer(path, self._facts, self._model)) as writer:
                for start in range(0, len(steps), PART_STEPS):
                    writer.add(steps[start : start + PART_STEPS])
            total = 0
            for kept in sorted(folder.glob("crash-*-at-*.dino"), reverse=True):
                if (total := total + kept.stat().st_size) > CRASH_FOLDER_BYTES and kept != path:
                    kept.unlink()
        except OSError as error:
            self._notify(f"The crash could not be kept in {folder}: {error.strerror or error}. Play goes on.")
        else:
            self._notify(f"Its last {CRASH_SECONDS} seconds are kept for `dinobot replay` in {path}")
