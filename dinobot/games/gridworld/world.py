"""Every state that can be reached, as tables, and the two ways to observe one."""

from functools import cache
from typing import NamedTuple

import numpy as np

from dinobot.games.gridworld import rules
from dinobot.games.gridworld.rules import (
    ACTIONS,
    BOW,
    CARRYING,
    HEART,
    LINK_SHIFT,
    SHOPKEEPER,
    SPENT,
    START,
    THING_BITS,
)
from dinobot.rl.mdp import FiniteMDP
from dinobot.runtime.compiled import jit

LUCKY = 0  # the outcome in which an ordinary arrow kills
PLANES = ("Link", "ice", "shopkeeper", "carrying", "heart", "bow")


class Grid(NamedTuple):
    """The gridworld as a finite MDP, and what each of its numbered states is."""

    world: FiniteMDP
    states: np.ndarray  # what each of the world's states is, as `rules` has it

    def home(self, bow: bool) -> int:
        """Return the number of the starting state, with the bow or without."""
        return int(self.world.struck[0]) if bow else 0

    def observe(self, observation: str, numbers: np.ndarray) -> np.ndarray:
        """Return these states' observations: for `state` an integer, and for `planes` the same on a board."""
        codes = self.states[numbers] & ~SPENT
        return codes if observation == "state" else _planes(codes)


@cache
def grid(original_rewards: bool = False) -> Grid:
    """Return the gridworld, with either set of rewards."""
    states, successors, events, struck = _explore()
    codes, rows = np.unique(states & ~SPENT, return_inverse=True)
    rewards = rules.rewards(original_rewards)
    return Grid(FiniteMDP(successors, events, rewards, codes, rows, rules.STEPS, rules.BOW_STEP, struck), states)


@jit
def _explore() -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """List the states that can be reached, breadth first.

    Return them, their successors, the events on the way there, and each one's twin with the bow.
    """
    numbers, states = np.full(2 * SPENT, -1, np.int32), [START, START | BOW]
    numbers[START], numbers[START | BOW] = 0, 1
    successors, events = [], []
    number = 0
    while number < len(states):
        for action in range(len(ACTIONS)):
            for outcome in range(2):
                reached, event = rules.step(states[number], action, outcome == LUCKY)
                if numbers[reached] < 0:
                    numbers[reached] = len(states)
                    states.append(reached)
                successors.append(numbers[reached])
                events.append(np.int8(event.value))
        number += 1
    found, shape = np.array(states, np.int32), (len(states), len(ACTIONS), 2)
    return found, np.array(successors).reshape(shape), np.array(events).reshape(shape), numbers[found | BOW]


def _planes(codes: np.ndarray) -> np.ndarray:
    codes, cells = codes[:, None], np.arange(1, len(THING_BITS))
    standing = codes & THING_BITS[1:] != 0
    things = standing & (cells != SHOPKEEPER), standing & (cells == SHOPKEEPER)
    flags = (np.broadcast_to(codes & flag != 0, standing.shape) for flag in (CARRYING, HEART, BOW))
    planes = np.stack([codes >> LINK_SHIFT == cells, *things, *flags], axis=1)
    return planes.view(np.uint8).reshape(len(codes), 1, len(PLANES), rules.ROWS, rules.COLUMNS)
