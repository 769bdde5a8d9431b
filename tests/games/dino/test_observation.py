import cv2
import numpy as np
import pytest

from dinobot.games.dino.sim.env import SimulatedDino
from dinobot.games.dino.sim.observation import Place, push, read_shades, to_frame, to_picture
from dinobot.games.dino.sim.own_observation import own_preprocessor
from dinobot.games.dino.sim.scenery import DARK, FAINT, INK_ALONE, LIGHT, draw
from dinobot.games.dino.sim.timing import Conditions
from dinobot.runtime.code import as_part


def third_night(model, dark):
    """Each step's picture, key and directly drawn observation, from the evening to the morning after."""
    game, action = SimulatedDino(Conditions(head_start=True)), 0
    observation, _ = game.reset(seed=1)
    game.simulator.games["distance"] = 2090 * 40
    game.simulator.scores[:] = 0
    for _ in range(320):
        yield draw(game.simulator, DARK if dark else LIGHT)[0], action, observation
        action = int(model.act(observation[None])[0])
        observation, _, crashed, *_ = game.step(action)
        assert not crashed


def on_screen(picture, scale, mirrored):
    large = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_NEAREST_EXACT)
    desktop = cv2.copyMakeBorder(large[:, ::-1] if mirrored else large, 40, 9, 17, 30, cv2.BORDER_CONSTANT, value=99)
    return cv2.cvtColor(desktop, cv2.COLOR_GRAY2BGRA), Place(17, 40, scale, mirrored)


@pytest.mark.parametrize("dark", [False, True])
@pytest.mark.parametrize(("scale", "mirrored"), [(1, False), (4 / 3, True), (1.5, False), (3.2, False)])
def test_a_screen_picture_gives_the_frame_that_the_simulator_draws(shipped, dark, scale, mirrored):
    errors, contrasts = [], []
    for picture, action, observation in third_night(shipped, dark):
        seen = to_picture(*on_screen(picture, scale, mirrored))
        if shades := read_shades(seen):
            errors.append(np.abs(to_frame(seen, shades, action).astype(int) - observation[-1]).sum() / 255)
            contrasts.append(shades.ink - shades.background)
    assert len(errors) >= 316
    assert min(contrasts) < -80 < 80 < max(contrasts)
    assert min(map(abs, contrasts)) < 15
    assert np.median(errors) == 0
    assert max(errors) < 1  # in cells; an outline can hide a little of the figure behind it


def test_the_third_night_has_a_full_moon_over_the_dino(shipped):
    skies = [picture[35:65, 12:110] for picture, _, _ in third_night(shipped, dark=False)]
    assert max(np.count_nonzero(sky == 255 - FAINT) for sky in skies) > 1000


@pytest.mark.parametrize("picture", [np.zeros((150, 600)), np.random.default_rng(0).integers(256, size=(150, 600))])
def test_what_is_not_the_game_has_no_shades(picture):
    assert read_shades(picture.astype(np.uint8)) is None


def test_frames_stack_oldest_first():
    observation = push(push(None, np.full((1, 1), 1)), np.full((1, 1), 2))
    assert observation.ravel().tolist() == [1, 1, 1, 2]


@pytest.mark.parametrize("look", [LIGHT, DARK])
def test_an_own_observation_gets_the_same_ink_from_a_screen_by_day_and_night_as_from_the_simulator(shipped, look):
    preprocessor = own_preprocessor(as_part(np.copy))
    game, compared = SimulatedDino(Conditions(head_start=True)), 0
    observation, _ = game.reset(seed=1)
    game.simulator.games["distance"] = 2090 * 40
    for _ in range(100):
        if shades := read_shades(picture := draw(game.simulator, look)[0]):
            seen, drawn = (
                preprocessor.to_frame(picture, shades, 0),
                preprocessor.from_ink(draw(game.simulator, INK_ALONE)),
            )
            compared += np.array_equal(seen, drawn[0]) and drawn.any()
        observation = game.step(int(shipped.act(observation[None])[0]))[0]
    assert compared >= 97  # at dusk there is a moment without contrast
