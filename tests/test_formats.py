"""Files of every released format open, whole. `formats/N` was written by a release of format N, and never changes."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

import dinobot
from dinobot.recording.file import Recording

RELEASED = sorted((Path(__file__).parent / "formats").iterdir())
CHECKSUMS = {
    "1/connect4-run": "03a037de8562e8ad",
    "1/connect4-tuples-begun": "6e56a13519c341fe",
    "1/connect4-tuples.safetensors": "d698b370da2dfb87",
    "1/connect4.safetensors": "f46a18086e7ac910",
    "1/othello": "20cb4366c08ab598",
    "1/othello-tuples-begun": "c24b0bf9f1a3715e",
    "1/othello-tuples.safetensors": "0fba3ab1904c1026",
    "1/recording": "139ed5b09d8e9c73",
    "1/run": "f6100a4f71629a92",
    "1/stand-in": "0c5b9733024ff5c6",
    "1/treacherous-turn": "f0d44300e44df05e",
}


def test_no_fixture_has_been_edited():
    """If an old file no longer opens, it is the program that needs a migration."""
    found = {}
    for path in (path for folder in RELEASED for path in folder.iterdir()):
        content = b"".join(file.read_bytes() for file in (path, *sorted(path.rglob("*"))) if file.is_file())
        found[f"{path.parent.name}/{path.name}"] = hashlib.sha256(content).hexdigest()[:16]
    assert found == CHECKSUMS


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
    stored = json.loads(Path("run/settings.json").read_text("utf-8"))
    settings = [f"--set={name}={stored[name]}" for name in stored.keys() - {"format", "game", "seed", "live", "start"}]
    status, _, errors = cli("train", "--out", "run", "--steps", 1280, *(settings if repeated else ()))
    assert status == 0
    assert "at 640 steps" in errors


def test_an_old_live_run_has_its_snapshots_and_resumes_with_its_experience():
    shutil.copytree(RELEASED[0] / "stand-in", "run")
    assert [each["steps"] for each in dinobot.view("run")["snapshots"]] == [0, 130]
    # Updates begin after 200 steps, which the second sitting alone would not reach.
    assert dinobot.train(out="run", steps=230).history[-1]["updates"] > 0


@pytest.mark.parametrize(("name", "steps"), [("othello", 1500), ("connect4-run", 320), ("treacherous-turn", 400)])
def test_an_old_run_of_another_game_resumes(cli, name, steps):
    shutil.copytree(RELEASED[0] / name, "run")
    status, _, errors = cli("train", name.removesuffix("-run"), "--out", "run", "--steps", steps + 200)
    assert status == 0
    assert f"at {steps:,} steps" in errors


@pytest.mark.parametrize(
    ("game", "model", "moves", "values"),
    [
        ("connect4", "connect4.safetensors", "4453", [0.0186, 0.0044, -0.0287, 0.0792, 0.0881, 0.0186, 0.1284]),
        ("connect4", "connect4-tuples.safetensors", "4453", [0.1813, 0.2529, 0.1151, 0.1207, 0.1153, 0.5378, 0.2535]),
        ("othello", "othello", "f5d6", [0.2921, -0.1547, 0.1087, -0.0739, -0.0849]),
        ("othello", "othello-tuples.safetensors", "f5d6", [-0.0021, -0.0177, -0.0265, -0.0108, -0.0241]),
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


def test_an_old_board_run_or_model_keeps_its_tower_and_a_new_run_does_not_get_one():
    shutil.copytree(RELEASED[0] / "connect4-run", "resumed")
    for steps in (400, 500):  # the second sitting reads the checkpoint of the first
        dinobot.train("connect4", out="resumed", steps=steps)
        dinobot.train("connect4", out="new", steps=steps, settings={"games": 32, "check_against": "random"})
    dinobot.train("connect4", out="continued", steps=1, model=RELEASED[0] / "connect4.safetensors")
    networks = [dinobot.load_model("connect4", run).task.network for run in ("resumed", "continued", "new")]
    assert networks == ["tower", "tower", "threat-tuples"]
    assert json.loads(Path("continued/settings.json").read_text("utf-8"))["optimiser"] == "muon"  # the tower's preset


@pytest.mark.parametrize(("game", "usual"), [("connect4", "threat-tuples"), ("othello", "safe-tuples")])
def test_a_run_or_model_from_when_tuples_was_the_default_keeps_its_network(game, usual):
    shutil.copytree(RELEASED[0] / f"{game}-tuples-begun", "resumed")
    for steps in (300, 600):  # the second sitting reads the checkpoint of the first
        dinobot.train(game, out="resumed", steps=steps)
        dinobot.train(game, out="new", steps=steps, settings={"games": 32, "width": 4, "check_against": "random"})
    dinobot.train(game, out="continued", steps=1, model=RELEASED[0] / f"{game}-tuples.safetensors")
    networks = [dinobot.load_model(game, run).task.network for run in ("resumed", "continued", "new")]
    assert networks == ["tuples", "tuples", usual]


def test_a_migrated_run_that_began_from_a_model_resumes_although_its_network_is_still_the_default():
    small = {"observation": "planes", "games": 32, "width": 4, "check_against": "random"}
    dinobot.train("connect4", out="first", steps=1, settings=small)
    dinobot.train("connect4", out="run", steps=1, model="first", settings=small)
    stored = json.loads(Path("run/settings.json").read_text("utf-8"))
    del stored["greed"], stored["resign"]
    Path("begun").mkdir()
    Path("begun/settings.json").write_text(json.dumps(stored), "utf-8")
    for steps in (100, 200):
        assert dinobot.train("connect4", out="begun", steps=steps, model="first").steps >= steps
