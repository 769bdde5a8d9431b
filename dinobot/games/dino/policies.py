"""Turning a player, which is a model or a user's function, into a policy for a batch of observations."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from dinobot.games.dino.presets import OBSERVATION_ALIASES
from dinobot.games.dino.sim.keys import ACTION_NAMES
from dinobot.games.dino.sim.own_observation import own_preprocessor, preprocessor_of
from dinobot.games.dino.sim.preprocessing import INK, PREPROCESSORS, Preprocessor
from dinobot.games.functions import checked_actions, is_model
from dinobot.runtime.code import Code, as_part
from dinobot.runtime.options import refuse_options
from dinobot.runtime.parts import Part

Policy = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]  # a batch of observations to actions and Q-values
CHOICES = "0 nothing, 1 jump or 2 duck"


def as_policy(
    player: Any, batched: bool = False, observation: Any = None, code: Code | None = None
) -> tuple[Policy, Preprocessor]:
    """Return the player's policy, and the preprocessor that makes its observations."""
    if is_model(player):
        refuse_options("for a model, only for a function", batched=batched, observation=observation)
        return player.decide, preprocessor_of(player.task)
    actions = partial(checked_actions, player, batched, range(len(ACTION_NAMES)), CHOICES)
    return partial(_without_values, actions), _find_preprocessor(player, observation, code or Code())


def values_of(player: Any) -> str:
    """Return what a player's Q-values are, as a recording names it: minus "chances", plain "values", or "none"."""
    return "none" if not is_model(player) else "values" if "reward" in player.task.own else "chances"


def _without_values(actions: Callable, observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a function's actions, with Q-values of 0."""
    return actions(observations), np.zeros((len(observations), len(ACTION_NAMES)))


def _find_preprocessor(player: Any, observation: Any, code: Code) -> Preprocessor:
    """Return the one that is named or given. Else an agent's `observation_space` tells, and the default is INK."""
    if observation is None:
        sizes = sorted(getattr(getattr(player, "observation_space", None), "shape", None) or ())  # in any order
        return next((each for each in PREPROCESSORS.values() if sorted(each.shape) == sizes), INK)
    names = [*OBSERVATION_ALIASES, *PREPROCESSORS]
    chosen = code.choose("observation", observation, names) if isinstance(observation, str) else as_part(observation)
    if isinstance(chosen, Part):
        return own_preprocessor(chosen)
    return PREPROCESSORS[OBSERVATION_ALIASES.get(chosen, chosen)]
