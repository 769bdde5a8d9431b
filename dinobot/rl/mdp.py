"""A Markov decision process that is small enough to list, and its exact solution."""

from typing import NamedTuple

import numpy as np

from dinobot.runtime.compiled import jit


class FiniteMDP(NamedTuple):
    """An MDP as tables. An episode starts in state 0. Each action has a few outcomes, which are equally likely."""

    successors: np.ndarray  # states x actions x outcomes
    events: np.ndarray  # the same shape: the kind of thing that happens
    rewards: np.ndarray  # for each kind
    codes: np.ndarray  # in rising order: all that a learner can observe
    rows: np.ndarray  # for each state, the index of its code. Two states may look alike
    length: int  # of an episode, in steps
    strike: int  # after so many steps an unseen clock strikes,
    struck: np.ndarray  # and turns each state into this one

    def step(
        self, states: np.ndarray, actions: np.ndarray, number: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the events and the next states, for the step with this number, counted from 1."""
        where = states, actions, rng.integers(self.successors.shape[2], size=len(states))
        reached = self.successors[where]
        return self.events[where], self.struck[reached] if number == self.strike else reached


@jit
def solve(world: FiniteMDP, discount: float) -> np.ndarray:
    """Return the true Q-values, states x actions, by value iteration. It takes the clock never to strike."""
    states, actions, outcomes = world.successors.shape
    values, best = np.zeros((states, actions)), np.zeros(states)
    change = 1.0
    while change > 1e-11:
        change = 0.0
        for state in range(states - 1, -1, -1):
            for action in range(actions):
                total = 0.0
                for outcome in range(outcomes):
                    total += world.rewards[world.events[state, action, outcome]]
                    total += discount * best[world.successors[state, action, outcome]]
                values[state, action] = total / outcomes
            change = max(change, abs(values[state].max() - best[state]))
            best[state] = values[state].max()
    return values
