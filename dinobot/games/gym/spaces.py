"""From an environment's spaces to the task of learning it."""

from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete, Tuple

from dinobot.rl.encoders import Bytes, OneHot, Standardised
from dinobot.rl.general import GENERAL_NETWORKS
from dinobot.rl.task import Task
from dinobot.runtime.errors import DinobotError

MAX_ACTIONS, MAX_CLASSES = 10_000, 100_000
MAX_CHANNELS = 4  # a last axis this short holds a picture's colours


def make_task(name: str, env: gym.Env) -> Task:
    """Return the task for an environment, or say in one line why it has none."""
    actions, space = env.action_space, env.observation_space
    if not isinstance(actions, Discrete) or actions.n > MAX_ACTIONS:
        raise DinobotError(
            f"{name} has actions of the kind {type(actions).__name__}, and a DQN needs Discrete ones, up to "
            f"{MAX_ACTIONS:,}. Choose another environment, or register it with a wrapper that makes them discrete."
        )
    shape, dtype, encoder = _encoding(name, space)
    network = "cnn" if is_picture(shape, dtype) else "mlp"
    body = partial(GENERAL_NETWORKS[network], encoder)
    facts = name, "own", shape, int(actions.n), None, network, body, encoder
    return Task(*facts, dtype, stacked=False, first_action=int(actions.start))


def is_picture(shape: tuple[int, ...], dtype: str) -> bool:
    """Whether an observation is a picture or a grid: it has channels, or is a plane of bytes."""
    return len(shape) >= 3 or (len(shape) == 2 and dtype == "uint8" and min(shape) > MAX_CHANNELS)


def _encoding(name: str, space: gym.Space) -> tuple[tuple[int, ...], str, Any]:
    """Return the shape and type of an observation, and what makes its encoder."""
    if isinstance(space, Box | MultiBinary):
        shape, is_bytes = space.shape, space.dtype in (np.uint8, np.bool_) or isinstance(space, MultiBinary)
        channels_last = len(shape) == 3 and (shape[2] < shape[0] or shape[2] <= MAX_CHANNELS or shape[0] == shape[1])
        if is_bytes and is_picture(shape, "uint8"):
            largest = max(float(space.high.max()), 1) if isinstance(space, Box) else 1
            return shape, "uint8", partial(Bytes, largest=largest, channels_last=channels_last)
        return shape, "float32", partial(Standardised, channels_last=channels_last)
    parts = space.spaces if isinstance(space, Tuple) else [space]
    if isinstance(space, MultiDiscrete):
        sizes, starts, shape = space.nvec.ravel().tolist(), space.start.ravel().tolist(), space.shape
    elif parts and all(isinstance(part, Discrete) for part in parts):
        sizes, starts = ([int(getattr(part, key)) for part in parts] for key in ("n", "start"))
        shape = (len(parts),) if isinstance(space, Tuple) else ()
    else:
        raise DinobotError(
            f"{name} has an observation of the kind {type(space).__name__}, and dinobot takes a vector, a picture or "
            "a discrete one. Register it with a wrapper that gives such a one, as FlattenObservation does."
        )
    if sum(sizes) > MAX_CLASSES:
        raise DinobotError(f"{name} has {sum(sizes):,} discrete values, over {MAX_CLASSES:,}. Make them a Box.")
    return shape, "int64", partial(OneHot, sizes=tuple(sizes), starts=tuple(starts))


def to_batch(observations: Any, task: Task) -> np.ndarray:
    """Return a vector environment's observations as one array. Those of a Tuple come as an array for each part."""
    batch = np.asarray(np.stack(observations, 1) if isinstance(observations, tuple) else observations, task.dtype)
    if batch.dtype.kind == "f" and not np.isfinite(batch).all():
        raise DinobotError(f"{task.game} gave an observation with NaN or infinity. Make it give finite numbers.")
    return batch
