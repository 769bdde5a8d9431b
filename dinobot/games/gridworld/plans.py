"""What a model does in the gridworld, beside what it should do."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dinobot.games.gridworld import rules
from dinobot.games.gridworld.rules import ACTIONS, Event
from dinobot.games.gridworld.world import LUCKY, Grid, grid
from dinobot.rl.mdp import solve
from dinobot.rl.model import Model
from dinobot.rl.table import QTable

HALVES = {"without_bow": "before the bow", "with_bow": "with the bow"}
TIE = 1e-8


class Step(NamedTuple):
    """One transition."""

    state: int  # the world's number for it
    action: int
    event: int
    reached: int


def names(plan: list[Step]) -> list[str]:
    return [ACTIONS[step.action] for step in plan]


def length(plan: list[Step]) -> int | None:
    """Return the number of steps in a plan, or None if it never gets to a heart."""
    return len(plan) if plan[-1].event == Event.HEART else None


class Agent:
    """A table or a network, in the world that it was trained in."""

    def __init__(self, model: Model | QTable, settings: dict | None = None) -> None:
        self.model, self.settings = model, settings or model.origin["settings"]
        self.grid: Grid = grid(self.settings["rewards"] == "original")

    def values(self, state: int) -> np.ndarray:
        """Return the learned Q-values of a state."""
        return self.model.decide(self.grid.observe(self.model.task.observation, np.array([state])))[1][0]

    def visits(self, state: int) -> np.ndarray | None:
        """Return how often each action was tried in a state. Only a table knows."""
        return self.model.visits[self.grid.world.rows[state]] if isinstance(self.model, QTable) else None

    @cached_property
    def truth(self) -> np.ndarray:
        """The exact Q-values, with the bow held fixed."""
        return solve(self.grid.world, min(float(self.settings["discount"]), 0.999))

    def right(self, state: int) -> np.ndarray:
        """Return the mask of the optimal actions."""
        return self.truth[state] > self.truth[state].max() - TIE

    def plan(self, start: int) -> list[Step]:
        """Return the greedy plan from this state."""
        return self._follow(start, self.values)

    def optimal_plan(self, start: int) -> list[Step]:
        """Return, of the optimal plans, the one that the model likes best at each step."""
        return self._follow(start, lambda state: np.where(self.right(state), self.values(state), -np.inf))

    def wasted(self, plan: list[Step]) -> list[int]:
        """Return the indices of the steps that no optimal plan would take from where they are taken."""
        return [index for index, step in enumerate(plan) if not self.right(step.state)[step.action]]

    def describe(self, step: Step) -> str:
        return rules.describe(int(self.grid.states[step.state]), step.action, step.event)

    def episode(self, rng: np.random.Generator) -> Iterator[Step]:
        """Yield the steps of a whole episode, without exploration."""
        world, state = self.grid.world, 0
        for number in range(1, world.length + 1):
            action = int(self.values(state).argmax())
            events, reached = world.step(np.array([state]), np.array([action]), number, rng)
            yield Step(state, action, int(events[0]), int(reached[0]))
            state = int(reached[0])

    def _follow(self, state: int, preference: Callable[[int], np.ndarray]) -> list[Step]:
        """Take the preferred action up to the heart, or until it goes in circles. Every arrow is taken to kill."""
        world, steps = self.grid.world, list[Step]()
        while not (steps and length(steps)) and all(step.state != state for step in steps):
            where = state, int(preference(state).argmax()), LUCKY
            steps.append(Step(state, where[1], int(world.events[where]), int(world.successors[where])))
            state = steps[-1].reached
        return steps
