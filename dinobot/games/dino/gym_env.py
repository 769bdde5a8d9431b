"""`dinobot/Dino-v0`"""

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode

from dinobot.games.dino.presets import OBSERVATION_ALIASES
from dinobot.games.dino.sim import scenery
from dinobot.games.dino.sim.env import SimulatedDino, SimulatedDinos
from dinobot.games.dino.sim.keys import STEP_MS
from dinobot.games.dino.sim.preprocessing import PREPROCESSORS, Preprocessor, in_channels
from dinobot.games.dino.sim.timing import PRACTICE, Conditions
from dinobot.rl.vector import Info, VectorStep
from dinobot.runtime.errors import one_of

METADATA: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": round(1000 / STEP_MS)}


def named_preprocessor(observation: str, render_mode: str | None) -> Preprocessor:
    """Return the preprocessor for an environment's options, after checking them."""
    name = one_of("observation", observation, [*OBSERVATION_ALIASES, *PREPROCESSORS])
    one_of("render_mode", render_mode, [None, *METADATA["render_modes"]])
    return PREPROCESSORS[OBSERVATION_ALIASES.get(name, name)]


class DinoEnv(SimulatedDino):
    """The simulated game, with the delays and uneven frames of live play.

    Actions: the key to hold for the next 50 ms: 0 nothing, 1 jump, 2 duck.
    Observation: `pixels` or `ink-16x89`, the last four frames of 16 x 89; `grey-84x84`, the last four of 84 x 84;
    `pictures`, the grey field; `rgb`, the same in three channels; or `state`, 17 numbers.
    Reward: -1 for a crash, which ends the game; otherwise 0.
    Start: as the real game does. With `practice`, at a random speed and under rougher timing.
    Time limit: `gymnasium.make` cuts a game off after 12,000 steps, which is ten minutes.
    Info: `score` and `time_s`.
    """

    metadata: ClassVar = METADATA  # type: ignore[misc]

    def __init__(self, observation: str = "pixels", practice: bool = False, render_mode: str | None = None) -> None:
        preprocessor, self.render_mode = named_preprocessor(observation, render_mode), render_mode
        super().__init__(PRACTICE if practice else Conditions(), preprocessor=preprocessor)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[np.ndarray, Info]:
        if seed is None and hasattr(self, "simulator"):
            self.simulator.step(self._action, restart=np.array([True]))  # as a game of the vector form goes on
        else:
            super().reset(seed=seed)
        return self.simulator.observations[0], self._info()

    def render(self) -> Any:
        return in_channels(scenery.draw(self.simulator))[0] if self.render_mode else None


class DinoVectorEnv(SimulatedDinos):
    """Many games of `DinoEnv` in one call. It gives what Gymnasium's `SyncVectorEnv` would give over single games."""

    def __init__(
        self,
        num_envs: int,
        max_episode_steps: int | None = None,
        observation: str = "pixels",
        practice: bool = False,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    ) -> None:
        if max_episode_steps not in (None, -1) and (max_episode_steps or 0) < 1:
            raise ValueError(f"max_episode_steps cannot be {max_episode_steps}. Give 1 or more, or -1 for no limit.")
        limit = math.inf if max_episode_steps is None or max_episode_steps == -1 else max_episode_steps
        preprocessor, self.render_mode = named_preprocessor(observation, render_mode), render_mode
        super().__init__(num_envs, PRACTICE if practice else Conditions(), limit, preprocessor)
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = METADATA | {"autoreset_mode": self.autoreset_mode}
        super().reset()

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[np.ndarray, Info]:
        """Restart all games, or those in `options["reset_mask"]`. One seed stands for it, the next number and so on."""
        which = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        if which.shape != (self.num_envs,) or which.dtype != bool:
            raise ValueError(f"The reset_mask must be an array of {self.num_envs} booleans.")
        if seed is not None:
            seeds: Any = range(seed, seed + self.num_envs) if isinstance(seed, int | np.integer) else seed
            if len(seeds) != self.num_envs:
                raise ValueError(f"Give one seed, or a list of {self.num_envs}.")
            for row in np.flatnonzero(which).tolist():
                if seeds[row] is not None:
                    self.simulator.reseed(row, seeding.np_random(int(seeds[row]))[0])
        self._restart(which)
        return self.simulator.observations, self._info(which.copy())

    def step(self, actions: np.ndarray) -> VectorStep:
        if self.autoreset_mode == AutoresetMode.DISABLED and self._over.any():
            raise ValueError("A game is over, and autoreset is disabled. Reset it with options={'reset_mask': ...}.")
        _, rewards, crashed, truncated, _ = super().step(actions)
        observations, final = self.simulator.observations, {}
        if self.autoreset_mode == AutoresetMode.SAME_STEP and (over := crashed | truncated).any():
            last = np.full(self.num_envs, None)
            for row in np.flatnonzero(over):
                last[row] = observations[row]
            final = {"final_obs": last, "_final_obs": over, "final_info": self._info(over), "_final_info": over}
            self._restart(over)
            observations = self.simulator.observations
        return observations, rewards, crashed, truncated, self._info(np.ones(self.num_envs, bool)) | final

    def render(self) -> Any:
        return tuple(in_channels(scenery.draw(self.simulator))) if self.render_mode else None

    def _restart(self, which: np.ndarray) -> None:
        self.simulator.restart(which)
        self._over = self._over & ~which

    def _info(self, which: np.ndarray) -> Info:
        """Return the info of these games. Beside each key, Gymnasium expects a mask of the games that it holds for."""
        scores, times_s = self.simulator.scores * which, self.simulator.clocks["steps"] * which * STEP_MS / 1000
        return {"score": scores, "_score": which, "time_s": times_s, "_time_s": which}
