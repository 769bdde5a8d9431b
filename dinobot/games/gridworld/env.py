"""The gridworld behind Gymnasium's vector interface, for the DQN."""

import gymnasium as gym
import numpy as np

from dinobot.games.gridworld.rules import ACTIONS, COLUMNS, ROWS, Event
from dinobot.games.gridworld.world import PLANES, Grid
from dinobot.rl.vector import BatchedEnv, Info, VectorStep


class GridworldVectorEnv(BatchedEnv):
    """Episodes in step with one another. Info: `score`, the hearts so far.

    `event_counts` counts each kind of event, before the bow and after.
    """

    def __init__(self, grid: Grid, num_envs: int, event_counts: np.ndarray) -> None:
        super().__init__(num_envs, gym.spaces.Box(0, 1, (1, len(PLANES), ROWS, COLUMNS), np.uint8), len(ACTIONS))
        self.grid, self.event_counts = grid, event_counts

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[np.ndarray, Info]:
        super().reset(seed=seed)
        self._states, self._hearts, self._steps = np.zeros(self.num_envs, int), np.zeros(self.num_envs, int), 0
        return self.grid.observe("planes", self._states), {"score": self._hearts}

    def step(self, actions: np.ndarray) -> VectorStep:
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
