import subprocess
import sys
import threading

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from dinobot.games.dino.sim import rules
from dinobot.games.dino.sim.env import SimulatedDino, SimulatedDinos
from dinobot.games.dino.sim.keys import DUCK, JUMP, NOTHING
from dinobot.games.dino.sim.scoring import GAME_POINTS, Totals, evaluate
from dinobot.games.dino.sim.simulator import Simulator
from dinobot.games.dino.sim.timing import Conditions, eval_conditions


def simulator(count, seed=0, **conditions):
    return Simulator(count, Conditions(**conditions), np.random.default_rng(seed))


def history(games, steps=150):
    actions = np.random.default_rng(1).integers(3, size=steps)
    return [games.step(np.full(len(games.games), action)) or games.observations[0] for action in actions]


def test_a_single_game_is_the_first_of_a_batch_with_the_same_seed():
    np.testing.assert_equal(history(simulator(1)), history(simulator(50)))
    assert not np.array_equal(history(simulator(1)), history(simulator(1, seed=1)))


def test_games_draw_their_timing_from_the_live_ranges():
    games = simulator(5000)
    ranges = {"delay_ms": (15, 60), "jitter_ms": (0.3, 1.8), "shift_x": (-1, 1), "shift_y": (-1, 1)}
    for name, limits in ranges.items():
        assert (games.clocks[name].min(), games.clocks[name].max()) == pytest.approx(limits, rel=0.02)
    assert set(games.games["x"]) == set(range(12, 30))
    assert set(games.games["speed"]) == {rules.START_SPEED}


@pytest.mark.parametrize(("rate_hz", "range_ms"), [(30, (15, 60)), (120, (7.5, 37.5)), (360, (2.5, 22.5))])
def test_the_usual_delays_are_shorter_on_a_fast_screen_but_a_given_one_is_kept(rate_hz, range_ms):
    usual, given = (Simulator(5000, eval_conditions(rate_hz, ms), np.random.default_rng(0)) for ms in (None, 40))
    assert (usual.clocks["delay_ms"].min(), usual.clocks["delay_ms"].max()) == pytest.approx(range_ms, rel=0.02)
    assert set(given.clocks["delay_ms"]) == {40}


@pytest.mark.parametrize(("rate_hz", "least", "most"), [(30, 12, 29), (75, 0, 29), (120, 0, 8), (360, 0, 8)])
def test_the_dino_stands_further_left_on_a_fast_screen(rate_hz, least, most):
    def places(**changes):
        return set(Simulator(2000, eval_conditions(rate_hz)._replace(**changes), np.random.default_rng(0)).games["x"])

    assert places() == set(range(least, most + 1))
    assert places(misplaced=0.5) == set(range(30))
    assert places(dino_x=0) == {0}


def test_a_game_after_a_crash_runs_one_update_a_frame():
    assert set(simulator(500).clocks["updates_per_frame"]) == {1, 2, 3}
    assert set(simulator(500, restarted=1.0).clocks["updates_per_frame"]) == {1}


@pytest.mark.parametrize(("delay_ms", "steps"), [(15, 1), (60, 2), (110, 3)])
def test_a_key_takes_effect_after_its_delay(delay_ms, steps):
    games, airborne = simulator(500, min_delay_ms=delay_ms, max_delay_ms=delay_ms), []
    for _ in range(steps):
        games.step(np.full(500, JUMP))
        airborne.append(games.games["airborne"].mean())
    assert airborne[-1] > 0.95
    assert max(airborne[:-1], default=0) < 0.05


def test_a_held_jump_jumps_again_after_landing():
    games, heights = simulator(1), []
    for _ in range(40):
        games.step(np.array([JUMP]))
        heights.append(games.games["y"][0] < 30)
    assert np.count_nonzero(np.diff(heights)) >= 5


def test_the_last_column_shows_the_last_four_keys():
    games = simulator(1)
    for action in (DUCK, JUMP, NOTHING, DUCK):
        games.step(np.array([action]))
    assert games.observations[0, :, [0, -1], -1].T.tolist() == [[0, 255], [255, 0], [0, 0], [0, 255]]


def test_a_finished_game_shows_its_end_and_restarts_a_step_later():
    games = SimulatedDinos(1, Conditions(), max_steps=5)
    games.reset(seed=0)
    outcomes = [games.step([JUMP]) for _ in range(6)]
    assert [bool(outcome[3][0]) for outcome in outcomes] == [False] * 4 + [True, False]
    assert outcomes[4][4]["score"] > 0 == outcomes[5][4]["score"]
    assert (outcomes[5][0][0] == outcomes[5][0][0, 0]).all()


def test_the_single_game_passes_gymnasiums_checker():
    check_env(SimulatedDino(), skip_render_check=True)


@pytest.mark.parametrize("action", [-1, 3])
def test_an_action_that_does_not_exist_is_refused(action):
    one, many = SimulatedDino(), SimulatedDinos(1, Conditions(), 5)
    for game, given in ((one, action), (many, [action])):
        game.reset(seed=0)
        with pytest.raises(ValueError, match="0, 1 or 2"):
            game.step(given)


def finished(policy, points, rate_hz=60, threads=1):
    totals = Totals()
    for _ in evaluate(policy, totals, points, [0], eval_conditions(rate_hz), threads=threads):
        pass
    return totals


def test_doing_nothing_ends_every_game_at_the_first_cactus():
    totals = finished(lambda observations: np.zeros(len(observations), int), 5000)
    assert totals.crashes == totals.games
    assert totals.points >= 5000
    assert 40 < totals.points / totals.crashes < 48  # 3 s of clear ground, then 570 px: about 1,750 px in all


def test_threads_share_an_evaluation_without_changing_its_counts():
    seen = set()

    def jump_too_early(observations):
        seen.add(threading.get_ident())
        return observations[:, -1, 13, 40:46].any(axis=1).astype(int)

    alone = finished(jump_too_early, 100_000)
    assert len(seen) == 1
    assert finished(jump_too_early, 100_000, threads=2) == alone
    assert len(seen) > 1


@pytest.mark.parametrize("rate_hz", [30, 60, 120, 144, 240, 360])
@pytest.mark.lengthy
def test_the_shipped_model_finishes_its_games_at_every_frame_rate(shipped, rate_hz):
    totals = finished(shipped.act, 30 * GAME_POINTS, rate_hz)
    assert totals.points / max(totals.crashes, 1) >= 100_000
    assert totals.key_downs / totals.seconds < 3
    assert totals.idle_key_downs < 0.1 * totals.key_downs


def test_key_downs_are_idle_until_the_first_cactus_is_within_300_px():
    totals = finished(lambda observations: np.where(observations[:, -1, -1, -1], NOTHING, DUCK), 5000)
    assert totals.key_downs / totals.seconds == pytest.approx(10, rel=0.02)
    # The last 300 px pass at a little under 6 px a frame, in about 0.9 s.
    assert (totals.key_downs - totals.idle_key_downs) / totals.games == pytest.approx(9, abs=1)


def test_the_game_needs_neither_torch_nor_a_browser():
    for module, unwanted in (("play", "torch selenium"), ("sim.scoring", "torch selenium"), ("chrome.env", "torch")):
        script = f"import sys, dinobot.games.dino.{module}; print(*sys.modules)"
        assert not set(unwanted.split()) & set(
            subprocess.check_output([sys.executable, "-c", script], text=True).split()
        )
