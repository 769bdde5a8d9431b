"""Putting a training run together from a game, settings and a folder."""

import dataclasses
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dinobot import __version__
from dinobot.errors import DinobotError
from dinobot.games.game import Game, Plan
from dinobot.learn import folder
from dinobot.learn.run import Budget, Run
from dinobot.turn.rules import STEPS as EPISODE_STEPS


def first_settings(game: Game, preset: str | None, live: bool, out: Path | None, start: Any = None) -> Any:
    """The named preset. Without one, a run that is resumed keeps its own settings, whatever the defaults are now,
    and one that starts from a model gets the first preset with that model's observation.
    """
    if preset:
        return game.preset(preset)
    stored = folder.stored_settings(out) if out else {}
    if stored.get("game") != game.name:  # another game's folder is refused when it is claimed
        stored = {}
    observation = stored.get("observation", start.task.observation if start else None)
    usual = game.preset("live") if live else game.preset_for(observation)
    return usual.changed({name: stored[name] for name in vars(usual) if name in stored})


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
    if start := plan.start:
        if type(plan.settings) is not type(plan.game.preset_for(start.task.observation)):
            raise DinobotError("That preset is for another kind of learner than the model. Leave out --preset.")
        start = plan.game.adapt(start, plan.settings.observation)
        plan = dataclasses.replace(plan, start=start, settings=plan.settings.changed(start.built_with))
    trainer, judge = plan.game.begin(plan)
    identity = identity_of(plan)
    path = out or folder.new_folder(Path("runs"), plan.game.name)
    with folder.claim(path, identity):
        yield Run(path, trainer, judge, {"dinobot": __version__, "settings": identity})
