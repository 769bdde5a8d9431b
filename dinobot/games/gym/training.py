"""Training on a Gymnasium environment: the actor and the check."""

from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial

import numpy as np
from gymnasium.envs.registration import EnvSpec

from dinobot.experiment.plan import Plan
from dinobot.experiment.rates import Rate, mean_of
from dinobot.experiment.run import Evaluator, Trainer
from dinobot.games.gym.envs import GymGames
from dinobot.games.gym.episodes import as_policy, game_seeds, play_games
from dinobot.rl.actor import Experience, act
from dinobot.rl.model import Model
from dinobot.rl.settings import Settings
from dinobot.rl.trainer import DQNTrainer

CHECK_GAMES, CHECK_BATCHES = 12, 8  # a final check may play so many batches


def _act(spec: EnvSpec, model: Model, settings: Settings, seed: int) -> Generator[Experience]:
    with closing(GymGames(spec, model.task, settings.games)) as games:
        yield from act(games, model, settings, seed)


def mean_returns(spec: EnvSpec, model: Model) -> Iterator[Rate]:
    """Yield the mean return of more and more greedy games. Every model of every run gets the same ones."""
    returns = list[float]()
    for batch in range(CHECK_BATCHES):
        games = play_games(spec, as_policy(model, model.task), game_seeds(CHECK_GAMES, batch, *b"check"))
        returns += [game.total for game in games if game.is_over]
        yield mean_of(np.array(returns))


def make_trainer(spec: EnvSpec, plan: Plan) -> tuple[Trainer, Evaluator]:
    """Return the trainer and the evaluator."""
    trainer = DQNTrainer(plan.first_model(), partial(_act, spec), plan.settings, plan.seed, plan.device, plan.threads)
    return trainer, Evaluator("mean return", partial(mean_returns, spec), plan.settings.check_steps)
