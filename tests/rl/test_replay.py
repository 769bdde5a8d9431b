import numpy as np
import pytest

from dinobot.games.dino.networks import Strip
from dinobot.rl.replay import MIN_ERROR, ReplayBuffer, Round
from dinobot.rl.task import Task

HISTORY, GAMES = 4, 3
TASK = Task("test", "test", (HISTORY, 2, 2), 3, (-1, 1), "strip", Strip)


def random_rounds(rng, count):
    """Games that end, run out of time, explore and change sides. Each frame spells its round and game."""
    last = np.zeros(GAMES, bool)
    for number in range(count):
        frames = np.array([[[number % 256, number // 256], [game, 7]] for game in range(GAMES)], np.uint8)
        ended, truncated = (~last & (rng.random(GAMES) < 0.1) for _ in range(2))
        discounts = rng.choice([0.9, -0.9], GAMES) * ~ended
        actions, explored = rng.integers(3, size=GAMES), rng.random(GAMES) < 0.15
        legal = rng.random((GAMES, 3)) < 0.7
        yield Round(frames, legal, last, actions, explored, rng.normal(size=GAMES), discounts, rng.random(GAMES))
        last = ended | truncated


def naive_transitions(rounds, n_step):
    """Every transition, with whole observations, from a plain list of each game's steps."""
    found = {}
    for game in range(GAMES):
        steps, stack = [], None
        for each in rounds:
            step = Round(*(field[game] for field in each if isinstance(field, np.ndarray)))
            stack = [*stack[1:], step.frames] if stack else [step.frames] * HISTORY
            steps.append((np.array(stack), step))
            stack = None if step.last else stack
        for start, (observation, step) in enumerate(steps[:-n_step]):
            if step.last:
                continue
            end, reward, discount = start + 1, step.rewards, step.discounts
            while end - start < n_step and not steps[end][1].last and not steps[end][1].explored:
                reward += discount * steps[end][1].rewards
                discount *= steps[end][1].discounts
                end += 1
            found[start, game] = (observation, step.actions, reward, discount, steps[end][0], steps[end][1].legal)
    return found


def identities(batch):
    return [(int(frame[0, 0]) + 256 * int(frame[0, 1]), int(frame[1, 0])) for frame in batch.observations[:, -1]]


def test_a_return_with_its_later_regrets_is_that_of_the_best_actions():
    """Two sides take turns, and the search's values are exact. So every target must be its action's value."""
    rng, replay, value = np.random.default_rng(0), ReplayBuffer(TASK, 40 * GAMES, GAMES, 4, priority=0), np.ones(GAMES)
    for each in random_rounds(rng, 40):
        searched = value[:, None] - rng.permuted(np.tile([0, 0.1, 0.3], (GAMES, 1)), axis=1)
        value = (searched[np.arange(GAMES), each.actions] - each.rewards) / np.where(each.discounts, -1, np.inf)
        rewards = np.where(each.discounts, each.rewards, searched[np.arange(GAMES), each.actions])
        replay.add(each._replace(searched=searched, rewards=rewards, discounts=-1.0 * (each.discounts != 0)))
    batch = replay.sample(200, rng)
    errors = batch.rewards + batch.discounts * batch.next_searched.max(1) - batch.searched[range(200), batch.actions]
    assert np.abs(errors).max() > 0.2
    assert errors + replay.later_regrets(batch.slots) == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("n_step", [1, 3, 6])
@pytest.mark.parametrize("count", [12, 29, 30, 31, 300])
def test_samples_are_exactly_the_transitions_of_a_naive_list(n_step, count):
    rng, length = np.random.default_rng([n_step, count]), 30
    rounds, replay = list(random_rounds(rng, count)), ReplayBuffer(TASK, length * GAMES, GAMES, n_step, priority=0)
    for each in rounds:
        replay.add(each)
    batch, expected = replay.sample(1000, rng), naive_transitions(rounds, n_step)

    assert set(identities(batch)) == {key for key in expected if key[0] >= count - length + HISTORY - 1}
    for row, key in enumerate(identities(batch)):
        found = (
            batch.observations,
            batch.actions,
            batch.rewards,
            batch.discounts,
            batch.next_observations,
            batch.next_legal,
        )
        for column, wanted in zip(found, expected[key], strict=True):
            np.testing.assert_allclose(column[row], wanted, atol=1e-5)


def test_transitions_are_drawn_in_proportion_to_their_errors():
    rng, replay = np.random.default_rng(0), ReplayBuffer(TASK, 300, GAMES, n_step=1, priority=1)
    rounds = list(random_rounds(rng, 20))
    for each in rounds:
        replay.add(each)
    batch = replay.sample(50_000, rng)
    keys = identities(batch)
    errors = {key: rounds[key[0]].errors[key[1]] + MIN_ERROR for key in naive_transitions(rounds, 1)}
    for key, error in errors.items():
        assert keys.count(key) == pytest.approx(50_000 * error / sum(errors.values()), abs=3)

    replay.update(batch.slots, np.where(batch.slots == batch.slots[0], 100.0, 0.0))
    assert np.mean(replay.sample(1000, rng).slots == batch.slots[0]) > 0.99


def test_each_frame_is_stored_once():
    assert ReplayBuffer(TASK, 3000, GAMES, 3, 0).frames.nbytes == 3000 * 4


def test_a_transitions_share_is_its_chance_over_that_of_a_uniform_draw():
    replay, never = ReplayBuffer(TASK, 300, GAMES, n_step=1, priority=0.5), np.zeros(GAMES, bool)
    for each in random_rounds(np.random.default_rng(0), 2):
        replay.add(each._replace(last=never, errors=np.array([1.0, -4.0, 9.0]) - MIN_ERROR * np.array([1, -1, 1])))
    batch = replay.sample(6, np.random.default_rng(0))
    # The priorities are 1, 2 and 3, so the chances are 1/6, 2/6 and 3/6, where a uniform draw's is 2/6.
    assert batch.slots.tolist() == [0, 1, 1, 2, 2, 2]
    assert batch.probability_ratios == pytest.approx([0.5, 1, 1, 1.5, 1.5, 1.5])


def test_a_new_transitions_priority_is_the_error_of_its_n_step_target():
    replay, never = ReplayBuffer(TASK, 300, GAMES, n_step=3, priority=1), np.zeros(GAMES, bool)
    errors = [(1, 0, 2), (0, 0, -2), (0, 8, 0), (100, 100, 100)]  # a round in each row; the last is out of reach
    for each, row in zip(random_rounds(np.random.default_rng(0), 4), errors, strict=True):
        replay.add(each._replace(last=never, explored=never, discounts=np.full(GAMES, 0.5), errors=np.array(row)))
    # The sums are 1, 8 / 4 and 2 - 2 / 2.
    assert replay.sample(4, np.random.default_rng(0)).slots.tolist() == [0, 1, 1, 2]


def test_a_shorter_horizon_gives_the_targets_of_a_smaller_n():
    rng, replay = np.random.default_rng(0), ReplayBuffer(TASK, 300, GAMES, n_step=6, priority=0)
    rounds, replay.horizon = list(random_rounds(rng, 40)), 2
    for each in rounds:
        replay.add(each)
    batch, expected = replay.sample(200, rng), naive_transitions(rounds, 2)
    assert batch.rewards == pytest.approx([expected[key][2] for key in identities(batch)], abs=1e-5)
