"""Putting a task together from an observation, a network and a reward, each built in or the user's own."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from dinobot.rl.general import GENERAL_NETWORKS, Own
from dinobot.rl.task import DEFAULT, Task
from dinobot.runtime.code import CODE_OPTION, Code
from dinobot.runtime.errors import DinobotError, warn
from dinobot.runtime.parts import Part


class MissingCode(DinobotError):
    """A model needs functions of the user's that have not been handed over."""


def with_network(task: Task, network: str | Part, bodies: Mapping[str, Any]) -> Task:
    """Return the task with another network: the user's, a general one, or one of the game's own `bodies`."""
    if isinstance(network, Part):
        own, body = {**task.own, "network": network}, partial(Own, network, task.make_encoder)
        return replace(task, network=network.name, make_body=body, own=own, usual_network=False)
    if network in (DEFAULT, task.network):
        return task
    general = {name: partial(make, task.make_encoder) for name, make in GENERAL_NETWORKS.items()}
    if not (make_body := (general | dict(bodies)).get(network)):
        raise task.misfit(network)
    return replace(task, network=network, make_body=make_body, usual_network=False)


def with_reward(task: Task, name: str, part: Part | None) -> Task:
    """Return the task with the user's reward. Nothing is known of the range of its values."""
    return replace(task, reward=name, own={**task.own, "reward": part}, value_range=None)


def needed_parts(facts: Mapping[str, Any], code: Code, file: str) -> dict[str, Part]:
    """Return the user's parts that a model file names and needs to play. They are looked for in `code` alone."""
    names = {kind: str(facts[kind]) for kind in ("observation", "network") if kind in facts.get("own", {})}
    parts = {kind: part for kind, name in names.items() if (part := code.find(name))}
    if missing := " and ".join(f"the {kind} {name}" for kind, name in names.items() if kind not in parts):
        lacking = f", which {' and '.join(map(str, code.files))} lacks" if code.files else ""
        raise MissingCode(f"{file} needs {missing}{lacking}. Pass the code that trained it, as {CODE_OPTION}.")
    for kind, part in parts.items():
        if len({part.digest, facts["own"][kind]} - {None}) > 1:
            warn(f"{file} was trained with another version of the {kind} {part.name}, so it may play otherwise.")
    return parts
