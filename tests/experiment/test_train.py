import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import cv2
import pytest

from dinobot.experiment import folder
from dinobot.games.dino.game import DINO
from dinobot.rl.trainer import DQNTrainer
from dinobot.runtime.console import Status
from tests.processes import KILL, read_until, started, wait_for

QUICK = ("--set", "games=64", "--set", "warmup=500", "--set", "width=8", "--set", "batch=32")


def checks(path="run"):
    return [json.loads(line) for line in Path(path, "metrics.jsonl").read_text("utf-8").splitlines()]


def contents(path):
    return {file.name: file.read_bytes() for file in Path(path).iterdir() if file.is_file() and file.name != ".lock"}


def test_a_run_fills_a_new_folder_and_says_how_to_play_it(cli):
    status, output, _ = cli("train", "--steps", 3200, *QUICK)
    (run,) = Path("runs").iterdir()
    assert status == 0
    assert set(contents(run)) == {
        "settings.json",
        "metrics.jsonl",
        "progress.jsonl",
        "curve.png",
        "model.safetensors",
        "checkpoint.safetensors",
    }
    assert checks(run)[-1]["steps"] == 3200
    assert cv2.imread(str(run / "curve.png")).std() > 10
    command = shlex.split(output.splitlines()[-1].partition(": ")[2], posix=os.name != "nt")
    assert json.loads(cli(*command[1:], "--sim", "--games", 1, "--json")[1])["games"][0]["crashed"]


def test_the_budget_is_a_total_that_a_larger_one_extends(cli):
    def train(steps):
        return json.loads(cli("train", "--steps", steps, "--out", "run", "--json", *QUICK)[1])

    first, model = train(3200), Path("run/model.safetensors").read_bytes()
    assert train(3200) == first
    assert Path(first["model"]).read_bytes() == model
    assert train(6400)["steps"] == 6400
    assert [check["steps"] for check in checks()] == [3200, 6400]
    assert checks()[1]["updates"] > checks()[0]["updates"] > 0


@pytest.mark.parametrize("stop", [KILL, signal.SIGINT, signal.SIGTERM])
@pytest.mark.lengthy
@pytest.mark.linux
def test_the_same_command_finishes_a_run_that_was_stopped(cli, refused, stop):
    command = ("train", "--minutes", 0.1, "--out", "run", "--json", "--set", "check_steps=20000", *QUICK)
    with started(*command) as process:
        wait_for(Path("run/model.safetensors").exists, 60)
        assert "Another run is training" in refused(*command)
        process.send_signal(stop)
        if stop != KILL:
            read_until(process, "To go on, repeat the command with --out run")
        assert process.wait() != 0
    before = checks()
    _, output, errors = cli(*command)
    assert "Resuming run" in errors
    assert json.loads(output)["seconds"] >= 6
    assert checks()[: len(before)] == before


@pytest.mark.lengthy
def test_a_short_training_learns_to_play(cli):
    cli("train", "--steps", 1_500_000, "--out", "run")
    result = json.loads(cli("eval", "--model", "run", "--points", 200_000, "--json")[1])
    assert result["points"] / max(result["crashes"], 1) > 2000  # random keys make about 45


def test_a_run_resumes_with_its_own_settings_unless_a_preset_is_named(cli, refused):
    cli("train", "--steps", 640, "--out", "run", *QUICK)
    assert json.loads(cli("train", "--steps", 700, "--out", "run", "--json")[1])["steps"] == 11 * 64
    assert "games=64" in refused("train", "--out", "run", "--preset", "default")
    assert "batch=32, not 16" in refused("train", "--out", "run", "--set", "batch=16")


def test_a_folder_with_other_settings_or_other_contents_is_left_alone(cli, refused):
    cli("train", "--steps", 640, "--out", "run", *QUICK)
    before = contents("run")
    assert "seed=0, not 1" in refused("train", "--out", "run", "--seed", 1, *QUICK)
    assert contents("run") == before

    for name, text in (("thesis.txt", "mine"), ("settings.json", '{"theme": "dark"}'), ("settings.json", "[1]")):
        Path("mine").mkdir()
        Path("mine", name).write_text(text)
        assert "something other than a dinobot run" in refused("train", "--out", "mine")
        assert "is a file" in refused("train", "--out", Path("mine", name))
        assert [file.read_text("utf-8") for file in Path("mine").iterdir()] == [text]
        Path("mine", name).unlink()
        Path("mine").rmdir()


@pytest.mark.parametrize("spoil", [lambda path: path.write_bytes(b"oops"), Path.unlink])
def test_a_spoilt_checkpoint_does_not_cost_the_model(cli, refused, spoil):
    cli("train", "--steps", 640, "--out", "run", *QUICK)
    spoil(Path("run", folder.CHECKPOINT))
    before = contents("run")
    assert "--model run" in refused("train", "--steps", 1280, "--out", "run", *QUICK)
    assert contents("run") == before


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--set", "bacth=3"], "Did you mean batch?"),
        (["--set", "batch=0"], "from 1 to"),
        (["--set", "batch=2.5"], "whole number"),
        (["--set", "discount=nan"], "discount cannot be"),
        (["--set", "loss=square"], "cross-entropy or huber"),
        (["--set", "observation=sonar"], "ink-16x89 or grey-84x84"),
        (["--set", "double=maybe"], "true or false"),
        (["--set", "batch"], "NAME=VALUE"),
        (["--set", "buffer=100"], "too small"),
        (["--minutes", "0"], "not a positive number"),
        (["--minutes", "nan"], "not a positive number"),
        (["--minutes", "soon"], "--minutes"),
        (["--seed", "-1"], "--seed"),
        (["--minuets", "1"], "--minutes"),
        (["--preset", "best"], "Give default"),
        (["--device", "tpu"], "no device"),
        (["--config", "absent.toml"], "absent.toml"),
        (["--live", "--preset", "default"], "games=1"),
        (["chess"], "no game"),
        (["--seed", 10**30], "--seed"),
        (["--minutes", "1e308"], "up to"),
        (["--set", "batch=8", "--set", "Batch=16"], "batch is given twice"),
        (["--seed", 1, "--seed", 2], "--seed is given more than once"),
        (["--live", "--screen", "--canvas"], "--screen/--canvas is given more than once"),
        (["--headless"], "no effect without --live"),
        (["--set", "priority=0", "--set", "correction=0.5"], "correction has no effect with priority=0"),
        (["--model", DINO.model_path(None), "--set", "width=8"], "The model has width=32"),
        (["--model", DINO.model_path(None), "--set", "observation=grey-84x84"], "has observation=ink-16x89"),
        (["connect4", "--set", "search=0", "--set", "ranking=0.5"], "ranking has no effect without a search"),
        (["connect4", "--set", "loss=huber", "--set", "ranking=0.5"], "ranking has no effect with loss=huber"),
        (["othello", "--set", "double=yes"], "double has no effect with a search"),
        (["othello", "--set", "target_rate=1"], "target_rate has no effect with a search"),
    ],
)
def test_a_bad_setting_gets_one_line_and_makes_no_folder(refused, arguments, words):
    assert words in refused("train", *arguments)
    assert not Path("runs").exists()


def test_a_settings_file_reads_as_people_save_it(cli):
    Path("my.toml").write_bytes(b'\xef\xbb\xbfN-Step = 2\r\n\r\nLOSS = "Huber"\r\nbuffer = 5e4\r\nbatch = 7\r\n')
    cli("train", "--config", "my.toml", "--steps", 64, "--out", "run", *QUICK)
    stored = json.loads(Path("run/settings.json").read_text("utf-8"))
    assert [stored[name] for name in ("n_step", "loss", "buffer", "batch")] == [2, "huber", 50_000, 32]


def test_tensorboard_gets_each_check_once_over_two_sittings(cli):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    for episodes in (100, 300):
        cli("train", "treacherous-turn", "--episodes", episodes, "--out", "run", "--tensorboard")
    logged = EventAccumulator("run/tensorboard").Reload().Scalars("score")
    assert [(event.step, event.value) for event in logged] == [(check["steps"], check["score"]) for check in checks()]


def test_the_shell_completes_a_game(monkeypatch):
    for name, value in (("_DINOBOT_COMPLETE", "complete_bash"), ("COMP_WORDS", "dinobot train o"), ("COMP_CWORD", "2")):
        monkeypatch.setenv(name, value)
    with started() as process:
        assert process.communicate()[0].split() == ["othello"]


def test_the_time_left_leaves_out_the_wait_before_the_first_step(cli, monkeypatch):
    start, lines = DQNTrainer.start, []
    monkeypatch.setattr(DQNTrainer, "start", lambda trainer: (time.sleep(1), start(trainer)))
    monkeypatch.setattr(Status, "show", lambda _, describe: lines.append(describe()))
    cli("train", "--minutes", 1 / 60, *QUICK)
    assert {line.rpartition(", ")[2] for line in lines} <= {"0:01 left", "0:00 left"}
    assert lines


def test_a_second_ctrl_c_while_it_exits_prints_nothing():
    impatient = "import atexit, signal; atexit.register(signal.raise_signal, signal.SIGINT)"
    ended = subprocess.run(
        [sys.executable, "-c", f"{impatient}; from dinobot.__main__ import main; main()", "--version"],
        capture_output=True,
    )
    assert (ended.returncode, ended.stderr) == (0, b"")


def test_ctrl_c_that_numba_wraps_is_an_orderly_stop(cli, monkeypatch):
    def interrupted(*_):
        raise SystemError from KeyboardInterrupt()

    monkeypatch.setattr(DQNTrainer, "advance", interrupted)
    status, _, errors = cli("train", "--out", "run", *QUICK)
    assert status == 130
    assert "To go on" in errors


def test_two_spellings_of_one_setting_in_a_file_are_refused(refused):
    Path("my.toml").write_text("n_step = 2\nN-Step = 3")
    assert "n_step is given twice" in refused("train", "--config", "my.toml")


def test_a_warmup_of_nearly_the_whole_buffer_is_waited_for(cli):
    settings = "--set", "games=64", "--set", "buffer=2000", "--set", "warmup=1920", "--set", "n_step=10"
    settings += "--set", "small_updates=0"
    cli("train", "--steps", 2560, "--out", "run", *settings)
    assert checks()[-1]["updates"] == 0  # 30 rounds, and 10 more to complete their targets
    cli("train", "--steps", 2624, "--out", "next", *settings)
    assert checks("next")[-1]["updates"] == 1


def test_a_model_brings_the_margin_that_suits_its_loss_and_says_what_it_changes_in_a_preset(cli):
    cli("train", "--steps", 64, "--out", "first", "--set", "loss=huber", "--set", "margin=0.001", *QUICK)
    errors = cli("train", "--steps", 64, "--out", "run", "--model", "first", "--preset", "default")[2]
    assert "width=8, loss=huber, margin=0.001, in place of the preset's" in errors
    assert json.loads(Path("run/settings.json").read_text("utf-8"))["margin"] == 0.001


@pytest.mark.parametrize("fixture", [None, "run"], ids=["new", "format 1"])
@pytest.mark.parametrize(
    "edit",
    [{"width": 16}, {"dueling": True}, {"optimiser": "muon"}, {"batch": "many"}, {"observation": [1]}, {"format": "1"}],
    ids=str,
)
def test_an_edited_settings_file_gets_one_line_and_costs_nothing(cli, refused, fixture, edit):
    if fixture:
        shutil.copytree(Path(__file__).parents[1] / "formats/1" / fixture, "run")
    else:
        cli("train", "--steps", 1280, "--out", "run", *QUICK)
    Path("run/settings.json").write_text(json.dumps(json.loads(Path("run/settings.json").read_text("utf-8")) | edit))
    before = contents("run")
    assert "settings.json" in (message := refused("train", "--out", "run", "--steps", 2000)) or "observation" in message
    assert contents("run") == before


@pytest.mark.linux
def test_too_little_memory_gets_one_line():
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (6 * 2**30,) * 2)

    with started("train", "--set", "buffer=5000000", preexec_fn=limit) as process:
        _, errors = process.communicate()
    assert (process.returncode, len(errors.splitlines())) == (1, 1), errors
    assert "smaller buffer" in errors


def test_claiming_a_folder_clears_its_own_scratch_files_but_not_those_of_a_run_inside_it():
    settings = {"game": "treacherous-turn"}
    with folder.claim(Path("run"), settings):
        places = [Path("run", name) for name in (".", "snapshots", "earlier", "experience", "inner")]
        for place in places:
            place.mkdir(exist_ok=True)
            (place / ".partial-0.json").touch()
    with folder.claim(Path("run"), settings):
        assert [(place / ".partial-0.json").exists() for place in places] == [False] * 4 + [True]
