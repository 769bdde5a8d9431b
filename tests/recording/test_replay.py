import dataclasses
import json
from pathlib import Path

import cv2
import imageio_ffmpeg
import numpy as np
import pytest

from dinobot.games.dino.game import DINO
from dinobot.games.dino.play import Limits, play
from dinobot.games.dino.replay.explain import importance
from dinobot.games.dino.sim.env import SimulatedDino
from dinobot.games.dino.sim.keys import JUMP
from dinobot.rl.feature_maps import find_empty


def test_the_recordings_own_model_gives_its_values_again(cli, recorded, reckless):
    Path("own").write_bytes(reckless.to_bytes())
    result = json.loads(cli("replay", recorded, "--model", "own", "--json")[1])
    assert result["differing_steps"] == 0
    assert result["largest_value_difference"] < 1e-4


def test_another_model_differs_where_it_would_have_acted_otherwise(cli, recorded, shipped, steps):
    expected = sum(step.acted and shipped.act(step.observation[None])[0] != step.action for step in steps[50:310])
    arguments = "--model", DINO.model_path(None), "--from", 2.5, "--to", "0:15.5", "--json"
    assert json.loads(cli("replay", recorded, *arguments)[1])["differing_steps"] == expected > 0


def test_what_matters_for_a_jump_includes_the_obstacle_and_no_empty_cell(shipped):
    steps = play(SimulatedDino(), shipped.decide, Limits(games=1), seed=0)
    jump = next(step for step in steps if step.action == JUMP and step.time_s > 3.5)
    heat = importance(shipped, jump.observation[None], np.array([JUMP]))[0]
    assert heat[:, 12:].max() > 100
    assert not heat[~jump.observation[..., :-1].any(axis=0)].any()


def test_the_steps_before_a_crash_show_what_mattered(shipped):
    blind = dataclasses.replace(shipped, margin=1000.0)  # it runs into the first cactus, and sees that coming
    last = list(play(SimulatedDino(), blind.decide, Limits(games=1), seed=0))[-4:]
    heat = importance(shipped, np.array([step.observation for step in last]), np.zeros(4))
    assert (heat.max(axis=(1, 2)) > 200).all()


@pytest.mark.parametrize("name", ["-a b:c.mp4", "clip.GIF"])
def test_a_video_shows_the_chosen_stretch_at_true_speed(cli, recorded, steps, name):
    assert cli("replay", recorded, f"--video={name}", "--from", 3, "--to", 5.5)[0] == 0
    reader = imageio_ffmpeg.read_frames(str(Path(name).absolute()))
    facts = next(reader)
    frames = [np.frombuffer(frame, np.uint8).reshape(*facts["size"][::-1], 3) for frame in reader]
    assert (len(frames), facts["fps"]) == (50, 20)
    errors = [np.abs(frames[25][28:178, 20:620, 1].astype(int) - step.picture).mean() for step in steps[60:110]]
    assert np.argmin(errors) == 25


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--video", "clip.avi"], ".mp4 or .gif"),
        (["--html", "taken"], "--force"),
        (["--html", "nowhere/page.html"], "no folder"),
        (["--from", "soon"], "not a time"),
        (["--from", "9:00"], "No step lies"),
        (["--from", "5", "--to", "2"], "No step lies"),
        (["--crash", "99"], "leave out --crash"),
    ],
)
def test_a_bad_request_gets_one_line(refused, recorded, arguments, words):
    Path("taken").write_text("mine")
    assert words in refused("replay", recorded, *arguments)
    assert Path("taken").read_text("utf-8") == "mine"


def test_not_even_force_overwrites_the_recording(refused, recorded):
    assert "input" in refused("replay", recorded, "--html", recorded, "--force")
    assert "another of its results" in refused("replay", recorded, "--html", "a.mp4", "--video", "./a.mp4")


def test_not_even_force_overwrites_the_run_that_is_given_as_the_model(refused, recorded, shipped):
    Path("run").mkdir()
    Path("run/model.safetensors").write_bytes(shipped.to_bytes())
    assert "input" in refused("replay", recorded, "--model", "run", "--html", "run/model.safetensors", "--force")
    assert "input" in refused("maps", "--model", "run", "--out", "run/curve.png", "--force")
    assert Path("run/model.safetensors").read_bytes() == shipped.to_bytes()


def test_maps_are_drawn_for_the_simulator_and_for_a_recording(cli, refused, recorded, steps):
    simulated = json.loads(cli("maps", "--out", "a.png", "--steps", 300, "--json")[1])
    from_file = json.loads(cli("maps", "--out", "b.png", "--recording", recorded, "--step", 85, "--json")[1])
    assert (simulated["steps"], from_file["steps"], from_file["step"]) == (300, len(steps), 85)
    assert [layer["maps"] for layer in simulated["convolutions"]] == [32, 32]
    assert not np.array_equal(cv2.imread("a.png"), cv2.imread("b.png"))
    assert "no step 9999" in refused("maps", "--out", "c.png", "--recording", recorded, "--step", 9999)


def test_a_map_that_cannot_fire_is_counted_as_empty(shipped, steps):
    model = shipped.copy()
    model.network.body.far.bias.data[:] = 1e6
    model.network.body.far.bias.data[[3, 7]] = -1e6
    assert np.flatnonzero(find_empty(model, (step.observation for step in steps))[1]).tolist() == [3, 7]
