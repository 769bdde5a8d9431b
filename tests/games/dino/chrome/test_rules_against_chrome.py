from collections import Counter

import numpy as np
import pytest

from dinobot.games.dino.sim import rules
from dinobot.games.dino.sim.keys import KEY_EVENTS, NOTHING
from dinobot.games.dino.sim.simulator import Simulator
from dinobot.games.dino.sim.timing import Conditions
from tests.games.dino.chrome.lockstep import copy_obstacle, lock_step

pytestmark = pytest.mark.browser
FRAMES_PER_RATE = 25_000


@pytest.fixture(scope="module")
def real():
    with lock_step() as game:
        yield game


def random_frames(rng, rate_hz):
    frames, held = [], NOTHING
    changes_per_second = rng.choice([1, 4, 12])
    for _ in range(8 * rate_hz):
        wanted = rng.choice(3, p=[0.3, 0.45, 0.25]) if rng.random() < changes_per_second / rate_hz else None
        events = [] if wanted is None else [int(event) for event in KEY_EVENTS[held, wanted] if event]
        held = held if wanted is None else wanted
        # Multiples of 1/64 add up exactly, so both clocks see the same dt.
        frames.append((round(64 * max(1000 / rate_hz + rng.normal(0, 1), 1)) / 64, events))
    return frames


def follow(states, frames, seen):
    """Run our rules beside the real game's states. Only the random draw of each new obstacle is copied."""
    game, obstacles = np.zeros(1, rules.GAME)[0], np.zeros(rules.MAX_OBSTACLES, rules.OBSTACLE)
    rules.start(game, states[0]["x"])
    game["speed"], game["running_ms"] = states[0]["speed"], states[0]["running_ms"]
    for state, (dt_ms, events) in zip(states[1:], frames, strict=False):
        for event in events:
            rules.press(game, event)
        rules.update(game, obstacles, dt_ms)
        assert game["obstacle_count"] == len(state["obstacles"])
        for ours, theirs in zip(obstacles, state["obstacles"], strict=False):
            if ours["x"] == rules.WIDTH + rules.KIND_WIDTH[ours["kind"]]:
                assert theirs[2] == rules.WIDTH + rules.KIND_WIDTH[theirs[0]]
                copy_obstacle(theirs, ours)
            assert (ours["x"], ours["wings_up"]) == (theirs[2], theirs[7])
        assert (game["y"], game["crashed"]) == (state["y"], state["crashed"])
        assert (game["speed"], game["distance"]) == pytest.approx((state["speed"], state["distance"]))
        if not state["crashed"]:
            assert all(game[name] == state[name] for name in ("ducking", "airborne", "dropping"))

        seen.update(["frames", ("speed", int(state["speed"]))])
        seen.update(name for name in ("ducking", "dropping", "crashed") if state[name])
        if state["obstacles"] and state["obstacles"][0][2] < state["x"] + 44:
            kind, group, _, y, *_ = state["obstacles"][0]
            seen["met", kind, y if kind == rules.BIRD else group] += 1


@pytest.mark.parametrize("rate_hz", [30, 60, 144, 240, 360])
def test_positions_and_crashes_equal_the_real_games(real, rate_hz):
    rng, seen = np.random.default_rng(rate_hz), Counter()
    while seen["frames"] < FRAMES_PER_RATE or seen["crashed"] < 250:
        frames = random_frames(rng, rate_hz)
        running_ms = 0 if rng.random() < 0.03 else 2990
        follow(real.call("play", min(rng.uniform(6, 13.7), 13), running_ms, frames), frames, seen)

    assert min(seen["speed", speed] for speed in range(6, 14)) > 300
    assert min(seen["met", kind, group] for kind in (0, 1) for group in (1, 2, 3)) > 5
    assert min(seen["met", rules.BIRD, y] for y in (50, 75, 100)) > 5
    assert seen["ducking"] > 1000
    assert seen["dropping"] > 150


def features(obstacles, speed):
    found = Counter()
    kinds = [obstacle[0] for obstacle in obstacles]
    for index, (kind, group, _, y, width, gap_px, offset, _) in enumerate(obstacles):
        least = int(width * speed + 0.6 * rules.KIND_GAP[kind] + 0.5)
        assert least <= gap_px <= int(1.5 * least + 0.5)
        run = sum(kinds[max(index - length, 0) : index + 1] == [kind] * (length + 1) for length in range(3))
        found.update([("shape", kind, group, y, offset), ("gap", int(7.99 * (gap_px / least - 1))), ("run", run)])
    return found


@pytest.mark.parametrize("speed", [6.5, 7.5, 8.4, 8.6, 13])
def test_obstacles_are_drawn_with_the_real_games_odds(real, speed):
    count, game, ours = 20_000, np.zeros(1, rules.GAME)[0], []
    rules.start(game, 20)
    game["speed"], obstacle = speed, np.zeros(1, rules.OBSTACLE)[0]
    for _ in range(count):
        rules.spawn(game, obstacle)
        ours.append(obstacle[["kind", "group", "x", "y", "width", "gap_px", "speed_offset", "wings_up"]].item())
    expected, found = features(real.call("spawn", speed, count), speed), features(ours, speed)
    assert {key for key in found if key[0] != "gap"} == {key for key in expected if key[0] != "gap"}
    for key in expected:
        assert abs(found[key] - expected[key]) < 6 * (found[key] + expected[key]) ** 0.5, key


def test_on_a_fast_screen_the_dino_stays_at_the_left_edge_as_it_can_in_the_simulator():
    with lock_step(frame_ms=7) as real:
        x = real.call("state")["x"]
    games = Simulator(1000, Conditions(np.array([144.0])), np.random.default_rng(0)).games
    assert x == games["x"].min() == 0
