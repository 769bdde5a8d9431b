"""Finding and making a Gymnasium environment, and many copies of it for the learner."""

import difflib
import importlib
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec

from dinobot.games.gym.spaces import to_batch
from dinobot.rl.task import Task
from dinobot.rl.vector import BatchedEnv, Info, VectorStep
from dinobot.runtime.code import CODE_OPTION
from dinobot.runtime.errors import DinobotError
from dinobot.runtime.parts import blaming

UNLIMITED_STEPS = 5000  # an environment without a time limit gets this one, or a policy could circle for ever
ACTOR_KEYS = ("action_mask", "sign", "forced_action", "score")  # in an info, these would speak to our actor


def find_spec(typed: str) -> EnvSpec:
    """Return the registered environment that the user has typed, as ID or as MODULE:ID.

    Letter case does not matter, and an ID without a version means the latest one.
    """
    module, _, name = typed.rpartition(":")
    if module:
        try:
            importlib.import_module(module)
        except ImportError, ValueError, TypeError:
            raise DinobotError(f"Cannot import {module}. Install it, or give its file as {CODE_OPTION}.") from None
    specs = sorted(gym.registry.values(), key=lambda spec: (spec.id == name, spec.version or 0))
    if found := [spec for spec in specs if name.lower() in (spec.id.lower(), spec.id.lower().rpartition("-v")[0])]:
        return replace(found[-1], max_episode_steps=found[-1].max_episode_steps or UNLIMITED_STEPS)
    near = difflib.get_close_matches(name, list(gym.registry)[::-1], n=1, cutoff=0.7)
    remedy = (
        f"Did you mean gym:{near[0]}?" if near else f"Give one such as gym:CartPole-v1, or yours with {CODE_OPTION}."
    )
    raise DinobotError(f"Gymnasium has no environment {name!r}. {remedy}")


@contextmanager
def running(spec: EnvSpec) -> Iterator[None]:
    """Report what the environment's code raises as one line, with the user's own line where it is theirs."""
    with blaming(spec.id):
        try:
            yield
        except (gym.error.DependencyNotInstalled, ImportError) as error:
            raise DinobotError(f"{spec.id} needs a package that is missing. {error}") from error


def make(spec: EnvSpec, **options: Any) -> gym.Env:
    """Make one environment, without Gymnasium's advice on versions and spaces."""
    with running(spec), warnings.catch_warnings(action="ignore"):
        return gym.make(replace(spec, disable_env_checker=True), **options)


class GymGames(BatchedEnv):
    """Copies of an environment, with the observations as one array. The info's `score` is the return so far."""

    def __init__(self, spec: EnvSpec, task: Task, count: int) -> None:
        super().__init__(count, gym.spaces.Box(0, 1, task.shape, np.dtype(task.dtype).type), task.actions)
        self._spec, self._task = spec, task
        self._games = gym.vector.SyncVectorEnv([lambda: make(spec)] * count)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[np.ndarray, Info]:
        self._returns, self._over = np.zeros(self.num_envs), np.zeros(self.num_envs, bool)
        with running(self._spec):
            seeds: Any = np.random.default_rng(seed).integers(2**31, size=self.num_envs).tolist()
            return to_batch(self._games.reset(seed=seeds)[0], self._task), {}

    def step(self, actions: np.ndarray) -> VectorStep:
        with running(self._spec):
            observations, rewards, terminated, truncated, info = self._games.step(actions + self._task.first_action)
        if not np.isfinite(rewards).all():
            raise DinobotError(f"{self._task.game} gave a reward of NaN or infinity. Make it give finite numbers.")
        self._returns, self._over = self._returns * ~self._over + rewards, terminated | truncated
        info = {key: value for key, value in info.items() if key.removeprefix("_") not in ACTOR_KEYS}
        return to_batch(observations, self._task), rewards, terminated, truncated, info | {"score": self._returns}

    def close_extras(self, **_: Any) -> None:
        self._games.close()
