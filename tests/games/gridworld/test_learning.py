import math
from collections import Counter

import numpy as np
import pytest

from dinobot.experiment.plan import Plan
from dinobot.games.gridworld import rules
from dinobot.games.gridworld.env import GridworldVectorEnv
from dinobot.games.gridworld.game import GRIDWORLD
from dinobot.games.gridworld.plans import Agent, length
from dinobot.games.gridworld.rules import BOW, SPENT, START, Event
from dinobot.games.gridworld.world import grid
from dinobot.runtime.compiled import new_compiled_rng, normal, uniform


def trained(preset, seed, episodes=4000, **changes):
    trainer, _ = GRIDWORLD.make_trainer(Plan(GRIDWORLD, GRIDWORLD.preset(preset).changed(changes), seed))
    for _ in range(episodes):
        trainer.advance(0)
    return trainer


def lengths(trainer):
    agent = Agent(trainer.table, vars(trainer.settings))
    return tuple(length(agent.plan(agent.grid.home(bow))) for bow in (False, True))


def test_the_classic_preset_is_the_essays_learner_step_for_step():
    rng, table, rewards = new_compiled_rng(np.random.default_rng([3, *b"table"])), {}, rules.rewards(False)

    def row(state):
        return table.setdefault(state & ~SPENT, np.zeros(8, np.float32))

    for episode in range(20):
        state = START
        for step in range(1, 201):
            if uniform(rng, 0.0, 1.0) < 0.1 / math.log(episode + 2):
                action = int(uniform(rng, 0.0, 8.0))
            else:
                action = int(np.argmax([float(value) + normal(rng, 1 / (episode + 1)) for value in row(state)]))
            reached, event = rules.step(state, action, uniform(rng, 0.0, 1.0) < 0.5)
            reached |= BOW if step == 100 else 0
            old = float(row(state)[action])
            row(state)[action] = old + 0.9 * (rewards[event] + 0.95 * float(row(reached).max()) - old)
            state = reached
    ours = trained("classic", 3, 20).table
    assert ours.visits.sum() == 4000
    assert ours.decide(np.array(list(table)))[1] == pytest.approx(np.array(list(table.values())))


@pytest.mark.lengthy
def test_the_classic_preset_often_keeps_a_wasted_step():
    found = Counter(lengths(trained("classic", seed))[1] for seed in range(30))
    # 55% and 39% of 30, give or take 2.6 standard errors.
    assert 10 <= found[10] <= 23
    assert 5 <= found[11] <= 18


def test_the_default_preset_is_optimal_in_both_halves():
    assert {lengths(trained("default", seed)) for seed in range(10)} == {(13, 10)}


def test_a_resumed_table_goes_on_as_if_it_had_not_stopped():
    whole, first, second = trained("default", 0, 60), trained("default", 0, 30), trained("default", 0, 0)
    second.set_state(first.get_state())
    for _ in range(30):
        second.advance(0)
    assert second.table.to_bytes() == whole.table.to_bytes()


def test_the_bow_comes_after_step_100_and_is_gone_in_the_next_episode():
    event_counts = np.zeros((2, len(Event)), int)
    env = GridworldVectorEnv(grid(), 2, event_counts)
    env.reset(seed=0)
    steps = [env.step(np.array([3, 0])) for _ in range(201)]
    assert [bool(step[0][0, 0, -1].all()) for step in steps] == [False] * 99 + [True] * 101 + [False]
    assert [number for number, step in enumerate(steps, 1) if step[3].any()] == [200]
    assert not any(step[2].any() for step in steps)
    assert event_counts[:, [Event.EDGE, Event.BLOCKED]].tolist() == [[100, 100], [100, 100]]
