"""The protocol that every game follows."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from dinobot.experiment.budget import Budget
from dinobot.rl.task import Task
from dinobot.runtime.console import say
from dinobot.runtime.errors import one_of
from dinobot.runtime.files import check_output
from dinobot.runtime.results import Result

if TYPE_CHECKING:
    from dinobot.experiment.plan import Plan
    from dinobot.experiment.run import Evaluator, Trainer

# A wheel carries the models inside the package; a checkout keeps them beside it.
PACKAGE = Path(__file__).parent.parent
SHIPPED = PACKAGE / "models" if (PACKAGE / "models").is_dir() else PACKAGE.parent / "models"


class TrainingOptions(NamedTuple):
    """What a game's own options for `train` or `sweep` come to."""

    steps: int | None = None  # a further limit on the budget
    live: Callable[..., Any] | None = None  # see `Plan.live`


class Game(Protocol):
    """All that the rest of dinobot knows of a game.

    A game gives `name`, `presets`, `tasks`, `make_trainer` and `evaluate`, and inherits the rest. It may also have the
    methods `play`, `maps`, `analyse`, `replay`, `doctor` and `board_env`, which `dinobot.api` calls. Any keyword
    parameter with an `Option` becomes an option of the command, for this game alone.

    The module with a game's class is imported for every command, so it should import slow libraries inside its methods.
    """

    name: str
    presets: dict[str, Any]  # named settings, of whatever class its trainers take. One is called "default"
    budget: Budget = Budget(minutes=1)  # of a run that is given none

    @property
    def tasks(self) -> Sequence[Task]:
        """One task for each observation that a model can have."""

    def make_trainer(self, plan: "Plan") -> "tuple[Trainer, Evaluator]":
        """Return the trainer for a run, and the evaluator that checks its models."""

    def evaluate(self, player: Any, seed: int, threads: int) -> Result:
        """Measure a player."""

    def train_options(self) -> TrainingOptions:
        """Take the game's own options for `train`."""
        return TrainingOptions()

    def sweep_options(self) -> TrainingOptions:
        """Take the game's own options for `sweep`."""
        return TrainingOptions()

    def model_from_bytes(self, content: bytes, name: str) -> Any:
        """Return the model in a file's content. `name` is for the error message."""
        from dinobot.rl.model import Model

        return Model.from_bytes(content, name, self.tasks)

    def task(self, observation: str) -> Task:
        """Return the task with this observation."""
        tasks = {task.observation: task for task in self.tasks}
        return tasks[one_of(f"{self.name} observation to train on called", observation, tasks)]

    def preset(self, name: str) -> Any:
        """Return the settings of this preset."""
        return self.presets[one_of(f"{self.name} preset", name, self.presets)]

    def model_path(self, given: Path | None) -> Path:
        """Return the file that `--model` means: itself, a run folder's best model, or the shipped one."""
        from dinobot.experiment.folder import MODEL

        return (given / MODEL if given.is_dir() else given) if given else SHIPPED / f"{self.name}.safetensors"

    def load_model(self, path: Path | None = None) -> Any:
        """Return the model in a file, a run folder or a recording, or else the shipped one."""
        from dinobot.recording.file import Recording, is_recording
        from dinobot.rl.model import read_model

        file = self.model_path(path)
        content = Recording(file).model if file.is_file() and is_recording(file) else read_model(file)
        model = self.model_from_bytes(content, str(file))
        model.file = file
        return model


def announce(player: Any) -> None:
    """Say which model is used. Call it once the options are known to be good, so that a mistake gets only one line."""
    if file := getattr(player, "file", None):
        say(f"Using the shipped model, {file.name}." if file.parent == SHIPPED else f"Using the model {file}.")


def model_name(player: Any) -> str:
    """Return a name for a player that gives away no folder: that of its file, or of its run."""
    file = getattr(player, "file", None)
    return "a model from Python" if file is None else (file.resolve().parent if file.stem == "model" else file).name


def check_result_file(path: Path, force: bool, player: Any, *inputs: Path | None) -> None:
    """Refuse a result file that may not be written. Not even `force` replaces an input, or the run of the model."""
    from dinobot.experiment.folder import FILES, MODEL

    file = getattr(player, "file", None)
    run = [file.with_name(name) for name in FILES] if file and file.name == MODEL else []
    check_output(path, force, [file, *run, *inputs])
