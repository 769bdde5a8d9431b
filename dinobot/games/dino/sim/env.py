"""The Dino game behind Gymnasium's interface."""

import math

import gymnasium as gym
import numpy as np

from dinobot.games.dino.sim import scenery
from dinobot.games.dino.sim.keys import ACTION_NAMES, DUCK, JUMP, NOTHING, STEP_MS
from dinobot.games.dino.sim.preprocessing import INK, Preprocessor
from dinobot.games.dino.sim.simulator import Simulator
from dinobot.games.dino.sim.timing import Conditions
from dinobot.rl.vector import BatchedEnv, Info, VectorStep

Outcome = tuple[np.ndarray, float, bool, bool, Info]
CRASH_REWARD = -1.0


def _space(preprocessor: Preprocessor) -> gym.spaces.Box:
    """Return the space of a preprocessor's observations."""
    if preprocessor.dtype == "uint8":
        return gym.spaces.Box(0, 255, preprocessor.shape, np.uint8)
    bound = math.inf if preprocessor.from_ink else 1
    return gym.spaces.Box(-bound, bound, preprocessor.shape, np.float32)


class DinoGame(gym.Env):
    """One game of Dino, simulated or real.

    Actions: the key to hold for the next 50 ms: 0 nothing, 1 jump, 2 duck.
    Observation: the preprocessor's last four frames, by default of 16 x 89; see `dinobot.games.dino.sim.preprocessing`.
    Reward: -1 for a crash, which ends the game; otherwise 0.
    Info: `score`, `time_s` since the game began, and the 600 x 150 grey `picture` where there is one.

    `step` is `press` and then `advance`. Other work belongs between the two, where it delays no key.
    """

    def __init__(self, preprocessor: Preprocessor) -> None:
        self.preprocessor = preprocessor
        self.observation_space = _space(preprocessor)
        self.action_space = gym.spaces.Discrete(len(ACTION_NAMES))
        self.setup: Info = {}  # what it is played on
        self.stop_at_s = math.inf  # a game that waits for its user gives up at this time of `clock_s`

    def open(self) -> None:
        """Get ready to play and fill in `setup`. `reset` does it too."""

    def clock_s(self) -> float:
        """Return the time that limits count: the wall clock's for the real game, and game time for the simulator."""
        raise NotImplementedError

    def press(self, action: int) -> float:
        """Hold the action's key, and return the milliseconds since the picture was taken."""
        raise NotImplementedError

    def advance(self) -> Outcome:
        """Go on to the next picture."""
        raise NotImplementedError

    def step(self, action: int) -> Outcome:
        if action not in (NOTHING, JUMP, DUCK):
            raise ValueError(f"The action must be 0, 1 or 2, not {action}.")
        self.press(int(np.asarray(action).item()))
        return self.advance()


class SimulatedDino(DinoGame):
    """The simulator's batch of one. It has no time limit, and draws pictures only if asked to."""

    def __init__(
        self, conditions: Conditions | None = None, pictures: bool = False, preprocessor: Preprocessor = INK
    ) -> None:
        super().__init__(preprocessor)
        self._conditions, self._pictures = conditions or Conditions(), pictures
        self._action, self._steps = np.array([NOTHING]), 0
        self.setup = {"browser": "the simulator", "rate_hz": round(self._conditions.rates_hz[0])}

    def clock_s(self) -> float:
        return self._steps * STEP_MS / 1000

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[np.ndarray, Info]:
        super().reset(seed=seed)
        self.simulator = Simulator(1, self._conditions, self.np_random, self.preprocessor)
        return self.simulator.observations[0], self._info()

    def press(self, action: int) -> float:
        self._action[0] = action
        return 0.0

    def advance(self) -> Outcome:
        self.simulator.step(self._action)
        self._steps += 1
        crashed = bool(self.simulator.crashed[0])
        return self.simulator.observations[0], CRASH_REWARD if crashed else 0.0, crashed, False, self._info()

    def _info(self) -> Info:
        steps = int(self.simulator.clocks["steps"][0])
        info: Info = {"score": int(self.simulator.scores[0]), "time_s": steps * STEP_MS / 1000}
        return info | {"picture": scenery.draw(self.simulator)[0]} if self._pictures else info


class SimulatedDinos(BatchedEnv):
    """Many simulated games, each truncated after `max_steps`."""

    def __init__(self, count: int, conditions: Conditions, max_steps: float, preprocessor: Preprocessor = INK) -> None:
        super().__init__(count, _space(preprocessor), len(ACTION_NAMES))
        self._conditions, self._max_steps, self._preprocessor = conditions, max_steps, preprocessor

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[np.ndarray, Info]:
        super().reset(seed=seed)
        self.simulator = Simulator(self.num_envs, self._conditions, self.np_random, self._preprocessor)
        self._over, self._last_steps = np.zeros(self.num_envs, bool), np.full(self.num_envs, self._max_steps)
        return self.simulator.observations, {"score": self.simulator.scores}

    def step(self, actions: np.ndarray) -> VectorStep:
        given, actions = actions, np.asarray(actions, np.int64)
        is_valid = actions.shape == (self.num_envs,) and (actions is given or (actions == given).all())
        if not is_valid or actions.min() < 0 or actions.max() >= len(ACTION_NAMES):
            raise ValueError(f"Give {self.num_envs} actions, each 0, 1 or 2.")
        self._advance(actions)
        simulator = self.simulator
        crashed = simulator.crashed
        truncated = simulator.clocks["steps"] >= self._last_steps
        self._over = crashed | truncated
        rewards = np.where(crashed, CRASH_REWARD, 0.0)
        return simulator.observations, rewards, crashed, truncated, {"score": simulator.scores}

    def _advance(self, actions: np.ndarray) -> None:
        """Step the games, and restart those that are over."""
        self.simulator.step(actions, restart=self._over)
