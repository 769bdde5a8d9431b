import json
import signal
from pathlib import Path

import cv2
import pytest

from tests.processes import alive, read_until, running, started, wait_for

SWEEP = ("sweep", "treacherous-turn", "--preset", "classic", "--out", "out", "--json")


def stamps():
    return {path: path.stat().st_mtime_ns for path in Path("out").glob("*/*/*.safetensors")}


def workers_of(process):
    return running("spawn_main", process.pid)


def test_a_sweep_trains_each_combination_once(cli, refused):
    settings = ("--set", "Learning-Rate=0.9, 0.90,0.001,", "--set", "explore=0.1", "--episodes", 4000)
    result = json.loads(cli(*SWEEP, "--seeds", 2, *settings)[1])
    runs = {(run["settings"]["learning_rate"], run["seed"]): run for run in result["runs"]}
    assert sorted(runs) == [(0.001, 0), (0.001, 1), (0.9, 0), (0.9, 1)]
    assert [row["label"] for row in result["combinations"]] == [f"explore=0.1,learning_rate={x}" for x in (0.9, 0.001)]
    assert result["combinations"][0]["score"] == (runs[0.9, 0]["score"] + runs[0.9, 1]["score"]) / 2 > 5
    assert json.loads(Path("out/sweep.json").read_text()) == result
    assert cv2.imread(result["curves"]).std() > 10

    cli("train", "treacherous-turn", "--preset", "classic", "--seed", 1, "--episodes", 4000, "--out", "alone")
    assert json.loads(Path("alone/metrics.jsonl").read_text().splitlines()[-1])["score"] == runs[0.9, 1]["score"]

    before = stamps()
    assert json.loads(cli(*SWEEP, "--seeds", 2, *settings)[1]) == result
    assert "other settings" in refused(*SWEEP, *settings, "--preset", "default")
    assert "game=treacherous-turn, not dino" in refused("sweep", "--out", "out")
    assert stamps() == before


@pytest.mark.lengthy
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
        (["--ray", "127.0.0.1:0"], "No Ray answers"),
        (["--ray", "127.0.0.1:port"], "No Ray answers"),
    ],
)
def test_a_mistake_is_refused_before_any_run(refused, arguments, words):
    assert words in refused(*SWEEP, *arguments)
    assert not list(Path().iterdir())
