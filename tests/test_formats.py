"""Files of every released format open, whole. `formats/N` was written by a release of format N, and never changes."""

import json
import shutil
from pathlib import Path

import pytest

import dinobot
from dinobot.recording.file import Recording

RELEASED = sorted((Path(__file__).parent / "formats").iterdir())


@pytest.mark.parametrize("folder", RELEASED, ids=lambda folder: folder.name)
def test_an_old_model_gives_the_values_in_its_old_recording(cli, folder):
    result = json.loads(cli("replay", folder / "recording", "--model", folder / "run", "--html", "page", "--json")[1])
    assert result["steps"] == len([step.picture for step in Recording(folder / "recording")]) > 80
    assert result["games"][0]["crashed"]
    assert result["largest_value_difference"] < 1e-4


@pytest.mark.parametrize("folder", RELEASED, ids=lambda folder: folder.name)
@pytest.mark.parametrize("repeated", [True, False], ids=["settings repeated", "settings left out"])
def test_an_old_run_resumes(cli, folder, repeated):
    shutil.copytree(folder / "run", "run")
    stored = json.loads(Path("run/settings.json").read_text())
    settings = [f"--set={name}={stored[name]}" for name in stored.keys() - {"format", "game", "seed", "live", "start"}]
    status, _, errors = cli("train", "--out", "run", "--steps", 1280, *(settings if repeated else ()))
    assert status == 0
    assert "at 640 steps" in errors


@pytest.mark.parametrize(("game", "steps"), [("othello", 1500), ("treacherous-turn", 400)])
def test_an_old_run_of_another_game_resumes(cli, game, steps):
    shutil.copytree(RELEASED[0] / game, "run")
    status, _, errors = cli("train", game, "--out", "run", "--steps", 2000)
    assert status == 0
    assert f"at {steps:,} steps" in errors


@pytest.mark.parametrize(
    ("game", "model", "moves", "values"),
    [
        ("connect4", "connect4.safetensors", "4453", [0.0186, 0.0044, -0.0287, 0.0792, 0.0881, 0.0186, 0.1284]),
        ("othello", "othello", "f5d6", [0.2921, -0.1547, 0.1087, -0.0739, -0.0849]),
    ],
)
def test_an_old_board_model_gives_the_values_that_it_gave(cli, game, model, moves, values):
    Path("moves").write_text(moves)
    (found,) = json.loads(cli("analyse", game, "moves", "--model", RELEASED[0] / model, "--json")[1])["positions"]
    assert list(found["values"].values()) == pytest.approx(values, abs=2e-4)


@pytest.mark.parametrize(("changes", "observation"), [((), "sided"), (("--set", "observation=planes"), "planes")])
def test_an_old_connect4_model_is_trained_on_with_its_values_intact(cli, changes, observation):
    old = RELEASED[0] / "connect4.safetensors"
    for steps in (1, 600):  # both before the first update; the second resumes
        assert cli("train", "connect4", "--model", old, "--out", "run", "--steps", steps, *changes)[0] == 0
    assert dinobot.load_model("connect4", "run").task.observation == observation
    Path("moves").write_text("4453\n44532")
    before, after = (cli("analyse", "connect4", "moves", "--model", model)[1] for model in (old, "run"))
    assert before == after
