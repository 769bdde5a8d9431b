"""A user's function, or an agent of another library, as a player."""

from typing import Any

from dinobot.runtime.errors import DinobotError
from dinobot.runtime.parts import Part


def is_model(player: Any) -> bool:
    """Whether this player is one of our own models."""
    return hasattr(player, "task") and hasattr(player, "decide")


def is_function(player: Any) -> bool:
    """Whether this is a function, or an agent with Stable-Baselines3's `predict`."""
    return not is_model(player) and (callable(player) or hasattr(player, "predict"))


def checked_actions(player: Any, batched: bool, allowed: range, in_words: str, observations: Any) -> Any:
    """Return a user's action for each observation. They are checked here, as a compiled simulator does not check."""
    import numpy as np  # every command loads this file, and help should be quick

    function = player.function if isinstance(player, Part) else player
    if hasattr(function, "predict"):
        answer = function.predict(observations, deterministic=True)[0]
    else:
        answer = player(observations) if batched else [player(observation) for observation in observations]
    try:
        actions = np.array(answer, np.float64).reshape(len(observations))
    except TypeError, ValueError:
        actions = np.array([np.nan])
    if not ((actions >= allowed.start) & (actions < allowed.stop) & (actions == actions.round())).all():
        wanted = f"must give one action for each observation: {in_words}."
        raise player.fault(wanted) if isinstance(player, Part) else DinobotError(f"A policy {wanted}")
    return actions.astype(np.int64)
