"""The versions that pyproject.toml allows. These trials download gigabytes."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
CHECKOUT = Path(__file__).parent.parent
SYSTEMS = {  # uv's name for each, and the version of macOS
    "Linux": ("x86_64-manylinux_2_28", ""),
    "Linux on Arm": ("aarch64-manylinux_2_28", ""),
    "Windows": ("x86_64-pc-windows-msvc", ""),
    "macOS 13": ("aarch64-apple-darwin", "13.0"),
    "macOS 14": ("aarch64-apple-darwin", "14.0"),
    "macOS 15": ("aarch64-apple-darwin", "15.0"),
}


def uv(*words, **variables):
    command = [sys.executable, "-m", "uv", "--quiet", *map(str, words)]
    return subprocess.check_output(command, env=os.environ | variables, text=True)


@pytest.mark.parametrize("python", ["3.14", "3.15"])
@pytest.mark.parametrize("system", SYSTEMS)
def test_the_versions_that_pip_would_pick_have_wheels(system, python):
    platform, macos = SYSTEMS[system]
    words = ["pip", "compile", CHECKOUT / "pyproject.toml", "--python-platform", platform, "--python-version", python]
    words += ["--constraint", CHECKOUT / "constraints.txt"] if "Linux" in system else []
    newest, with_wheels = (
        set(re.findall(r"^\S+==\S+", uv(*words, *more, MACOSX_DEPLOYMENT_TARGET=macos or "13.0"), re.MULTILINE))
        for more in ([], ["--only-binary", ":all:"])
    )
    assert any(name.startswith("torch==") for name in newest)
    assert newest == with_wheels, "pip would compile one of these"


@pytest.mark.browser
def test_it_trains_and_plays_with_the_lowest_versions():
    uv("venv", "--python", sys.executable, "lowest")
    uv("pip", "install", "--python", "lowest", "--resolution", "lowest-direct", "--no-cache", "--editable", CHECKOUT)

    def run(command):
        return json.loads(subprocess.check_output(["lowest/bin/dinobot", *command.split(), "--json"]))

    run("train --steps 2000000 --out dino")
    assert run("play --model dino --games 1 --max-score 90 --record game")["games"][0]["score"] >= 90
    assert run("replay game --video clip.mp4 --html page.html")["steps"] > 100
    assert run("maps --out maps.png --steps 100")["steps"] == 100
    run("train othello --steps 100000 --out othello")
    assert run("eval othello --model othello")["wins"] > 120
    assert run("play treacherous-turn --gif turn.gif")["hearts_without_bow"] == 7
    assert run("doctor")["checks"][2]["status"] == "ok"
