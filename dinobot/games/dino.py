"""The entry of Dino."""

from collections.abc import Generator
from functools import partial

import numpy as np

from dinobot.dino.env import SimulatedDinos
from dinobot.dino.evaluate import Tally, play_out
from dinobot.dino.keys import ACTION_NAMES
from dinobot.dino.lens import GREY, INK, LENSES
from dinobot.dino.simulator import Simulator
from dinobot.dino.timing import PRACTICE
from dinobot.errors import DinobotError
from dinobot.games.game import Game, Plan
from dinobot.learn.actor import Played, act
from dinobot.learn.apart import act_apart
from dinobot.learn.model import Model
from dinobot.learn.run import Judge, Trainer
from dinobot.learn.settings import Settings
from dinobot.learn.task import Task
from dinobot.learn.trainer import DQNTrainer, find_device
from dinobot.rates import Rate, per_event

PRACTICE_STEPS = 400
CHECK_GAMES = {INK.name: 256, GREY.name: 32}  # full pictures and the Atari network are slow


def practise(model: Model, settings: Settings, seed: int) -> Generator[Played, None, None]:
    lens = LENSES[model.task.observation]
    return act(SimulatedDinos(settings.games, PRACTICE, PRACTICE_STEPS, lens), model, settings, seed)


def _check(seed: int, model: Model) -> Rate:
    tally, lens = Tally(), LENSES[model.task.observation]
    simulator = Simulator(CHECK_GAMES[lens.name], PRACTICE, np.random.default_rng([seed, *b"check"]), lens)
    for _ in play_out(model.act, simulator, tally, PRACTICE_STEPS):
        pass
    return per_event(tally.points, tally.crashes)


def _recent_games(trainer: DQNTrainer, _: Model) -> Rate:
    scores = list(trainer.scores)[-20:]
    return per_event(sum(scores), len(scores))


def _begin(plan: Plan) -> tuple[Trainer, Judge]:
    settings = plan.settings
    if plan.live and settings.games != 1:
        raise DinobotError("Chrome plays one game at a time. With --live, set games=1.")
    model, device = plan.first_model(), find_device(plan.device)
    if plan.live:
        actor = partial(act_apart, partial(plan.live, lens=LENSES[settings.observation]))
        trainer = DQNTrainer(model, actor, settings, plan.seed, device, threads=1)
        return trainer, Judge("points per crash, last 20 games", partial(_recent_games, trainer), settings.check_steps)
    trainer = DQNTrainer(model, practise, settings, plan.seed, device, plan.threads)
    return trainer, Judge("points per crash in practice", partial(_check, plan.seed), settings.check_steps)


DINO = Game(
    tasks=tuple(
        Task("dino", lens.name, lens.shape, len(ACTION_NAMES), value_range=(-1.0, 0.0), network=network)
        for lens, network in ((INK, "strip"), (GREY, "atari"))
    ),
    presets={
        "default": Settings(),
        # The real game gives 20 steps a second, so each is replayed many times.
        "live": Settings(
            games=1,
            batch=64,
            buffer=200_000,
            warmup=200,
            correction=0.4,
            n_step=5,
            learning_rate=0.001,
            target_rate=0.05,
            explore_most=0.02,
            margin=0.2,
            check_steps=1200,
        ),
        # The textbook DQN: a batch of 32 every four steps, drawn uniformly, with one-step targets.
        "classic": Settings(
            observation=GREY.name,
            games=16,
            updates=4,
            batch=32,
            buffer=100_000,
            warmup=1000,
            priority=0,
            discount=0.99,
            n_step=1,
            loss="huber",
            learning_rate=0.00025,
            weight_decay=0,
            target_rate=0.005,
            average_rate=1,
            explore_least=0.1,
            explore_most=0.1,
            margin=0,
            check_steps=40_000,
        ),
    },
    begin=_begin,
)
