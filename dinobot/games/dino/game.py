"""The entry of Dino."""

from collections.abc import Generator, Iterator
from functools import partial

import numpy as np

from dinobot.experiment.rates import Rate, per_event
from dinobot.experiment.run import Evaluator, Trainer
from dinobot.games.dino.live_trainer import LiveTrainer
from dinobot.games.dino.sim.env import SimulatedDinos
from dinobot.games.dino.sim.keys import ACTION_NAMES
from dinobot.games.dino.sim.preprocessing import GREY, INK, PREPROCESSORS
from dinobot.games.dino.sim.scoring import Totals, play_out
from dinobot.games.dino.sim.simulator import Simulator
from dinobot.games.dino.sim.timing import PRACTICE
from dinobot.games.game import Game, Plan
from dinobot.rl.actor import Experience, act
from dinobot.rl.actor_process import act_in_process
from dinobot.rl.model import Model
from dinobot.rl.settings import Settings
from dinobot.rl.task import Task
from dinobot.rl.trainer import DQNTrainer, find_device
from dinobot.runtime.errors import DinobotError

PRACTICE_STEPS = 400
CHECK_GAMES = {INK.name: 256, GREY.name: 32}  # full pictures and the Atari network are slow
CHECK_BATCHES, ENOUGH_CRASHES = 16, 200  # a final check may play so many batches of games, or until so many crashes


def practise(model: Model, settings: Settings, seed: int) -> Generator[Experience, None, None]:
    preprocessor = PREPROCESSORS[model.task.observation]
    return act(SimulatedDinos(settings.games, PRACTICE, PRACTICE_STEPS, preprocessor), model, settings, seed)


def practice_scores(model: Model) -> Iterator[Rate]:
    """Yield the points per crash in more and more practice games. Every model of every run gets the same ones."""
    totals, preprocessor, rng = Totals(), PREPROCESSORS[model.task.observation], np.random.default_rng([*b"check"])
    for _ in range(CHECK_BATCHES):
        for _ in play_out(
            model.act, Simulator(CHECK_GAMES[preprocessor.name], PRACTICE, rng, preprocessor), totals, PRACTICE_STEPS
        ):
            pass
        yield per_event(totals.points, totals.crashes)
        if totals.crashes >= ENOUGH_CRASHES:
            return


def _begin(plan: Plan) -> tuple[Trainer, Evaluator]:
    settings = plan.settings
    if plan.live and settings.games != 1:
        raise DinobotError("Chrome plays one game at a time. With --live, set games=1.")
    model, device = plan.first_model(), find_device(plan.device)
    if plan.live:
        actor = partial(act_in_process, partial(plan.live, preprocessor=PREPROCESSORS[settings.observation]))
        live = LiveTrainer(model, actor, settings, plan.seed, device, plan.start)
        evaluator = Evaluator("points per crash, last 20 games", live.recent_scores, settings.check_steps, live=True)
        return live, evaluator._replace(notes=live.after_check, first_steps=settings.check_steps if plan.start else 0)
    trainer = DQNTrainer(model, practise, settings, plan.seed, device, plan.threads)
    return trainer, Evaluator("points per crash in practice", practice_scores, settings.check_steps)


DINO = Game(
    tasks=tuple(
        Task("dino", preprocessor.name, preprocessor.shape, len(ACTION_NAMES), value_range=(-1.0, 0.0), network=network)
        for preprocessor, network in ((INK, "strip"), (GREY, "atari"))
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
