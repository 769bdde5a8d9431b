"""Stable-Baselines3's DQN, lent our simulator, our network and every setting of ours that it has a place for."""

import time
from collections.abc import Callable

import numpy as np
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnv

from dinobot.games.dino.game import DINO
from dinobot.games.dino.networks import Strip
from dinobot.games.dino.sim.env import CRASH_REWARD, SimulatedDino
from dinobot.games.dino.sim.keys import ACTION_NAMES
from dinobot.games.dino.sim.practice import PRACTICE_STEPS
from dinobot.games.dino.sim.simulator import Simulator
from dinobot.games.dino.sim.timing import PRACTICE
from dinobot.rl.model import Model
from dinobot.rl.settings import Settings


class Dinos(VecEnv):
    """Its interface restarts a finished game within the same step."""

    def __init__(self, count: int, seed: int) -> None:
        self._rng, one = np.random.default_rng(seed), SimulatedDino()
        super().__init__(count, one.observation_space, one.action_space)

    def reset(self) -> np.ndarray:
        self._games = Simulator(self.num_envs, PRACTICE, self._rng)
        return self._games.observations

    def step_async(self, actions: np.ndarray) -> None:
        self._games.step(actions)

    def step_wait(self) -> tuple:
        games, crashed = self._games, self._games.crashed
        over, infos = crashed | (games.clocks["steps"] >= PRACTICE_STEPS), [{}] * self.num_envs
        for row in np.flatnonzero(over):
            infos[row] = {
                "terminal_observation": games.observations[row].copy(),
                "TimeLimit.truncated": not crashed[row],
            }
        fresh = Simulator(over.sum(), PRACTICE, self._rng)
        for name in ("games", "obstacles", "clocks", "observations"):
            getattr(games, name)[over] = getattr(fresh, name)
        return games.observations, CRASH_REWARD * crashed, over, infos

    def get_attr(self, *_: object) -> list:
        return [None] * self.num_envs

    close = set_attr = env_method = env_is_wrapped = get_attr  # its DQN needs none of these


class Body(BaseFeaturesExtractor):
    def __init__(self, space, width: int) -> None:
        strip = Strip(space.shape, width, len(ACTION_NAMES))
        super().__init__(space, strip.features)
        self.strip = strip

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return self.strip(observations.to(torch.uint8))  # as bytes, they get the sparse convolution too


def train(settings: Settings, seed: int, minutes: float, look: Callable[[float, int, Model], None]) -> None:
    """After each round, `look` gets the seconds, the steps and the model."""
    explore = float(np.geomspace(settings.explore_least, settings.explore_most, settings.games).mean())
    began_at = time.monotonic()
    agent = DQN(
        "CnnPolicy",
        Dinos(settings.games, seed),
        learning_rate=lambda _: settings.learning_rate * max(1 - (time.monotonic() - began_at) / 60 / minutes, 0),
        buffer_size=settings.buffer,
        learning_starts=settings.warmup,
        batch_size=settings.batch,
        gamma=settings.discount,
        n_steps=settings.n_step,
        train_freq=1,
        gradient_steps=settings.updates,
        tau=settings.target_rate,
        target_update_interval=settings.games,
        exploration_initial_eps=explore,
        exploration_final_eps=explore,
        policy_kwargs={
            "features_extractor_class": Body,
            "features_extractor_kwargs": {"width": settings.width},
            "net_arch": [],
            "normalize_images": False,
            "optimizer_class": torch.optim.AdamW,
            "optimizer_kwargs": {"betas": (0.9, 0.99), "weight_decay": settings.weight_decay, "fused": True},
        },
        seed=seed,
        device="cpu",
    )
    model = Model.untrained(DINO.task(settings.observation), settings.changed({"loss": "huber", "margin": 0}), seed)
    model.network.body, model.network.head = agent.q_net.features_extractor.strip, agent.q_net.q_net[0]

    def goes_on(*_: object) -> bool:
        nonlocal began_at
        if agent.num_timesteps == settings.games:  # as for us, the clock starts after the first round
            began_at = time.monotonic()
        seconds = time.monotonic() - began_at
        look(seconds, agent.num_timesteps, model)
        return seconds < 60 * minutes

    agent.learn(10**12, callback=goes_on, log_interval=None)
