"""The base of our vector environments, which step all their games in one compiled or NumPy call."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import batch_space

Info = dict[str, Any]
VectorStep = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, Info]  # as Gymnasium's `step` returns it


class BatchedEnv(gym.vector.VectorEnv):
    """Many games, of which a finished one restarts at the next step. That step's action is ignored.

    That way the last observation of a game is delivered like any other, as bootstrapping after a time limit needs.
    """

    def __init__(self, num_envs: int, observation_space: gym.Space, actions: int) -> None:
        self.num_envs, self.metadata = num_envs, {"autoreset_mode": gym.vector.AutoresetMode.NEXT_STEP}
        self.single_observation_space, self.single_action_space = observation_space, gym.spaces.Discrete(actions)
        self.observation_space = batch_space(observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
