"""Putting a training run together from a game, settings and a folder."""

import dataclasses
import hashlib
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import gymnasium as gym
import psutil

from dinobot import __version__
from dinobot.dino.lens import LENSES
from dinobot.errors import DinobotError
from dinobot.games import Game
from dinobot.learn import folder
from dinobot.learn.apart import act_apart
from dinobot.learn.model import Model
from dinobot.learn.run import Judge, Run
from dinobot.learn.settings import Settings
from dinobot.learn.task import Task
from dinobot.learn.trainer import DQNTrainer, find_device
from dinobot.rates import Rate, per_event


@dataclass(frozen=True)
class Plan:
    game: Game
    settings: Settings
    seed: int = 0
    start: Model | None = None  # go on from these weights instead of random ones
    live: Callable[..., gym.Env] | None = None  # makes the real game from a `lens`, to learn on it
    device: str = "cpu"
    threads: int = 2


def first_settings(game: Game, preset: str | None, live: bool, out: Path | None) -> Settings:
    """The named preset. Without one, a run that is resumed keeps its own settings, whatever the defaults are now."""
    if preset:
        return game.preset(preset)
    stored = folder.stored_settings(out) if out else {}
    usual = game.preset("live" if live else "default")
    return usual.changed({name: stored[name] for name in vars(usual) if name in stored})


@contextmanager
def open_run(plan: Plan, out: Path | None) -> Iterator[Run]:
    """The run in `out`, new or resumed. Without `out`, it gets a new folder under `runs`."""
    game, settings = plan.game, plan.settings
    if start := plan.start:
        own = {"observation": start.task.observation, "width": start.width, "dueling": start.network.dueling}
        settings = settings.changed(own | {"loss": start.loss})
    task = game.task(settings.observation)
    if plan.live and settings.games != 1:
        raise DinobotError("Chrome plays one game at a time. With --live, set games=1.")
    _check_memory(task, settings)
    model = dataclasses.replace(start, margin=settings.margin) if start else Model.untrained(task, settings, plan.seed)
    device = find_device(plan.device)
    if plan.live:
        actor = partial(act_apart, partial(plan.live, lens=LENSES[task.observation]))
        trainer = DQNTrainer(model, actor, settings, plan.seed, device, threads=1)
        judge = Judge("points per crash, last 20 games", partial(_recent_games, trainer), settings.check_steps)
    else:
        trainer = DQNTrainer(model, game.actor, settings, plan.seed, device, plan.threads)
        judge = Judge(game.measure, lambda model: game.check(model, plan.seed), settings.check_steps)

    identity = {
        "game": game.name,
        "seed": plan.seed,
        "live": bool(plan.live),
        "start": hashlib.sha256(start.to_bytes()).hexdigest()[:16] if start else None,
        **dataclasses.asdict(settings),
    }
    path = out or folder.new_folder(Path("runs"), game.name)
    with folder.claim(path, identity):
        yield Run(path, trainer, judge, {"dinobot": __version__, "settings": identity})


def _recent_games(trainer: DQNTrainer, _: Model) -> Rate:
    scores = list(trainer.scores)[-20:]
    return per_event(sum(scores), len(scores))


def _check_memory(task: Task, settings: Settings) -> None:
    frame_bytes = math.prod(task.shape[1:])
    if (needed := settings.buffer * frame_bytes) > 0.8 * psutil.virtual_memory().total:
        raise DinobotError(
            f"A buffer of {settings.buffer:,} needs {needed / 1e9:.0f} GB of memory. Set a smaller buffer."
        )
