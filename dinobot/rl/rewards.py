"""A user's own reward."""

from typing import Any, NamedTuple

import numpy as np

from dinobot.runtime.parts import Part


class Step(NamedTuple):
    """One step of every game, as a reward function gets it. Each field has a row for each game."""

    action: np.ndarray
    reward: np.ndarray  # the game's own
    terminated: np.ndarray  # the game has ended; in Dino, by a crash
    truncated: np.ndarray  # it was cut off by a time limit
    info: dict[str, Any]
    observation: np.ndarray  # the one that the action was chosen from
    next_observation: np.ndarray


def own_rewards(part: Part, step: Step) -> np.ndarray:
    """Return what a user's function gives for this step, after checking that it is one finite number for each game."""
    answer = part(Step(*(_read_only(field) for field in step)))
    try:
        rewards = np.asarray(answer)
    except TypeError, ValueError, RuntimeError:
        rewards = np.asarray(None)
    if rewards.dtype.kind not in "biuf" or rewards.shape not in ((), step.reward.shape):
        got = f"an array of shape {rewards.shape}" if rewards.dtype.kind in "biuf" else type(answer).__name__
        raise part.fault(f"returned {got}. Return one number for each game: an array of shape {step.reward.shape}.")
    if not np.isfinite(rewards).all():
        raise part.fault("returned NaN or infinity. Return finite rewards, at a game's first and last step too.")
    return np.broadcast_to(rewards.astype(np.float64), step.reward.shape)


def _read_only(field: Any) -> Any:
    """Return a small field as a copy, which the user may change, and observations as a view that nobody can."""
    if isinstance(field, dict):
        return {key: _read_only(value) for key, value in field.items()}
    if not isinstance(field, np.ndarray):
        return field
    view = field.copy() if field.ndim == 1 else field.view()
    view.flags.writeable = field.ndim == 1
    return view
