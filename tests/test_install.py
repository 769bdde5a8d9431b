import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parent.parent


def run(*command, **options):
    return subprocess.run([*map(str, command)], check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def wheel():
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", CHECKOUT)
    return next(Path("dist").glob("*.whl"))


def git_url():
    shutil.copytree(CHECKOUT, "source", ignore=shutil.ignore_patterns(".git", ".venv", ".*_cache", "build", "runs"))
    for command in (
        ["init", "-q"],
        ["add", "."],
        ["-c", "user.name=t", "-c", "user.email=t@localhost", "commit", "-qm", "t"],
    ):
        run("git", "-C", "source", *command)
    return f"git+{Path('source').absolute().as_uri()}"


@pytest.mark.browser
@pytest.mark.parametrize("source", [wheel, git_url])
def test_it_plays_and_replays_when_installed_outside_the_checkout(source):
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "-q",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "-t",
        "site",
        source(),
    )
    installed = os.environ | {"PYTHONPATH": str(Path("site").absolute())}
    found = run(sys.executable, "-c", "from dinobot.games.game import SHIPPED; print(SHIPPED)", env=installed)
    assert Path(found.strip()) == Path("site/dinobot/models").absolute()
    played = run("site/bin/dinobot", "play", "--games", 1, "--max-score", 90, "--record", "g", "--json", env=installed)
    assert json.loads(played)["games"][0]["score"] >= 90  # random keys make about 42
    run("site/bin/dinobot", "replay", "g", "--html", "page.html", env=installed)
    assert "Which pixels mattered" in Path("page.html").read_text("utf-8")
