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
from dinobot.learn.run import Run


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
    fitting = (settings for settings in game.presets.values() if settings.observation == observation)
    usual = game.preset("live") if live else next(fitting, game.preset("default"))
    return usual.changed({name: stored[name] for name in vars(usual) if name in stored})


@contextmanager
def open_run(plan: Plan, out: Path | None) -> Iterator[Run]:
    """The run in `out`, new or resumed. Without `out`, it gets a new folder under `runs`."""
    if start := plan.start:
        if type(plan.settings) is not type(first_settings(plan.game, None, False, None, start)):
            raise DinobotError("That preset is for another kind of learner than the model. Leave out --preset.")
        plan = dataclasses.replace(plan, settings=plan.settings.changed(start.built_with))
    trainer, judge = plan.game.begin(plan)
    identity = {
        "game": plan.game.name,
        "seed": plan.seed,
        "live": bool(plan.live),
        "start": hashlib.sha256(start.to_bytes()).hexdigest()[:16] if start else None,
        **dataclasses.asdict(plan.settings),
    }
    path = out or folder.new_folder(Path("runs"), plan.game.name)
    with folder.claim(path, identity):
        yield Run(path, trainer, judge, {"dinobot": __version__, "settings": identity})
