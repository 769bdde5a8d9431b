"""Putting a training run together from a game, settings and a folder."""

import dataclasses
import hashlib
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dinobot import __version__
from dinobot.experiment import folder
from dinobot.experiment.run import Budget, Run
from dinobot.games.game import Game, Plan
from dinobot.games.gridworld.rules import STEPS as EPISODE_STEPS
from dinobot.rl.settings import by_name
from dinobot.runtime.errors import DinobotError, DinobotWarning


def _first_settings(game: Game, preset: str | None, live: bool, out: Path | None, start: Any) -> Any:
    """The named preset. Without one, a run that is resumed keeps its own settings, whatever the defaults are now,
    and one that starts from a model gets the first preset with that model's observation.
    """
    if preset is not None:
        return game.preset(preset)
    stored = folder.stored_settings(out) if out else {}
    if stored.get("game") != game.name:  # another game's folder is refused when it is claimed
        stored = {}
    observation = stored.get("observation", start.task.observation if start else None)
    usual = game.preset("live") if live else game.preset_for(observation)
    try:
        return usual.changed({name: stored[name] for name in vars(usual) if name in stored})
    except DinobotError as error:
        raise DinobotError(f"{Path(out or '', folder.SETTINGS)} was edited. {error}") from None


def choose_settings(
    game: Game, preset: str | None, given: Mapping[str, Any], out: Path | None, live: bool = False, start: Any = None
) -> tuple[Any, Any]:
    """Return a run's settings, and its starting model adapted to them. Nothing that is `given` is overridden."""
    base, given = _first_settings(game, preset, live, out, start), by_name(given.items())
    if start:
        if type(base) is not type(game.preset_for(start.task.observation)):
            raise DinobotError("That preset is for another kind of learner than the model. Leave out --preset.")
        start = game.adapt(
            start, base.changed(start.built_with | {"observation": base.observation} | given).observation
        )
        fixed = start.built_with
        if fixed.get("loss") != getattr(base, "loss", None):  # a margin is in the units of the loss's outputs
            fixed = fixed | {"margin": start.margin}
        taken = [
            f"{name}={value}" for name, value in fixed.items() if getattr(base, name) != value and name not in given
        ]
        if preset and taken:
            message = f"The model brings its own {', '.join(taken)}, in place of the preset's."
            warnings.warn(message, DinobotWarning, stacklevel=2)
        base = base.changed(fixed)
    settings = base.changed(given)
    for name, value in start.built_with.items() if start else ():
        if getattr(settings, name) != value:
            raise DinobotError(
                f"The model has {name}={value}, which training cannot change. Leave out {name}, or --model."
            )
    refuse_unused(given, base, [settings])
    return settings, start


def refuse_unused(given: Iterable[str], base: Any, combinations: Sequence[Any]) -> None:
    """Refuse a setting that would have no effect in any of the combinations. Switching one off is no mistake."""
    for name in given:
        is_changed = any(getattr(each, name) not in (getattr(base, name), 0) for each in combinations)
        if is_changed and all(name in each.unused() for each in combinations):
            raise DinobotError(f"The setting {name} has no effect {combinations[0].unused()[name]}. Leave it out.")


def budget_for(game: Game, minutes: float | None, steps: int | None, episodes: int | None = None) -> Budget:
    steps = min(filter(None, (steps, episodes and episodes * EPISODE_STEPS)), default=None)
    return Budget(minutes, steps) if minutes or steps else game.budget


def identity_of(plan: Plan) -> dict[str, Any]:
    """All that must be the same for a run to be resumed."""
    start = hashlib.sha256(plan.start.to_bytes()).hexdigest()[:16] if plan.start else None
    facts = {"game": plan.game.name, "seed": plan.seed, "live": bool(plan.live), "start": start}
    return facts | dataclasses.asdict(plan.settings)


@contextmanager
def open_run(plan: Plan, out: Path | None) -> Iterator[Run]:
    """The run in `out`, new or resumed. Without `out`, it gets a new folder under `runs`."""
    trainer, evaluator = plan.game.begin(plan)
    identity = identity_of(plan)
    path = out or folder.new_folder(Path("runs"), plan.game.name)
    with folder.claim(path, identity):
        yield Run(
            path, trainer, evaluator, {"dinobot": __version__, "settings": identity}, plan.game.load_model, plan.start
        )
