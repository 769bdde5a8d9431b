"""`eval` for the gridworld: a model's plans beside the optimal ones."""

from collections.abc import Iterator
from typing import Any

from dinobot.games.gridworld.fork import Fork, find_fork
from dinobot.games.gridworld.plans import HALVES, Agent, length, names
from dinobot.games.gridworld.rules import ACTIONS, Event
from dinobot.runtime.results import Result, optional


class PlanReport(Result):
    """The learned plans, as lists of actions. The other fields have an entry for `without_bow` and for `with_bow`."""

    without_bow: list[str]
    with_bow: list[str]
    optimal: dict[str, list[str]]
    wasted: dict[str, list[dict[str, Any]]]
    gets_heart: dict[str, bool]
    kills: dict[str, bool]
    fork: dict[str, Any] | None = optional()

    def lines(self) -> Iterator[str]:
        for half, name in HALVES.items():
            plan, best = self[half], self.optimal[half]
            ending = f"{len(plan)} steps" if self.gets_heart[half] else "goes in circles"
            ending += "; kills the shopkeeper" if self.kills[half] else "; spares the shopkeeper"
            yield f"{name.capitalize()}:"
            yield f"  learned  {' '.join(plan)}  ({ending})"
            yield f"  optimal  {' '.join(best)}  ({len(best)} steps)"
            wasted = ["  Step {step}, {action}, is wasted: it {does}.".format(**each) for each in self.wasted[half]]
            yield from wasted or ["  No step is wasted."]
        if self.fork:
            yield from _fork_lines(self.fork)


def _fork_lines(fork: dict[str, Any]) -> list[str]:
    def table(entries: list[dict[str, Any]]) -> Iterator[str]:
        yield "  action   learned      true     tried   it picks"
        for each in entries:
            tried = "" if each["visits"] is None else f"{each['visits']:,}"
            yield f"  {each['action']:6}{each['value']:10.3f}{each['true_value']:10.3f}{tried:>10}   {each['picks']}"

    place = "The fork" if fork["wasteful"] else "Its plan has no fork. The essay's"
    lines = ["", f"{place}, with the bow, after {' '.join(fork['after']) or 'no step'}:", *table(fork["actions"])]
    lines += ["The optimal branch from there, step by step:", *table(fork["optimal_branch"])]
    if fork["escape_chance"] is not None:
        lines.append(f"At the end of training {fork['random_chance']:.1%} of its actions were random.")
        lines.append(f"Its chance of walking an optimal branch from there is {fork['escape_chance']:.2g} a visit.")
    return lines


def review(model: Any, explain: bool = False) -> PlanReport:
    """Compare a model's plans with the optimal ones, before the bow and with it."""
    agent = Agent(model)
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
    return PlanReport(**result, fork=_fork_facts(agent, find_fork(agent)) if explain else None)


def _fork_facts(agent: Agent, fork: Fork) -> dict[str, Any]:
    """Return the fork as `eval --explain --json` prints it."""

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
