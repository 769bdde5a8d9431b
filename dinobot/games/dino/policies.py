"""Turning a player, which is a model or a user's function, into a policy for a batch of observations."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from dinobot.games.dino.sim.keys import ACTION_NAMES
from dinobot.games.dino.sim.preprocessing import INK, PREPROCESSORS, Preprocessor
from dinobot.runtime.errors import DinobotError
from dinobot.runtime.options import refuse_options

Policy = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]  # a batch of observations to actions and Q-values


def as_policy(player: Any, batched: bool = False) -> tuple[Policy, Preprocessor]:
    """Return the player's policy, and the preprocessor that makes its observations."""
    if callable(player):
        return partial(_checked_actions, player, batched), INK
    refuse_options("for a model, only for a function", batched=batched)
    return player.decide, PREPROCESSORS[player.task.observation]


def _checked_actions(function: Callable, batched: bool, observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a user's actions, with Q-values of 0. They are checked here, as the compiled simulator does not check."""
    answer = function(observations) if batched else [function(observation) for observation in observations]
    try:
        actions = np.array(answer, np.float64).reshape(len(observations))
    except (TypeError, ValueError):
        actions = np.array([np.nan])
    if not ((actions == 0) | (actions == 1) | (actions == 2)).all():
        raise DinobotError("A policy must give one action for each observation: 0 nothing, 1 jump or 2 duck.")
    return actions.astype(np.int64), np.zeros((len(actions), len(ACTION_NAMES)))
