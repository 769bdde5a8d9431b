import time
from contextlib import closing

import numpy as np
import pytest

from dinobot.games.dino.chrome.screen import Screen, find, guesses
from dinobot.games.dino.sim.keys import NOTHING
from dinobot.games.dino.sim.observation import read_shades, to_frame
from dinobot.games.dino.sim.simulator import Simulator
from dinobot.games.dino.sim.timing import Conditions
from tests.games.dino.chrome.lockstep import copy_obstacle, lock_step

pytestmark = pytest.mark.browser


@pytest.fixture(params=[(), ("--force-dark-mode",)], ids=["light", "dark"])
def scene(request):
    """The real game, and a function that takes its picture from the screen."""
    with lock_step(*request.param) as real, closing(Screen()) as screen:
        real.call("play", 6, 0, [(16, [])])
        time.sleep(0.3)
        reading = real.page.read()
        guess = guesses(reading.layout)[0]
        place = find(screen.grab(guess, 100), reading.canvas, guess)
        yield real, lambda: screen.grab(place).picture(place)


def simulated_frame(state):
    simulator = Simulator(1, Conditions(), np.random.default_rng(0))
    game = simulator.games[0]
    for name in ("x", "y", "ducking", "airborne"):
        game[name] = state[name]
    game["obstacle_count"], game["crashed"] = len(state["obstacles"]), True  # a crashed game is drawn but not moved
    for theirs, ours in zip(state["obstacles"], simulator.obstacles[0], strict=False):
        copy_obstacle(theirs, ours)
    simulator.clocks["shift_x"] = simulator.clocks["shift_y"] = 0
    simulator.step(np.array([NOTHING]))
    return simulator.observations[0, -1]


def difference(picture, state):
    """The ink that differs between the screen's frame and the simulator's, as a share of the simulator's."""
    expected = simulated_frame(state).astype(float)
    return np.abs(to_frame(picture, read_shades(picture), NOTHING) - expected).sum() / expected.sum()


def test_the_simulator_draws_what_the_screen_shows(scene):
    real, take_picture = scene
    poses, shapes, differences = [[], [4], [1]], set(), []
    while len(shapes) < 8 or len(differences) < 15:
        wait = 22 + 8 * (len(differences) % 2)  # long enough apart for a bird to flap
        frames = [(16, [])] * wait + [(16, poses[len(differences) % 3])] + [(16, [])] * 6
        state = real.call("play", 12, 3000, frames)[-1]
        kind, group, *_, wings_up = state["obstacles"][0]
        time.sleep(0.15)
        shapes.add((kind, group, wings_up))
        differences.append(difference(take_picture(), state))
    assert np.mean(differences) < 0.12
    assert max(differences) < 0.2


def test_the_observation_holds_through_dusk_and_under_the_full_moon(scene):
    real, take_picture = scene
    state = real.call("play", 12, 3000, [(16, [])] * 30)[-1]
    real.run(
        """const night = Runner.getInstance().horizon.nightMode;
        Object.assign(night, {currentPhase: 3, opacity: 1, xPos: 30});
        night.draw();"""
    )
    time.sleep(0.2)
    real.run("document.documentElement.classList.add('inverted')")
    pictures, end = [], time.monotonic() + 1.8
    while time.monotonic() < end:
        pictures.append(take_picture())
        time.sleep(0.005)

    readable = [(picture, shades) for picture in pictures if (shades := read_shades(picture))]
    contrasts = [shades.ink - shades.background for _, shades in readable]
    assert min(contrasts) < -70 < 70 < max(contrasts)
    assert min(map(abs, contrasts)) < 25
    assert len(readable) > 0.9 * len(pictures)
    assert (pictures[0][35:65, 35:65] != readable[0][1].background).mean() > 0.8, "the moon is out"
    assert max(difference(picture, state) for picture, _ in readable) < 0.2
