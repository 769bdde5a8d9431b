"""An entry in the table of games, and a plan to train on one."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from dinobot.experiment.folder import FILES, MODEL
from dinobot.experiment.run import Budget, Evaluator, Trainer
from dinobot.recording.file import Recording, is_recording
from dinobot.rl.model import Model, read_model
from dinobot.rl.task import Task
from dinobot.runtime.errors import DinobotError, one_of

# A wheel carries the models inside the package; a checkout keeps them beside it.
PACKAGE = Path(__file__).parent.parent
SHIPPED = PACKAGE / "models" if (PACKAGE / "models").is_dir() else PACKAGE.parent / "models"
A_MINUTE = Budget(minutes=1)


@dataclass(frozen=True)
class Game:
    tasks: tuple[Task, ...]  # one for each observation
    presets: dict[str, Any]  # settings, of whatever class its trainers take
    begin: Callable[["Plan"], tuple[Trainer, Evaluator]]
    load: Callable[[bytes, str, Sequence[Task]], Any] = Model.from_bytes
    adapt: Callable[[Any, str], Any] = lambda model, _: model  # to another observation, if a model can go on with it
    budget: Budget = A_MINUTE  # of a run that is given none

    @property
    def name(self) -> str:
        return self.tasks[0].game

    def task(self, observation: str) -> Task:
        tasks = {task.observation: task for task in self.tasks}
        return tasks[one_of(f"{self.name} observation to train on called", observation, tasks)]

    def model_path(self, given: Path | None) -> Path:
        """The file that `--model` means: itself, a run folder's best, or the shipped one."""
        if given is None:
            return SHIPPED / f"{self.name}.safetensors"
        return given / MODEL if given.is_dir() else given

    def load_model(self, given: Path | None = None, tasks: Sequence[Task] = ()) -> Any:
        """A `Model`, or a `QTable` where the game has one. It must be for one of `tasks`, if any are given."""
        path = self.model_path(given)
        content = Recording(path).model if path.is_file() and is_recording(path) else read_model(path)
        return self.load(content, str(path), tasks or self.tasks)

    def model_files(self, given: Path | None) -> list[Path]:
        """The files that no result may replace when `--model` is this: the model, and the rest of its run."""
        return [self.model_path(given), *(given / name for name in FILES if given and given.is_dir())]

    def preset(self, name: str) -> Any:
        return self.presets[one_of(f"{self.name} preset", name, self.presets)]

    def preset_for(self, observation: str | None) -> Any:
        """The first with this observation, or else the default."""
        return next((each for each in self.presets.values() if each.observation == observation), self.preset("default"))


@dataclass(frozen=True)
class Plan:
    game: Game
    settings: Any  # one of the game's presets, changed or not
    seed: int = 0
    start: Any = None  # a model to go on from, instead of a new one
    live: Callable[..., Any] | None = None  # makes the real Dino game from a `preprocessor`, to learn on it
    device: str = "cpu"
    threads: int = 2

    def first_model(self) -> Model:
        """The network that a DQN starts from."""
        task, buffer = self.game.task(self.settings.observation), self.settings.buffer
        if (needed := buffer * math.prod(task.shape[1:])) > 0.8 * psutil.virtual_memory().total:
            raise DinobotError(f"A buffer of {buffer:,} needs {needed / 1e9:.0f} GB of memory. Set a smaller buffer.")
        if self.start:
            return dataclasses.replace(self.start, margin=self.settings.margin)
        return Model.untrained(task, self.settings, self.seed)
