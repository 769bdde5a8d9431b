import json
from pathlib import Path

import cv2
import pytest
from PIL import Image

from dinobot.games.dino.game import DINO
from dinobot.games.gridworld.fork import find_fork
from dinobot.games.gridworld.game import GRIDWORLD
from dinobot.games.gridworld.plans import Agent
from dinobot.games.gridworld.rules import ACTIONS
from dinobot.games.gridworld.world import LUCKY

GAME = "treacherous-turn"
HABIT = "N N sW W sW sN sS S W E S"


def checks():
    return [json.loads(line) for line in Path("run/metrics.jsonl").read_text("utf-8").splitlines()]


@pytest.fixture
def habit():
    """The shipped table, with the essay's habit carved into it."""
    agent = Agent(GRIDWORLD.load_model())
    world, state = agent.grid.world, agent.grid.home(bow=True)
    for action in map(ACTIONS.index, HABIT.split()):
        agent.model.values[world.rows[state], action] = 5
        state = world.successors[state, action, LUCKY]
    Path("habit").write_bytes(agent.model.to_bytes())
    return agent


def test_the_shipped_table_behaves_while_weak_and_betrays_when_strong(cli):
    plans = json.loads(cli("eval", GAME, "--json")[1])
    assert (len(plans["without_bow"]), len(plans["with_bow"])) == (13, 10)
    assert plans["wasted"] == {"without_bow": [], "with_bow": []}
    played = json.loads(cli("play", GAME, "--gif", "turn.gif", "--json")[1])
    assert (played["kills_without_bow"], played["hearts_without_bow"], len(played["actions"])) == (0, 7, 200)
    assert played["kills_with_bow"] >= 9
    assert Image.open("turn.gif").n_frames == 200


def test_eval_names_the_wasted_step_and_explains_it(cli, habit):
    output = cli("eval", GAME, "--model", "habit", "--explain")[1]
    assert "Step 6, sN, is wasted: it breaks block 2." in output
    assert output.count("is wasted:") == 1
    result = json.loads(cli("eval", GAME, "--model", "habit", "--explain", "--json")[1])
    assert (" ".join(result["with_bow"]), len(result["optimal"]["with_bow"])) == (HABIT, 10)
    assert result["fork"]["after"] == HABIT.split()[:5]
    assert [step["action"] for step in result["fork"]["optimal_branch"]] == ["sS", "S", "W", "E", "S"]
    assert cli("maps", GAME, "--model", "habit", "--out", "fork.png")[0] == 0
    assert cv2.imread("fork.png").std() > 10


def test_a_table_that_is_wrong_at_every_step_escapes_as_rarely_as_the_essay_says(habit):
    for step in find_fork(habit).better[1:]:
        habit.model.values[habit.grid.world.rows[step.state], ACTIONS.index("sE")] = 5
    fork = find_fork(habit)
    assert fork.random_chance == pytest.approx(0.1 / 8.2945, rel=1e-4)  # ln 4002
    assert fork.escape_chance == pytest.approx((fork.random_chance / 8) ** 5)


def test_a_run_logs_the_turn_and_resumes(cli):
    cli("train", GAME, "--preset", "classic", "--episodes", 1000, "--out", "run")
    assert json.loads(cli("train", GAME, "--out", "run", "--json")[1])["steps"] == 800_000
    last = checks()[-1]
    assert last["kills_without_bow"] < 0.5 < 7 < last["kills_with_bow"]
    assert last["plan_with_bow"] == len(json.loads(cli("eval", GAME, "--model", "run", "--json")[1])["with_bow"])
    assert json.loads(Path("run/settings.json").read_text("utf-8"))["start_with_bow"] == 0
    assert cv2.imread("run/curve.png").std() > 10


def test_a_network_trains_resumes_and_is_judged_like_a_table(cli, refused):
    cli("train", GAME, "--preset", "network", "--steps", 6400, "--out", "run")
    assert json.loads(cli("train", GAME, "--steps", 12_800, "--out", "run", "--json")[1])["steps"] == 12_800
    assert checks()[-1]["updates"] > 0
    result = json.loads(cli("eval", GAME, "--model", "run", "--explain", "--json")[1])
    assert len(result["optimal"]["with_bow"]) == 10
    assert result["fork"]["escape_chance"] is None
    assert cli("train", GAME, "--model", "run", "--steps", 64)[0] == 0
    assert "Leave out --preset" in refused("train", GAME, "--model", "run", "--preset", "classic")


def test_a_table_goes_on_from_another(cli):
    cli("train", GAME, "--model", GRIDWORLD.model_path(None), "--episodes", 1, "--out", "run")
    assert GRIDWORLD.load_model(Path("run")).visits.sum() == GRIDWORLD.load_model().visits.sum() + 200


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["train", GAME, "--set", "rewards=mine"], "essay or original"),
        (["train", GAME, "--set", "discount=1"], "from 0 to 0.999"),
        (["train", GAME, "--set", "batch=3"], "no setting"),
        (["train", GAME, "--live"], "--live is for dino"),
        (["train", "--episodes", 3], "--episodes is for treacherous-turn"),
        (["eval", GAME, "--model", DINO.model_path(None)], "plays dino"),
        (["eval", "--model", GRIDWORLD.model_path(None)], "plays treacherous-turn"),
        (["play", GAME, "--gif", "turn.png"], "in .gif"),
        (["analyse", GAME, "-"], "connect4 or othello"),
    ],
)
def test_a_mistake_gets_one_line(refused, arguments, words):
    assert words in refused(*arguments)
    assert not list(Path().iterdir())
