"""Planning a run: its game, its settings and the model that it starts from."""

import dataclasses
import hashlib
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import psutil

from dinobot.experiment import folder
from dinobot.experiment.migrations import upgrade_model
from dinobot.experiment.run import Evaluator, Trainer
from dinobot.rl.model import Model
from dinobot.rl.settings import PARTS, by_name
from dinobot.rl.task import DEFAULT, Task
from dinobot.runtime.errors import DinobotError, warn

# Long enough for a random player's game of Dino to end, and for a few updates.
REHEARSAL = {
    "games": 4,
    "updates": 1,
    "update_every": 1,
    "batch": 8,
    "n_step": 1,
    "warmup": 480,
    "buffer": 500,
    "learning_rate": 1e-7,
}


class Trainable(Protocol):
    """The part of a `Game` that training needs."""

    name: str
    presets: dict[str, Any]
    is_foreign: bool

    def preset(self, name: str) -> Any: ...
    def task(self, observation: str, network: str = ..., reward: str = ...) -> Task: ...
    def load_model(self, path: Path | None = None) -> Any: ...
    def make_trainer(self, plan: Plan) -> tuple[Trainer, Evaluator]: ...


@dataclass(frozen=True)
class Plan:
    """All that a game needs to make a trainer."""

    game: Trainable
    settings: Any  # one of the game's presets, changed or not
    seed: int = 0
    start: Any = None  # a model to go on from, instead of a new one
    live: Callable[..., Any] | None = None  # makes the real game, to learn on that instead of a simulator
    device: str = "cpu"
    threads: int = 2
    recordings: Sequence[Any] = ()  # to learn from: alone, or before the real game. Each has a `path`

    @property
    def task(self) -> Task:
        """The task that the settings name."""
        return self.game.task(*(getattr(self.settings, kind, DEFAULT) for kind in PARTS))

    def first_model(self) -> Model:
        """Return the network that a DQN starts from, after checking that its replay buffer fits in memory."""
        task, buffer = self.task, self.settings.buffer
        needed = buffer * math.prod(task.frame_shape) * np.dtype(task.dtype).itemsize
        if needed > 0.8 * psutil.virtual_memory().total:
            raise DinobotError(f"A buffer of {buffer:,} needs {needed / 1e9:.0f} GB of memory. Set a smaller buffer.")
        if self.start:
            return dataclasses.replace(self.start, task=task, margin=self.settings.margin)
        return Model.untrained(task, self.settings, self.seed)

    def rehearse(self) -> None:
        """Try out the user's own code on a few games, so that a mistake in it shows before a run is begun."""
        if self.task.own or self.game.is_foreign:
            small = dataclasses.replace(self.settings, **REHEARSAL)
            trainer, _ = self.game.make_trainer(
                dataclasses.replace(self, settings=small, live=None, threads=1, recordings=())
            )
            with closing(trainer):
                trainer.start()
                while trainer.steps < small.buffer:
                    trainer.advance(0)

    def identity(self) -> dict[str, Any]:
        """Return all that must be the same for a run to be resumed. This is what its settings.json holds."""
        start = hashlib.sha256(self.start.to_bytes()).hexdigest()[:16] if self.start else None
        facts = {"game": self.game.name, "seed": self.seed, "live": bool(self.live), "start": start}
        facts["recordings"] = " ".join(_digest(each.path) for each in self.recordings) or None
        texts = {kind + folder.TEXT: part.digest for kind, part in self.task.own.items() if part and part.digest}
        return facts | dataclasses.asdict(self.settings) | texts


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _preset_for(game: Trainable, observation: str | None, network: str | None = None) -> Any:
    """Return the first preset that names this network, or else the first with this observation, or else the default."""
    presets = game.presets.values()
    fitting = [each for each in presets if getattr(each, "network", DEFAULT) == network != DEFAULT]
    fitting += [each for each in presets if each.observation == observation]
    return fitting[0] if fitting else game.preset("default")


def _first_settings(game: Trainable, preset: str | None, usual_preset: str | None, out: Path | None, start: Any) -> Any:
    """Return the settings that the user's changes apply to.

    They are the named preset. Without one, a resumed run keeps its own settings, whatever the defaults are now.
    A new one gets the `usual_preset` for its options, or else the preset that suits its starting model.
    """
    if preset is not None:
        return game.preset(preset)
    stored = folder.stored_settings(out) if out else {}
    if stored.get("game") != game.name:  # another game's folder is refused when it is claimed
        stored = {}
    observation = stored.get("observation", start.task.observation if start else None)
    usual = game.preset(usual_preset) if usual_preset else _preset_for(game, observation, start and start.task.network)
    try:
        return usual.changed({name: stored[name] for name in vars(usual) if name in stored})
    except DinobotError as error:
        raise DinobotError(f"{Path(out or '', folder.SETTINGS)} was edited. {error}") from None


def choose_settings(
    game: Trainable,
    preset: str | None,
    given: Mapping[str, Any],
    out: Path | None,
    usual_preset: str | None = None,
    start: Any = None,
) -> tuple[Any, Any]:
    """Return a run's settings, and its starting model adapted to them. Nothing that is `given` is overridden."""
    base, given = _first_settings(game, preset, usual_preset, out, start), by_name(given.items())
    if start:
        if type(base) is not type(_preset_for(game, start.task.observation)):
            raise DinobotError("That preset is for another kind of learner than the model. Leave out --preset.")
        _refuse_other_reward(start, base, given)
        if given.get("network") == start.task.network:
            del given["network"]
        wanted = base.changed(start.built_with | {"observation": base.observation} | given)
        start = upgrade_model(start, wanted.observation, game.task)
        fixed = _fixed_by(start, base)
        if fixed.get("loss") != getattr(base, "loss", None):  # a margin is in the units of the loss's outputs
            fixed = fixed | {"margin": start.margin}
        taken = [
            f"{name}={value}" for name, value in fixed.items() if getattr(base, name) != value and name not in given
        ]
        if preset and taken:
            warn(f"The model brings its own {', '.join(taken)}, in place of the preset's.")
        base = base.changed(fixed)
    settings = base.changed(given)
    for name, value in _fixed_by(start, base).items() if start else ():
        if getattr(settings, name) != value:
            raise DinobotError(
                f"The model has {name}={value}, which training cannot change. Leave out {name}, or --model."
            )
    refuse_unused(given, base, [settings])
    return settings, start


def _fixed_by(start: Any, base: Any) -> dict[str, Any]:
    """Return the settings that a model brings. A migrated run may name the network that the model calls `default`."""
    is_named = getattr(base, "network", None) == start.task.network
    return start.built_with | ({"network": base.network} if is_named else {})


def _refuse_other_reward(start: Any, base: Any, given: Mapping[str, Any]) -> None:
    """Refuse a user's reward for a model that has not learned with it. Its outputs mean something else."""
    if (name := given.get("reward")) and name not in (*getattr(base, "REWARDS", [name]), start.task.reward):
        raise DinobotError(f"The model has learned another reward than {name}. Leave out reward, or --model.")


def refuse_unused(given: Iterable[str], base: Any, combinations: Sequence[Any]) -> None:
    """Refuse a setting that would have no effect in any of the combinations. Switching one off is no mistake."""
    for name in given:
        is_changed = any(getattr(each, name) not in (getattr(base, name), 0) for each in combinations)
        if is_changed and all(name in each.unused() for each in combinations):
            raise DinobotError(f"The setting {name} has no effect {combinations[0].unused()[name]}. Leave it out.")
