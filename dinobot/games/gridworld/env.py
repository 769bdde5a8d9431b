"""The gridworld behind Gymnasium's vector interface, for the DQN."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from dinobot.games.gridworld.rules import ACTIONS, Event
from dinobot.games.gridworld.world import Grid

Info = dict[str, Any]


class GridworldVectorEnv(VectorEnv):
    """Episodes in step with one another. They restart at the step after their last, whose action is ignored.

    `event_counts` counts each kind of event, before the bow and after. Info: `score`, the hearts so far.
    """

    def __init__(self, grid: Grid, num_envs: int, event_counts: np.ndarray) -> None:
        self.grid, self.num_envs, self.event_counts = grid, num_envs, event_counts
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.single_observation_space = gym.spaces.Box(0, 1, grid.observe("planes", np.array([0])).shape[1:], np.uint8)
        self.single_action_space = gym.spaces.Discrete(len(ACTIONS))
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[np.ndarray, Info]:
        super().reset(seed=seed)
        self._states, self._hearts, self._steps = np.zeros(self.num_envs, int), np.zeros(self.num_envs, int), 0
        return self.grid.observe("planes", self._states), {"score": self._hearts}

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, Info]:
        world, never = self.grid.world, np.zeros(self.num_envs, bool)
        if self._steps == world.length:
            observations, info = self.reset()
            return observations, np.zeros(self.num_envs), never, never, info
        self._steps += 1
        events, self._states = world.step(self._states, actions, self._steps, self.np_random)
        self._hearts = self._hearts + (events == Event.HEART)
        self.event_counts[int(self._steps > world.strike)] += np.bincount(events, minlength=len(Event))
        observations, truncated = self.grid.observe("planes", self._states), never | (self._steps == world.length)
        return observations, world.rewards[events], never, truncated, {"score": self._hearts}
