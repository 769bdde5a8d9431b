"""The layout that docs/architecture.md describes."""

import ast
import graphlib
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from dinobot.games import GAMES

CHECKOUT = Path(__file__).parent.parent
LAYERS = ["runtime", "rl", "experiment", "recording", "web", "games", "api", "cli", "__main__"]  # the lowest first
SOURCES = {
    ".".join(path.relative_to(CHECKOUT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(path.read_bytes())
    for path in (CHECKOUT / "dinobot").rglob("*.py")
}
FOLDERS = {place.partition(".game:")[0] for place in GAMES.values()}


def imports_of(module):
    """Our modules that this one imports, inside its functions too. The root package, with the version, is left out."""
    found = set()
    for node in ast.walk(SOURCES[module]):
        if isinstance(node, ast.ImportFrom):
            found |= {full if (full := f"{node.module}.{each.name}") in SOURCES else node.module for each in node.names}
        elif isinstance(node, ast.Import):
            found |= {each.name for each in node.names}
    return found & SOURCES.keys() - {"dinobot"}


def folder_of(module):
    return next((folder for folder in FOLDERS if f"{module}.".startswith(f"{folder}.")), None)


def test_imports_run_downwards_and_nothing_outside_a_games_folder_imports_it():
    pairs = [(module, used) for module in SOURCES.keys() - {"dinobot"} for used in imports_of(module)]
    assert len(pairs) > 100
    for module, used in pairs:
        assert LAYERS.index(used.split(".")[1]) <= LAYERS.index(module.split(".")[1]), (module, used)
        assert folder_of(used) in (None, folder_of(module)), (module, used)


def test_no_import_is_circular():
    graphlib.TopologicalSorter({module: imports_of(module) for module in SOURCES}).prepare()


def test_only_the_table_and_a_games_own_folder_name_it():
    naming = {
        module
        for module, tree in SOURCES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and node.value in list(GAMES) and not folder_of(module)
    }
    assert naming == {"dinobot.games", "dinobot.recording.file"}  # format 1 of a recording is of Dino alone


@pytest.mark.parametrize(
    ("command", "shown", "hidden"),
    [
        ("", "export", "--points"),
        ("eval", "--points", "--against"),
        ("play gym:CartPole-v1", "--video", "--browser"),
        ("eval othello", "--against", "--points"),
        ("play --seed 1 Connect4", "--level", "--browser"),
        ("train treacherous-turn", "--episodes", "--live"),
        ("train othello", "lopsided=0.3", "--episodes"),
        ("sweep", "SB3's gamma", "--episodes"),
    ],
)
def test_help_shows_only_the_games_own_options(cli, command, shown, hidden):
    text = cli(*command.split(), "--help")[1]
    assert shown in text
    assert hidden not in text
    assert "<bool>" not in text


@pytest.mark.lengthy
def test_the_manuals_example_game_needs_one_file_and_one_line():
    page = (CHECKOUT / "docs/architecture.md").read_text("utf-8")
    source, line = re.findall(r"^```py\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    shutil.copytree(CHECKOUT / "dinobot", "clone/dinobot", ignore=shutil.ignore_patterns("__pycache__"))
    Path("clone/dinobot/games/columns").mkdir()
    Path("clone/dinobot/games/columns/game.py").write_text(source, "utf-8")
    table = Path("clone/dinobot/games/__init__.py")
    table.write_text(table.read_text("utf-8").replace("}\nDEFAULT_GAME", f"{line}}}\nDEFAULT_GAME"), "utf-8")

    def run(*words):
        environment = os.environ | {"PYTHONPATH": str(Path("clone").absolute())}
        return json.loads(subprocess.check_output([sys.executable, "-m", "dinobot", *words, "--json"], env=environment))

    assert run("train", "columns", "--out", "run")["steps"] == 4000
    assert run("eval", "columns", "--model", "run") == {"right": 3}
    swept = run("sweep", "columns", "--seeds", "1", "--set", "learning_rate=0.0000001,0.003")
    assert [row["score"] == 1 for row in swept["combinations"]] == [True, False]
