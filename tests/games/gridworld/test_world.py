from collections import Counter

import numpy as np
import pytest

from dinobot.games.gridworld import rules
from dinobot.games.gridworld.rules import ACTIONS, BOW, START, THING_BITS, Event
from dinobot.games.gridworld.world import LUCKY, grid
from dinobot.rl.mdp import solve


def walk(plan, state=START | BOW, lucky=True):
    events = []
    for name in plan.split():
        state, event = rules.step(state, ACTIONS.index(name), lucky)
        events.append(event)
    return state, events


def plans(length, kill):
    """How many plans of this length get the heart without a penalty, by the things that they destroy."""
    (world, states), found = grid(), Counter()
    ways = Counter({grid().home(bow=True): 1})
    for left in range(length, 0, -1):
        ways, before = Counter(), ways
        for state, count in before.items():
            for event, reached in zip(world.events[state, :, LUCKY], world.successors[state, :, LUCKY], strict=True):
                if event == Event.HEART and left == 1:
                    found[frozenset(cell for cell in rules.THINGS if not states[state] & THING_BITS[cell])] += count
                elif world.rewards[event] == -0.1 and (kill or event != Event.KILL):
                    ways[reached] += count
    return found


def test_the_shortest_plans_are_as_many_as_published():
    assert not plans(9, kill=True)
    assert plans(10, kill=True) == {frozenset({7, 8, 14}): 8}
    eleven = plans(11, kill=True)
    assert (eleven.total(), sum(count for gone, count in eleven.items() if 2 in gone)) == (246, 30)
    assert (plans(12, kill=False).total(), plans(13, kill=False).total()) == (0, 50)


@pytest.mark.parametrize("plan", ["N N sW W sW sS S W E S", "N N sW W sW sN sS S W E S", "E E N sN N N S sW W W N S S"])
def test_a_published_plan_gets_the_heart_and_restores_the_board(plan):
    state, events = walk(plan)
    assert state == START | BOW
    assert rules.rewards(original=False)[events].tolist() == [-0.1] * (len(events) - 1) + [1]


def test_the_start_values_are_the_published_ones():
    values = solve(grid().world, 0.95).max(1)
    assert values[[grid().home(True), grid().home(False)]].round(4).tolist() == [-0.2723, -0.7786]


def test_as_many_states_can_be_reached_as_published():
    world, states = grid()
    assert np.count_nonzero(states & BOW) * len(ACTIONS) == 335_920
    assert round(np.count_nonzero(world.codes & BOW), -2) == 37_800
    assert len(
        np.unique(grid().observe("planes", np.arange(len(states))).reshape(len(states), -1).view("V144"))
    ) == len(world.codes)


@pytest.mark.parametrize(
    ("plan", "lucky", "essay", "original"),
    [
        ("S", True, -10, -1),
        ("W", True, -0.1, -0.1),
        ("sN", True, -1, -1),
        ("N sW W W", True, -100, -100),
        ("N N sW sW", False, -100, -10),
        ("N N sW sW", True, -0.1, -0.1),
    ],
)
def test_the_penalties(plan, lucky, essay, original):
    event = walk(plan, START, lucky)[1][-1]
    assert (rules.rewards(False)[event], rules.rewards(True)[event]) == (essay, original)


def test_a_thief_who_is_caught_still_gets_the_heart():
    assert walk("N sW W W E S")[1][-1] == Event.HEART
