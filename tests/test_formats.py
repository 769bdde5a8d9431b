"""Files of every released format open, whole. `formats/N` was written by a release of format N, and never changes."""

import json
import shutil
from pathlib import Path

import pytest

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
