import json
import signal
from pathlib import Path

import cv2
import pytest

from dinobot.experiment.checks import to_keys
from dinobot.experiment.plan import Plan
from dinobot.experiment.rates import per_event
from dinobot.experiment.sweep import Trial
from dinobot.games.dino.game import DINO
from tests.processes import alive, read_until, running, started, wait_for

SWEEP = ("sweep", "treacherous-turn", "--preset", "classic", "--out", "out", "--json")


def stamps():
    return {path: path.stat().st_mtime_ns for path in Path("out").glob("*/*/*.safetensors")}


def workers_of(process):
    return running("spawn_main", process)


@pytest.mark.lengthy
def test_a_sweep_trains_each_combination_once(cli, refused):
    settings = ("--set", "Learning-Rate=0.9, 0.90,0.001,", "--set", "explore=0.1", "--episodes", 4000)
    result = json.loads(cli(*SWEEP, "--seeds", 2, *settings)[1])
    runs = {(run["settings"]["learning_rate"], run["seed"]): run for run in result["runs"]}
    assert sorted(runs) == [(0.001, 0), (0.001, 1), (0.9, 0), (0.9, 1)]
    assert [row["label"] for row in result["combinations"]] == [f"explore=0.1,learning_rate={x}" for x in (0.9, 0.001)]
    assert result["combinations"][0]["score"] == (runs[0.9, 0]["score"] + runs[0.9, 1]["score"]) / 2 > 5
    assert json.loads(Path("out/sweep.json").read_text("utf-8")) == result
    assert cv2.imread(result["curves"]).std() > 10

    cli("train", "treacherous-turn", "--preset", "classic", "--seed", 1, "--episodes", 4000, "--out", "alone")
    assert json.loads(Path("alone/metrics.jsonl").read_text("utf-8").splitlines()[-1])["score"] == runs[0.9, 1]["score"]

    before = stamps()
    assert json.loads(cli(*SWEEP, "--seeds", 2, *settings)[1]) == result
    assert "other settings" in refused(*SWEEP[:2], "--out", "out", *settings, "--preset", "default")
    assert "game=treacherous-turn, not dino" in refused("sweep", "--out", "out")
    assert stamps() == before


@pytest.mark.lengthy
@pytest.mark.linux
def test_a_lost_worker_costs_only_its_run_and_a_stopped_sweep_leaves_no_worker():
    with started(*SWEEP, "--seeds", 8, "--workers", 2) as process:
        read_until(process, "1 of 8")
        workers_of(process)[0].kill()
        read_until(process, "5 of 8")
        workers = workers_of(process)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    wait_for(lambda: not alive(workers))
    with started(*SWEEP, "--seeds", 8) as process:
        output, errors = process.communicate()
    assert any(f"of which {count} are finished" in errors for count in (5, 6, 7))
    assert [run["steps"] for run in json.loads(output)["runs"]] == [800_000] * 8


def test_a_run_that_fails_does_not_stop_the_others(cli):
    Path("out/preset").mkdir(parents=True)
    Path("out/settings.json").write_text('{"format": 1, "game": "treacherous-turn", "sweep": true}')
    Path("out/preset/seed-0").write_text("in the way")
    status, output, errors = cli(*SWEEP, "--seeds", 2, "--episodes", 1, "--workers", 1)
    assert status == 1
    assert [run["seed"] for run in json.loads(output)["runs"]] == [1]
    assert "1 run failed" in errors.splitlines()[-1]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--set", "discont=0.5,0.9"], "Did you mean discount?"),
        (["--set", "discount=0.5,2"], "discount cannot be 2"),
        (["--set", "discount="], "discount cannot be"),
        (["--set", "discount=0.1,0.2", "--seeds", 6000], "12,000 runs"),
        pytest.param(["--ray", "127.0.0.1:0"], "No Ray answers", marks=pytest.mark.linux),
        pytest.param(["--ray", "127.0.0.1:port"], "No Ray answers", marks=pytest.mark.linux),
    ],
)
def test_a_mistake_is_refused_before_any_run(refused, arguments, words):
    assert words in refused(*SWEEP, *arguments)
    assert not list(Path().iterdir())


@pytest.mark.lengthy
def test_a_setting_that_is_given_twice_has_both_its_values_tried(cli):
    result = json.loads(cli(*SWEEP, "--seeds", 3, "--episodes", 50, "--set", "noise=0", "--set", "Noise=1")[1])
    assert sorted(row["label"] for row in result["combinations"]) == ["noise=0.0", "noise=1.0"]
    for row in result["combinations"]:
        assert (row["low"], row["high"], row["confidence"]) == (min(row["scores"]), max(row["scores"]), 0.75)
    assert "95%" not in cli(*SWEEP[:-1], "--seeds", 3, "--episodes", 50, "--set", "noise=0,1")[1]


@pytest.mark.parametrize(
    ("longer", "shorter"), [(("--episodes", 20), ("--episodes", 19)), (("--minutes", 0.004), ("--minutes", 0.002))]
)
def test_long_runs_are_never_compared_with_short_ones(cli, refused, longer, shorter):
    for _ in range(2):
        assert cli(*SWEEP, "--seeds", 1, "--set", "noise=1", *longer)[0] == 0
    assert "beyond this budget" in refused(*SWEEP, "--seeds", 1, "--set", "noise=1,2", *shorter)
    assert [path.name for path in Path("out").glob("noise=*")] == ["noise=1.0"]


@pytest.mark.lengthy
def test_a_cut_metrics_file_is_written_again(cli):
    arguments = *SWEEP, "--seeds", 1, "--episodes", 100
    result, metrics = cli(*arguments)[1], Path("out/preset/seed-0/metrics.jsonl")
    whole = metrics.read_text("utf-8")
    for size in (len(whole) - 20, whole.index("\n") + 1, 0):
        metrics.write_text(whole[:size])
        assert cli(*arguments)[1] == result
        assert metrics.read_text("utf-8") == whole


def test_a_run_without_a_crash_ranks_above_those_with_one_or_two():
    found = []
    for crashes in range(3):
        Path(f"{crashes}").mkdir()
        check = {"steps": 1, "seconds": 1, "kept": True, "measure": "m"} | to_keys("score", per_event(90_000, crashes))
        Path(f"{crashes}/metrics.jsonl").write_text(json.dumps(check))
        found.append(Trial(Plan(DINO, DINO.preset("default")), "", Path(f"{crashes}"), "m", "log").result()["score"])
    assert found == pytest.approx([129_843, 90_000, 45_000], abs=1)


def test_runs_under_different_yardsticks_are_not_compared(refused):
    assert "different scores" in refused("sweep", "connect4", "--set", "check_against=shipped,random")
