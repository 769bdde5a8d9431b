"""`dinobot/Dino-v0`"""

from collections.abc import Callable
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import batch_space

from dinobot.dino.env import Info, Outcome, SimulatedDino, SimulatedDinos
from dinobot.dino.keys import STEP_MS
from dinobot.dino.lens import INK
from dinobot.dino.rules import HEIGHT, WIDTH
from dinobot.dino.scenery import Scenery
from dinobot.dino.simulator import Simulator
from dinobot.dino.state import STATE_SIZE, states
from dinobot.dino.timing import PRACTICE, Conditions
from dinobot.errors import one_of

METADATA: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": round(1000 / STEP_MS)}
SPACES: dict[str, Callable[[], gym.Space]] = {
    "pixels": lambda: gym.spaces.Box(0, 255, INK.shape, np.uint8),
    "pictures": lambda: gym.spaces.Box(0, 255, (HEIGHT, WIDTH, 1), np.uint8),
    "state": lambda: gym.spaces.Box(-1, 1, (STATE_SIZE,), np.float32),
}


def in_colour(picture: np.ndarray) -> np.ndarray:
    return np.repeat(picture[..., None], 3, axis=-1)


class Camera:
    """Takes one kind of observation from a simulator's games, and renders them."""

    def __init__(self, observation: str, render_mode: str | None, count: int) -> None:
        one_of("observation", observation, SPACES)
        one_of("render_mode", render_mode, [None, *METADATA["render_modes"]])
        self.space, self._observation = SPACES[observation](), observation
        self._sceneries = [Scenery() for _ in range(count)]

    def observe(self, simulator: Simulator) -> np.ndarray:
        if self._observation == "pixels":
            return simulator.observations
        return states(simulator) if self._observation == "state" else self.pictures(simulator)[..., None]

    def pictures(self, simulator: Simulator) -> np.ndarray:
        return np.array([scenery.draw(simulator, index) for index, scenery in enumerate(self._sceneries)])


class DinoEnv(SimulatedDino):
    """The simulated game, with the delays and uneven frames of live play.

    Actions: the key to hold for the next 50 ms: 0 nothing, 1 jump, 2 duck.
    Observation: `pixels`, the last four frames of 16 x 89; `pictures`, the grey field; or `state`, 17 numbers.
    Reward: -1 for a crash, which ends the game; otherwise 0.
    Start: as the real game does. With `practice`, at a random speed and under rougher timing.
    Time limit: `gymnasium.make` cuts a game off after 12,000 steps, which is ten minutes.
    Info: `score` and `time_s`.
    """

    metadata: ClassVar = METADATA  # type: ignore[misc]

    def __init__(self, observation: str = "pixels", practice: bool = False, render_mode: str | None = None) -> None:
        super().__init__(PRACTICE if practice else Conditions())
        self._camera, self.render_mode = Camera(observation, render_mode, 1), render_mode
        self.observation_space = self._camera.space

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[np.ndarray, Info]:
        _, info = super().reset(seed=seed)
        return self._camera.observe(self.simulator)[0], info

    def advance(self) -> Outcome:
        _, reward, crashed, cut_off, info = super().advance()
        return self._camera.observe(self.simulator)[0], reward, crashed, cut_off, info

    def render(self) -> Any:
        return in_colour(self._camera.pictures(self.simulator)[0]) if self.render_mode else None


class DinoVectorEnv(SimulatedDinos):
    """Many games of `DinoEnv` in one call. A finished game restarts at the next step, whose action is ignored."""

    def __init__(
        self,
        num_envs: int,
        max_episode_steps: int,
        observation: str = "pixels",
        practice: bool = False,
        render_mode: str | None = None,
    ) -> None:
        super().__init__(num_envs, PRACTICE if practice else Conditions(), max_episode_steps)
        self._camera, self.render_mode = Camera(observation, render_mode, num_envs), render_mode
        self.metadata = self.metadata | METADATA
        self.single_observation_space = self._camera.space
        self.observation_space = batch_space(self._camera.space, num_envs)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[np.ndarray, Info]:
        _, info = super().reset(seed=seed)
        return self._camera.observe(self.simulator), self._marked(info)

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, Info]:
        _, rewards, crashed, timed_out, info = super().step(actions)
        return self._camera.observe(self.simulator), rewards, crashed, timed_out, self._marked(info)

    def render(self) -> Any:
        return tuple(in_colour(self._camera.pictures(self.simulator))) if self.render_mode else None

    def _marked(self, info: Info) -> Info:
        """Gymnasium's wrappers expect a mask of the games that each key holds for."""
        return info | {"_score": np.ones(self.num_envs, bool)}
