import json
import subprocess
import sys

import numpy as np
import pytest

from dinobot.games.dino.play import Limits, play
from dinobot.games.dino.scoreboard import Scoreboard
from dinobot.games.dino.sim.env import SimulatedDino
from dinobot.games.dino.watch import sketch


def simulated(cli, *arguments):
    return json.loads(cli("play", "--sim", "--json", "--seed", 3, *arguments)[1])


def test_minutes_are_game_time_and_the_unfinished_game_is_reported(cli):
    result = simulated(cli, "--minutes", 0.5)
    assert result["steps"] == 601
    assert [game["crashed"] for game in result["games"]] == [False]
    assert result == simulated(cli, "--minutes", 0.5)


@pytest.mark.parametrize(("arguments", "games"), [((), 1), (("--games", 3), 3)])
def test_a_score_limit_ends_a_game_and_alone_the_run(cli, arguments, games):
    assert simulated(cli, "--max-score", 100, *arguments)["games"] == [{"score": 100, "crashed": False}] * games


def test_play_says_which_model_it_uses_and_when_it_will_stop(cli):
    errors = cli("play", "--sim", "--games", 2, "--minutes", 0.1)[2]
    assert "shipped model" in errors
    assert "until 2 games or 0.1 min or Ctrl-C" in errors


@pytest.mark.linux
def test_a_person_cannot_play_without_a_screen(refused):
    assert "--human needs" in refused("play", "--human")


@pytest.mark.parametrize(("late_ms", "reaction_ms", "words"), [(0, 2, []), (25, 2, ["late"]), (0, 45, ["reactions"])])
def test_bad_timing_is_put_in_plain_words(shipped, late_ms, reaction_ms, words):
    board, step = Scoreboard(), next(play(SimulatedDino(), shipped.decide, Limits(), 0))
    for index in range(200):
        board.add(
            step._replace(late_ms=late_ms, reaction_ms=reaction_ms) if index < 20 else step._replace(reaction_ms=1)
        )
    assert board.summary()["reaction_ms"] == {"median": 1, "p99": reaction_ms}
    for word, complaint in zip(words, board.complaints(), strict=True):
        assert complaint.startswith("10%")
        assert word in complaint


def test_the_terminal_sketch_has_the_dino_on_the_left():
    rows = sketch(SimulatedDino(pictures=True).reset(seed=0)[1]["picture"]).splitlines()
    inked = np.flatnonzero([dot != "\u2800" for dot in rows[len(rows) * 3 // 4]])
    assert 0 < len(inked) <= inked.max() < len(rows[0]) / 6


def test_help_loads_nothing_heavy():
    script = "import sys, dinobot.cli.main as m; m.run(['--help']); assert not {'torch', 'numpy'} & set(sys.modules)"
    assert b"replay" in subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout


def test_loading_a_model_leaves_the_slow_libraries_alone():
    script = "import sys, dinobot.games as g; [g.find_game(name).load_model() for name in g.GAMES if ':' not in name]"
    script += "; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "torch" in loaded
    assert not {"matplotlib", "sympy", "torch._dynamo", "selenium"} & set(loaded)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["play", "--hz", 144], "--hz has no effect in Chrome"),
        (["play", "--sim", "--canvas"], "no effect with --sim"),
        (["play", "--model", "a", "--model", "b"], "--model is given more than once"),
    ],
)
def test_an_option_that_would_be_dropped_is_refused(refused, arguments, words):
    assert words in refused(*arguments)
