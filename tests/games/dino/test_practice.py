import numpy as np
import pytest

from dinobot.experiment.plan import Plan
from dinobot.games.dino import training
from dinobot.games.dino.game import DINO
from dinobot.games.dino.sim.keys import JUMP, NOTHING
from dinobot.games.dino.sim.practice import PRACTICE_STEPS, RETRY_STEPS, SNAPSHOT_EVERY, PracticeGames
from dinobot.games.dino.sim.simulator import Simulator
from dinobot.games.dino.sim.snapshot import Snapshot
from dinobot.games.dino.sim.timing import PRACTICE, Conditions

GAMES = 200


def beginnings(retry, explored=False, steps=400):
    """Let games run into their first cactus, and return the crashes and the beginnings, each with its game's facts."""
    games = PracticeGames(GAMES, Conditions(), PRACTICE_STEPS, retry)
    over, crashes, begun = np.zeros(GAMES, bool), {}, []
    games.reset(seed=0)
    for _ in range(steps):
        observations, _, crashed, truncated, _ = games.step(np.full(GAMES, NOTHING))
        games.review(np.full(GAMES, explored))
        clocks = games.simulator.clocks
        for row in np.flatnonzero(crashed):
            crashes.setdefault(clocks["delay_ms"][row], clocks["steps"][row])  # no two games draw the same delay
        begun += [(row, clocks["delay_ms"][row], clocks["steps"][row]) for row in np.flatnonzero(over)]
        assert (observations[over] == observations[over, :1]).all(), "a beginning has no earlier frames"
        over = crashed | truncated
    return crashes, begun


def test_a_retry_begins_a_second_or_two_before_a_crash_in_that_games_conditions():
    crashes, begun = beginnings(retry=0.25)
    retries = [(row, crashes[delay_ms] - steps) for row, delay_ms, steps in begun if steps]
    assert {row for row, _ in retries} == set(range(3, GAMES, 4))
    assert all(SNAPSHOT_EVERY - 1 <= ahead < 2 * SNAPSHOT_EVERY for _, ahead in retries)


@pytest.mark.parametrize(("retry", "explored"), [(0.0, False), (0.5, True)])
def test_nothing_is_retried_without_the_setting_or_after_random_actions(retry, explored):
    _, begun = beginnings(retry, explored)
    assert len(begun) > GAMES
    assert {steps for *_, steps in begun} == {0}


def test_a_retry_that_goes_well_is_cut_off_soon(shipped):
    games, lengths, ages = PracticeGames(GAMES, Conditions(), PRACTICE_STEPS, 0.5), set(), np.zeros(GAMES, int)
    observations, _ = games.reset(seed=0)
    for step in range(300):
        actions = np.full(GAMES, NOTHING) if step < 110 else shipped.act(observations)
        observations, _, crashed, truncated, _ = games.step(actions)
        games.review(np.zeros(GAMES, bool))
        ages += 1
        lengths |= set(ages[truncated])
        ages[crashed | truncated] = 0
    assert lengths == {RETRY_STEPS}


def test_a_game_from_a_snapshot_goes_on_as_the_original_does():
    one, other = (Simulator(3, PRACTICE, np.random.default_rng(seed)) for seed in (0, 1))
    Snapshot.of(one).take(np.array([0])).put(np.array([2]), other)
    for _ in range(30):
        one.step(np.full(3, JUMP))
        other.step(np.full(3, JUMP))
    np.testing.assert_equal(other.observations[2], one.observations[0])
    assert not np.array_equal(other.observations[1], one.observations[1])


def test_the_setting_max_delay_sets_the_delays_of_practice_and_names_the_measure(monkeypatch):
    made = []
    monkeypatch.setattr(training, "PracticeGames", lambda *given: made.append(PracticeGames(*given)) or made[0])
    trainer, evaluator = training.make_trainer(Plan(DINO, DINO.preset("default").changed({"max_delay": 150})))
    trainer.start()
    trainer.close()
    assert 140 < made[0].simulator.clocks["delay_ms"].max() <= 150
    assert "150 ms" in evaluator.measure
