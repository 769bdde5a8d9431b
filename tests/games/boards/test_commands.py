import io
import json
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch

import dinobot
from dinobot.games.boards.board import OTHELLO
from dinobot.games.boards.game import CONNECT4
from dinobot.games.boards.match import distinct_openings, match, paired_openings
from dinobot.games.boards.opponents import greedy
from dinobot.games.boards.player import SearchPlayer
from dinobot.rl.model import Model
from dinobot.runtime.threads import torch_threads
from tests.games.boards.references import DATA, positions_of, public_lines, random_game

FIRST_PASS = "d3c3b3b2f5a3a1c1"  # black has no move after these


@pytest.fixture
def typing(monkeypatch):
    def type_in(text):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))

    return type_in


@pytest.fixture
def analyse(cli, typing):
    def call(game, text, *more):
        typing(text)
        return json.loads(cli("analyse", game, "-", "--json", *more)[1])["positions"]

    return call


@pytest.mark.parametrize("search", [0, 50])
def test_analyse_wins_blocks_and_knows_when_it_is_over(analyse, search):
    start, win, block, over, full = analyse("connect4", "start\n121212\n17272\n1212121\n444444\n", "--search", search)
    assert (start["best"], win["best"]) == ("4", "1")
    assert win["values"]["1"] > 0.95
    assert (over["best"], over["values"]) == (None, {})
    assert list(full["values"]) == list("123567")
    assert block["best"] == max(block["values"], key=block["values"].get)
    assert analyse("connect4", "12121", "--search", search)[0]["best"] == "1"


@pytest.mark.parametrize(
    ("game", "clean", "typed"),
    [
        ("connect4", "4453\nstart\n", "\ufeff 4, 4 5,3,\r\n\r\n  \r\nSTART"),
        ("othello", "f5d6c3\nstart\n", "\ufeffF5 d6,\tC3\r\n\r\nStart \r\n"),
        ("othello", f"{FIRST_PASS}e3", f"{FIRST_PASS} Pass e3"),
    ],
)
def test_moves_read_as_people_type_them(analyse, game, clean, typed):
    assert [each["values"] for each in analyse(game, typed)] == [each["values"] for each in analyse(game, clean)] != []


@pytest.mark.parametrize(
    ("game", "content", "words"),
    [
        ("connect4", b"44\n\n4444444", "line 3, move 7, '4': that column is full"),
        ("connect4", b"48", "line 1, move 2, '8': that is no move"),
        ("connect4", b"12121213", "move 8, '3': the game is already over"),
        ("connect4", b"f5", "move 1, 'f'"),
        (
            "connect4",
            b"4 4 5 3\n4453 2",
            "line 2: '4453 2' may be moves and then a solver's score. If it is, pass --format pons",
        ),
        ("connect4", b"44,12\r\n", "--format pons"),
        ("connect4", b"4 -1", "--format pons"),
        ("connect4", b"4453\t1 1234 56", "--format pons"),
        ("othello", b"f5 a1", "move 2, 'a1': that is not legal. The legal moves are f4 d6 f6"),
        ("othello", b"f5 pass", "there is no pass here"),
        ("othello", b"f55", "'f55': that is no move"),
        ("othello", "f5".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_move_is_named(refused, game, content, words):
    Path("games").write_bytes(content)
    assert words in refused("analyse", game, "games")


def test_a_solvers_score_is_never_taken_for_a_move(analyse):
    assert analyse("connect4", "4453 2\r\n44\t-11\n4 0 77 5\n", "--format", "Pons") == analyse(
        "connect4", "4453\n44\n4"
    )
    assert (
        analyse("connect4", "4453 2", "--format", "moves")
        == analyse("connect4", "44532")
        == analyse("connect4", "44 53 2")
    )


def test_the_public_solver_sets_are_read_as_they_are(cli, refused, analyse):
    moves = "\n".join(game for game, _ in public_lines("connect4/Test_L1_R3"))
    arguments = "analyse", "connect4", DATA / "connect4/Test_L1_R3"
    assert json.loads(cli(*arguments, "--format", "pons", "--json")[1])["positions"] == analyse("connect4", moves)
    assert "--format pons" in refused(*arguments)


def test_two_models_never_play_the_same_game_twice(cli, refused):
    arguments = "eval", "connect4", "--against", "shipped", "--opening", 1
    assert "only 14 different games" in refused(*arguments, "--games", 2000)
    assert json.loads(cli(*arguments, "--games", 14, "--json")[1])["games"] == 14
    # Othello has 236 positions after four moves, so the default opening must grow.
    openings = distinct_openings(OTHELLO, 600, None, np.random.default_rng(0))
    assert len(set(openings[["mine", "theirs"]].tolist())) == 300


def test_the_shipped_networks_alone_beat_mcts(cli):
    for game, against in (("connect4", "mcts"), ("othello", "MCTS:100")):
        result = json.loads(cli("eval", game, "--against", against, "--games", 40, "--json")[1])
        assert result["wins"] + result["draws"] + result["losses"] == 40
        assert result["wins"] >= 32
        assert result["score_low"] < result["score"] <= result["score_high"]


def test_the_shipped_othello_network_seldom_loses_to_a_greedy_player():
    rng = np.random.default_rng(0)
    result = match(SearchPlayer(dinobot.load_model("othello")), greedy(rng), paired_openings(OTHELLO, 400, 4, rng))
    assert result.losses < 40


def test_a_model_against_itself_scores_a_half(cli):
    result = json.loads(cli("eval", "connect4", "--against", CONNECT4.model_path(None), "--games", 60, "--json")[1])
    assert result["wins"] == result["losses"] > 0
    assert result["elo_low"] < result["elo"] == 0 < result["elo_high"]


def test_play_asks_again_hints_and_takes_back(cli, typing):
    typing("\ufeffundo\r\n9\n\n4 5\n 1,\nHINT\nlevel 1\nlevel 9\nUndo\n7\nquit\n1\n")
    _, output, shown = cli("play", "connect4", "--json")
    for words in ("no move yet", "'9': that is no move", "One move at a time", "Hint: ", "Level 1.", "Taken back"):
        assert words in shown
    result = json.loads(output)
    assert (result["moves"][0], len(result["moves"]), result["result"]) == ("7", 2, None)


@pytest.mark.parametrize("second", [[], ["--second"]])
def test_a_whole_game_of_othello_is_played_and_scored(cli, typing, second):
    typing("\n".join(OTHELLO.moves * 40))
    _, output, shown = cli("play", "othello", "--json", *second)
    result = json.loads(output)
    owners = OTHELLO.owners(positions_of(OTHELLO, result["moves"]))
    assert result["result"] == "loss"
    assert f"dinobot wins by {(owners == (not second)).sum() - (owners == bool(second)).sum()}." in shown


@pytest.mark.parametrize("game", ["connect4", "othello"])
def test_maps_draws_both_sides(cli, game):
    result = json.loads(cli("maps", game, "--out", "maps.png", "--steps", 300, "--json")[1])
    assert result["step"] == 14
    assert all(layer["empty"] < layer["maps"] for layer in result["convolutions"])
    assert cv2.imread("maps.png").shape[1] == 1100


def test_analyse_follows_random_games_with_passes(analyse):
    rng = np.random.default_rng(0)
    games = [random_game(OTHELLO, rng, leave=2) for _ in range(60)]
    found = analyse("othello", "\n".join(moves for moves, _ in games))
    assert [list(each["values"]) for each in found] == [
        [OTHELLO.moves[move] for move in state.legal_actions()] for _, state in games
    ]


def test_a_classic_othello_model_plays_but_does_not_search(cli, refused):
    cli("train", "othello", "--preset", "classic", "--steps", 2000, "--out", "run")
    assert cli("eval", "othello", "--model", "run", "--games", 2)[0] == 0
    assert cli("maps", "othello", "--model", "run", "--out", "maps.png", "--moves", "f5", "--steps", 50)[0] == 0
    assert "count flips" in refused("eval", "othello", "--model", "run", "--search", 5)
    assert "game=othello, not connect4" in refused("train", "connect4", "--out", "run")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["eval", "connect4", "--against", "minimax"], "Give random, win-or-block"),
        (["eval", "connect4", "--against", "mcts:0"], "Give 1 to"),
        (["eval", "othello", "--against", CONNECT4.model_path(None)], "plays connect4"),
        (["eval", "connect4", "--points", 5], "--points is for dino"),
        (["eval", "--search", 5], "--search is for connect4 and othello"),
        (["play", "othello", "--level", 2, "--search", 5], "not both"),
        (["maps", "connect4", "--out", "m.png", "--moves", "1212121"], "not over"),
        (["train", "connect4", "--set", "reward=margin"], "reward=result"),
        (["train", "connect4", "--set", "caution=0.3"], "needs no caution"),
        (["train", "othello", "--set", "reward=flips"], "loss=huber"),
        (["train", "othello", "--set", "opponent=me"], "self or champion"),
        (["analyse", "othello", "absent"], "absent"),
    ],
)
def test_a_mistake_gets_one_line(refused, arguments, words):
    assert words in refused(*arguments)
    assert not list(Path().iterdir())


@pytest.mark.parametrize(("lines", "threads"), [(10, 1), (600, 2)])
def test_only_full_batches_get_more_than_one_thread_and_only_for_the_call(monkeypatch, lines, threads):
    decide, seen = Model.decide, set()
    monkeypatch.setattr(Model, "decide", lambda *arguments: seen.add(torch.get_num_threads()) or decide(*arguments))
    with torch_threads(3):
        assert len(dinobot.analyse("connect4", ["4453"] * lines).positions) == lines
        assert (seen, torch.get_num_threads()) == ({threads}, 3)
