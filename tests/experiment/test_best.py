"""The model that a run keeps is its best."""

import json
import signal
import time
from pathlib import Path

import pytest
import torch

import dinobot
from dinobot.experiment.best import BestModel
from dinobot.experiment.rates import per_event
from dinobot.games.boards.game import CONNECT4
from dinobot.games.boards.ladder import ladder_scores
from dinobot.games.dino.game import DINO
from dinobot.games.dino.live_trainer import LiveTrainer
from dinobot.games.dino.training import practise
from dinobot.rl.model import weights_of
from tests.processes import started


class Player(list):
    """Stands in for a model. It is its crashes in each 1,000 points."""

    def copy(self):
        return self


def scores(player):
    return (per_event(1000 * count, sum(player[:count])) for count in range(1, len(player) + 1))


def challenge(best, player, final):
    found = scores(player)
    return best.challenge(player, next(found), found, final)[0]


@pytest.mark.parametrize(
    ("old", "new", "in_the_middle", "at_the_end"),
    [
        ([50] * 9, [2] * 9, True, True),
        ([2] * 9, [50] * 9, False, False),
        ([3] + [1] * 8, [0] + [5] * 8, False, False),
        ([1] + [5] * 8, [3] + [1] * 8, False, True),
        ([2] * 9, [2] * 9, False, False),
        ([0] * 9, [0] * 8 + [1], False, False),
        ([3] * 9, [3] * 8 + [2], False, False),
    ],
    ids=[
        "far better",
        "far worse",
        "worse but lucky",
        "better but unlucky",
        "equal",
        "one crash against none",
        "too close",
    ],
)
def test_a_newer_model_must_beat_the_best(old, new, in_the_middle, at_the_end):
    for final, expected in ((False, in_the_middle), (True, at_the_end)):
        best = BestModel(scores, Player(old))
        assert challenge(best, Player(new), final) == expected
        assert best.model == (new if expected else old)


def test_within_one_sitting_the_higher_score_wins_the_final_check():
    best = BestModel(scores)
    assert challenge(best, Player([3] * 9), final=False)
    assert challenge(best, Player([3] * 8 + [2]), final=True)


def test_a_live_model_that_has_not_crashed_yet_gives_way_to_one_that_has_gone_much_further():
    best = BestModel(None, Player(), per_event(700, 0))
    assert not best.challenge(Player(), per_event(3000, 2), iter([]), True)[0]
    assert best.challenge(Player(), per_event(30_000, 2), iter([]), False)[0]


def test_a_live_check_that_saw_no_game_does_not_replace_the_best():
    assert not BestModel(None, Player(), per_event(1000, 20)).challenge(Player(), per_event(0, 0), iter([]), True)[0]


def test_the_last_live_model_of_a_run_wins_unless_it_is_clearly_worse():
    for points, wins in ((18_000, True), (6000, False)):
        best = BestModel(None)
        best.challenge(Player(), per_event(20_000, 20), iter([]), False)
        assert best.challenge(Player(), per_event(points, 20), iter([]), True)[0] == wins


def weights(model):
    return {name: array.tobytes() for name, array in weights_of(model.network).items()}


@pytest.mark.parametrize(
    ("game", "options"),
    [
        pytest.param("dino", ["--steps", 100_000], marks=pytest.mark.lengthy),
        ("connect4", ["--steps", 8000, "--set", "games=64", "--set", "batch=16", "--set", "learning_rate=0.1"]),
    ],
)
def test_a_starting_model_that_training_spoils_is_kept(cli, game, options):
    start = dinobot.load_model(game)
    Path("start").write_bytes(start.to_bytes())
    assert "It is the starting model" in cli("train", game, "--model", "start", "--out", "run", *options)[1]
    assert weights(dinobot.load_model(game, "run")) == weights(start)
    first, *_, last = map(json.loads, Path("run/metrics.jsonl").read_text("utf-8").splitlines())
    assert (first["steps"], first["kept"], last["kept"]) == (0, True, False)
    assert last["best_low"] > last["score"]


def test_each_sittings_model_is_kept_when_a_later_one_replaces_it(cli):
    results = {}
    for episodes in (5, 10, 15):
        output = cli("train", "treacherous-turn", "--episodes", episodes, "--out", "run")[1]
        results[f"model-{episodes * 200}.safetensors"] = Path("run/model.safetensors").read_bytes()
    assert "model-2000.safetensors" in output
    assert {path.name: path.read_bytes() for path in Path("run/earlier").iterdir()} == dict([*results.items()][:2])


@pytest.mark.lengthy
def test_the_ladder_tells_apart_models_that_all_beat_random():
    shipped, blurred = CONNECT4.load_model(), CONNECT4.load_model()
    table = blurred.network.body.table.data
    table += 0.3 * table.std() * torch.randn(table.shape, generator=torch.Generator().manual_seed(0))
    assert dinobot.evaluate(blurred, games=200)["wins"] >= 196
    best, worse = ([*ladder_scores(shipped, model)][-1] for model in (shipped, blurred))
    assert best.exceeds(worse)
    assert best.high < 75


def test_a_live_run_plays_the_model_that_it_would_save_and_first_the_one_that_it_started_from(shipped):
    settings, acted_with = DINO.preset("live").changed({"warmup": 5, "check_steps": 100}), []

    def actor(snapshot, *rest):
        acted_with.append(snapshot)
        return practise(snapshot, *rest)

    trainer = LiveTrainer(shipped, actor, settings, 0, torch.device("cpu"), shipped)
    trainer.start()
    for _ in range(150):
        trainer.advance(0)
        assert weights(acted_with[0]) == weights(trainer.model())
        assert (weights(trainer.model()) == weights(shipped)) == (trainer.steps <= 100)
        if trainer.steps == 100:
            assert next(trainer.recent_scores(trainer.model())).low > 0  # though no game may have ended
            trainer.after_check()
    assert weights(trainer.model()) != weights(trainer.learner.online)


@pytest.mark.slow
def test_a_good_run_that_is_resumed_and_soon_stopped_stays_good(cli):
    def crashes():
        return dinobot.evaluate(dinobot.load_model(path="run"), points=3_000_000, seed=5)["crashes"]

    cli("train", "--steps", 8_000_000, "--seed", 11, "--out", "run")
    before = crashes()
    with started("train", "--minutes", 30, "--seed", 11, "--out", "run") as process:
        time.sleep(17)
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert crashes() <= before + 6
