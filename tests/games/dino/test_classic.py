"""The textbook DQN goes through the same commands, environments and recordings as the default one."""

import json
from pathlib import Path

import numpy as np
import pytest

from dinobot.cli.main import run
from dinobot.games.dino.game import DINO
from dinobot.games.dino.sim.env import SimulatedDino
from dinobot.games.dino.sim.observation import read_shades
from dinobot.games.dino.sim.preprocessing import GREY
from dinobot.games.dino.sim.scenery import DARK, LIGHT, draw
from dinobot.recording.file import Recording
from dinobot.rl.model import Model


@pytest.fixture(scope="module")
def classic(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classic")
    assert run(f"train --preset classic --steps 160 --set warmup=64 --set width=8 --out {folder}".split()) == 0
    return folder


def test_the_network_has_the_published_size():
    settings = DINO.preset("classic")
    network = Model.untrained(DINO.task(settings.observation), settings, 0).network
    layers = [(4 * 8 * 8, 32), (32 * 4 * 4, 64), (64 * 3 * 3, 64), (64 * 7 * 7, 512), (512, 3)]
    assert sum(weights.numel() for weights in network.parameters()) == sum((a + 1) * b for a, b in layers)


def test_a_grey_frame_shows_the_picture_alike_in_both_themes():
    game = SimulatedDino(preprocessor=GREY)
    game.reset(seed=0)
    observations = [game.step(0)[0] for _ in range(75)]
    np.testing.assert_equal(observations[-1][:-1], observations[-2][1:])
    for picture in (draw(game.simulator, look)[0] for look in (LIGHT, DARK)):
        frame = GREY.to_frame(picture, read_shades(picture), 0)
        assert np.abs(frame.astype(int) - observations[-1][-1])[50:].max() < 3  # below the clouds, whose shade differs
        assert (np.median(frame), frame.max()) == (0, 255)


def test_it_is_evaluated_played_recorded_and_shown(cli, refused, classic):
    assert json.loads(cli("eval", "--model", classic, "--points", 100, "--json")[1])["crashes"] >= 1
    cli("play", "--sim", "--model", classic, "--games", 1, "--seed", 0, "--record", "game")
    assert next(iter(Recording("game"))).observation.shape == (4, 84, 84)
    result = json.loads(cli("replay", "game", "--model", classic, "--html", "page", "--video", "clip.mp4", "--json")[1])
    assert result["largest_value_difference"] < 1e-4
    assert Path("clip.mp4").stat().st_size > 5000
    maps = json.loads(cli("maps", "--recording", "game", "--out", "maps.png", "--json")[1])
    assert [layer["maps"] for layer in maps["convolutions"]] == [8, 16, 16]
    for command in (("replay", "game"), ("maps", "--recording", "game", "--out", "other.png")):
        assert "expects grey-84x84" in refused(*command, "--model", DINO.model_path(None))


@pytest.mark.browser
def test_it_plays_the_real_game(cli, classic):
    cli("play", "--model", classic, "--headless", "--max-score", 20, "--record", "game")
    seen, simulated = list(Recording("game"))[-1].observation[-1], SimulatedDino(preprocessor=GREY).reset(seed=0)[0][-1]
    assert seen.shape == simulated.shape
    assert seen.mean() == pytest.approx(simulated.mean(), rel=0.4)
