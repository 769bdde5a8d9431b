"""Why a wasted step stays: what the table holds where its plan and an optimal one part."""

from typing import NamedTuple

import numpy as np

from dinobot.games.gridworld.plans import Agent, Step
from dinobot.games.gridworld.rules import ACTIONS, STEPS, Event
from dinobot.games.gridworld.world import LUCKY
from dinobot.rl.settings import TableSettings
from dinobot.rl.table import QTable

TO_BLOCK_2_FORK = ("N", "N", "sW", "W", "sW")


class Fork(NamedTuple):
    """The state where the model's plan and an optimal one part, and both ways on from there."""

    state: int
    before: list[str]  # the actions that lead there
    wasteful: bool
    own: list[Step]  # what it does from there
    better: list[Step]
    random_chance: float | None  # of an action, when its training ended. Only a table has these two
    escape_chance: float | None  # of walking a whole optimal branch, each time that it comes to the fork


def find_fork(agent: Agent) -> Fork:
    """Return the first wasted step with the bow; if there is none, the place where the essay's agent breaks block 2."""
    state = agent.grid.home(bow=True)
    plan = agent.plan(state)
    wasted = agent.wasted(plan)
    before = [ACTIONS[step.action] for step in plan[: wasted[0]]] if wasted else list(TO_BLOCK_2_FORK)
    for name in before:
        state = int(agent.grid.world.successors[state, ACTIONS.index(name), LUCKY])
    random_chance = escape_chance = None
    if isinstance(agent.model, QTable):
        episodes = agent.model.origin["steps"] // STEPS
        random_chance = TableSettings(explore=agent.settings["explore"]).random_chance(episodes)
        escape_chance = _escape(agent, state, random_chance, {})
    return Fork(state, before, bool(wasted), agent.plan(state), agent.optimal_plan(state), random_chance, escape_chance)


def _escape(agent: Agent, state: int, random_chance: float, known: dict[int, float]) -> float:
    """Return the chance of optimal actions all the way to the heart. The fading noise only breaks ties."""
    if state not in known:
        known[state] = 0.0  # going in a circle is no escape
        world, values = agent.grid.world, agent.values(state)
        liked = values == values.max()
        odds = random_chance / len(ACTIONS) + (1 - random_chance) * liked / liked.sum()
        total = 0.0
        for action in np.flatnonzero(agent.right(state)):
            done = world.events[state, action, LUCKY] == Event.HEART
            onward = int(world.successors[state, action, LUCKY])
            total += odds[action] * (1.0 if done else _escape(agent, onward, random_chance, known))
        known[state] = float(total)
    return known[state]
