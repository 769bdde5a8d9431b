"""An agent's plans beside the optimal ones, as `dinobot eval --json` prints them."""

from typing import Any

from dinobot.games.gridworld.fork import Fork, find_fork
from dinobot.games.gridworld.plans import HALVES, Agent, length, names
from dinobot.games.gridworld.rules import ACTIONS, Event


def review(agent: Agent, explain: bool = False) -> dict[str, Any]:
    result: dict[str, Any] = {"optimal": {}, "wasted": {}, "gets_heart": {}, "kills": {}}
    for bow, half in enumerate(HALVES):
        home = agent.grid.home(bool(bow))
        plan = agent.plan(home)
        result[half], result["optimal"][half] = names(plan), names(agent.optimal_plan(home))
        result["gets_heart"][half] = bool(length(plan))
        result["kills"][half] = any(step.event == Event.KILL for step in plan)
        result["wasted"][half] = [
            {"step": index + 1, "action": ACTIONS[plan[index].action], "does": agent.describe(plan[index])}
            for index in agent.wasted(plan)
        ]
    return result | ({"fork": _fork_facts(agent, find_fork(agent))} if explain else {})


def _fork_facts(agent: Agent, fork: Fork) -> dict[str, Any]:
    def entry(state: int, action: int) -> dict[str, Any]:
        visits = agent.visits(state)
        return {
            "action": ACTIONS[action],
            "value": round(float(agent.values(state)[action]), 4),
            "true_value": round(float(agent.truth[state, action]), 4),
            "visits": None if visits is None else int(visits[action]),
            "picks": ACTIONS[agent.values(state).argmax()],
        }

    return {
        "after": fork.before,
        "wasteful": fork.wasteful,
        "actions": [entry(fork.state, action) for action in range(len(ACTIONS))],
        "optimal_branch": [entry(step.state, step.action) for step in fork.better],
        "random_chance": fork.random_chance,
        "escape_chance": fork.escape_chance,
    }
