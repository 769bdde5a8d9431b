import csv
import dataclasses
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import dinobot
from dinobot.experiment.plan import Plan
from dinobot.experiment.rates import per_event
from dinobot.experiment.standings import Entry, standings
from dinobot.games.dino.game import DINO
from dinobot.games.entrants import code_beside, find_models
from dinobot.runtime.code import Code

TINY = "from torch import nn\ndef tiny(shape, actions): return nn.Sequential(nn.Linear(17, {0}), nn.Linear({0}, 3))\n"


def hand_in(model, code, units, extra=""):
    """Write an untrained model with a network of so many units, and its code."""
    Path(code).parent.mkdir(parents=True, exist_ok=True)
    Path(code).write_text(TINY.format(units), "utf-8")
    game = DINO.with_code(Code.of(code))
    settings = game.preset("default").changed({"network": "tiny", "observation": "state"})
    Path(model).write_bytes(Plan(game, settings).first_model().to_bytes())
    Path(code).write_text(TINY.format(units) + extra, "utf-8")


def touch(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


@pytest.mark.lengthy
def test_each_row_is_the_models_own_evaluation_and_a_bad_file_stops_nobody(cli, shipped):
    Path("class").mkdir()
    Path("class/idle.safetensors").write_bytes(dataclasses.replace(shipped, margin=1000.0).to_bytes())
    Path("class/broken.safetensors").write_bytes(b"not a model")
    shutil.copy(shipped.file, "class/strong.SAFETENSORS")
    hand_in("class/own.safetensors", "class/own.py", 4, "open('sprung', 'w').close()")
    options = "--points", 500, "--seed", 4, "--threads", 1, "--json"
    status, output, _ = cli("eval", "--model", "class", "--csv", "class.csv", "--plot", "class.png", *options)
    rows = json.loads(output)["models"]
    assert status == 1
    assert [(Path(row["model"]).stem, row["rank"]) for row in rows] == [
        ("strong", 1),
        ("idle", 2),
        ("broken", None),
        ("own", None),
    ]
    alone = json.loads(cli("eval", "--model", rows[1]["model"], *options)[1])
    assert rows[1] | {"seconds": 0} == alone | {"seconds": 0, "model": rows[1]["model"], "rank": 2}
    assert ("damaged" in rows[2]["error"], "--code-beside" in rows[3]["error"]) == (True, True)
    assert not Path("sprung").exists()
    table = list(csv.DictReader(Path("class.csv").read_text("utf-8-sig").splitlines()))
    assert [row["crashes"] for row in table] == ["0", str(alone["crashes"]), "", ""]
    assert Path("class.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.lengthy
def test_on_request_each_model_takes_its_own_code_and_bad_code_harms_only_its_row():
    hand_in("class/ada/model.safetensors", "class/ada/homework.py", 4, "nn.Linear.forward = None")
    hand_in("class/bo.safetensors", "class/bo.py", 5, "raise SystemExit")
    hand_in("class/cy.safetensors", "class/cy.py", 6, "print('hello')")
    rows = dinobot.evaluate(model="class", code_beside=True, points=50, threads=1).models
    assert [(Path(row["model"]).stem, "error" in row) for row in rows] == [("cy", False), ("ada", True), ("bo", True)]
    assert "bo.py, line 3" in rows[2]["error"]


@pytest.mark.lengthy
def test_a_model_that_hangs_is_stopped():
    hand_in("slow.safetensors", "slow.py", 4, "while True: pass")
    (row,) = dinobot.evaluate(model=["slow.safetensors"], code_beside=True, limit=0.05).models
    assert "took over 0.05 minutes" in row["error"]


def test_a_folder_gives_files_and_runs_but_not_the_insides_of_runs():
    run = "model.safetensors", "checkpoint.safetensors", "earlier/model-5.safetensors"
    touch("c/a.safetensors", "c/._a.safetensors", "c/notes.txt", *(f"c/b/run/{name}" for name in run))
    assert find_models([Path("c"), Path("c/b/run")]) == [Path("c/a.safetensors"), Path("c/b/run")]


def test_nobody_who_hands_in_the_wrong_thing_is_left_out():
    touch("c/a.safetensors", "c/b.pt", "c/c/notes.txt", "c/__pycache__/a.pyc")
    assert list(map(str, find_models([Path("c"), Path("missing")]))) == [
        str(Path(name)) for name in ("c/a.safetensors", "c/b.pt", "c/c", "missing")
    ]


def test_the_code_beside_a_model_is_its_namesake_or_the_only_file_of_the_only_model():
    touch("c/Ada.safetensors", "c/ada.py", "c/bo.safetensors", "c/cy/run/model.safetensors", "c/cy/mine.py")
    assert [code_beside(Path(name)) for name in ("c/Ada.safetensors", "c/cy/run")] == [
        Path("c/ada.py"),
        Path("c/cy/mine.py"),
    ]
    with pytest.raises(dinobot.DinobotError, match=r"bo\.py"):
        code_beside(Path("c/bo.safetensors"))


def test_names_stay_text_and_equal_scores_share_a_rank():
    names = ["=1+1", "-2", "007", "$\\nonsense$", "a\nb", '李, "x"']
    ranked = standings([Entry(name, per_event(100, 2), {}) for name in names], "points", 0.9, "log")
    cells = [row["model"] for row in csv.DictReader(ranked.to_csv().decode("utf-8-sig").splitlines())]
    assert cells == ["'=1+1", "'-2", "'007", "'$\\nonsense$", "a\\nb", names[-1]]
    assert [row["rank"] for row in ranked.models] == [1] * 6
    assert len(str(ranked).splitlines()) == 7
    assert ranked.png()


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        ("eval --model empty", "no model in empty"),
        ("eval --model a --model b --csv a --force", "input"),
        ("eval --model a --model b --points 0", "--points cannot be 0"),
        ("eval --model a --limit 3", "only in a ranking"),
        ("eval treacherous-turn --model a --model b", "one by one"),
    ],
)
def test_a_mistake_in_the_command_is_refused_at_once(refused, words, wanted):
    touch("a", "b", "empty/notes")
    assert wanted in refused(*words.split())


@pytest.mark.lengthy
def test_a_plain_script_is_not_run_again_by_the_workers():
    Path("script.py").write_text(
        "import dinobot\nopen('ran', 'a').write('once')\nfile = dinobot.load_model('connect4').file\n"
        "print(dinobot.evaluate('connect4', model=[file], games=2).models[0]['wins'])",
        "utf-8",
    )
    assert subprocess.check_output([sys.executable, "script.py"], text=True).strip() == "2"
    assert Path("ran").read_text("utf-8") == "once"
