"""All that brings the runs and models of earlier releases up to date. Stored files are never changed for it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from dinobot.rl.task import DEFAULT, Task

# How a run behaved before each of these settings existed.
IMPLIED_SETTINGS = {
    "observation": "ink-16x89",
    "optimiser": "adamw",
    "target_every": 1,
    "ranking": 0.0,
    "lopsided": 0.0,
    "n_step_every": 0,
    "retry": 0.0,
    "small_updates": 0,
    "max_delay": 80,
    "margin_share": 1.0,
    "network": "default",
    "reward": "default",
    "update_every": 1,
    "practice": True,
    "explore_holds": 0.0,
    "shift": 0.0,
    "imitation": 0.05,
    "search_after": 0,
    "greed": 0.85,
    "resign": 1.0,
    "regret": False,
    "play_with": "online",
    "caution": 0.0,
}
# Up to 0.4.0 a check did not name its measure. It was the one of these that belongs to its game.
UNNAMED_MEASURES = (
    "points per crash in practice",
    "points per crash, last 20 games",
    "percent won against random",
    "hearts in a greedy episode",
)
# After the tower, the usual network of each of these observations was `tuples`, until this setting came.
AFTER_TUPLES = {"planes": "greed", "sided": "play_with"}
# Each older observation, and the newer one that is the same with more planes after it.
EXTENDED_OBSERVATIONS = {"planes": "sided"}


def upgrade_settings(stored: dict[str, Any]) -> dict[str, Any]:
    """Return a run's stored settings, with those that did not exist when it was made."""
    is_classic = stored.get("observation") in ("signed", "history")
    upgraded = IMPLIED_SETTINGS | {"check_against": "random" if is_classic else "shipped"} | stored
    if "opponent" in stored and not is_classic and upgraded["network"] == DEFAULT:
        # Until `search_after` came, the usual network of a board game's planes was the tower.
        if "search_after" not in stored:
            upgraded["network"] = "tower"
        elif (successor := AFTER_TUPLES.get(stored.get("observation", ""))) and successor not in stored:
            upgraded["network"] = "tuples"
    return upgraded


def upgrade_model(model: Any, observation: str, make_task: Callable[[str, str], Task]) -> Any:
    """Return the model adapted to this observation, if it extends the model's own. Else return the model as it is."""
    if EXTENDED_OBSERVATIONS.get(model.task.observation) != observation or model.task.network != "tower":
        return model
    upgraded = replace(model.copy(), task=make_task(observation, model.task.network))
    upgraded.network.body.add_planes(upgraded.task.shape[1] - model.task.shape[1])
    return upgraded
