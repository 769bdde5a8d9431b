import itertools
import json

import numpy as np
import pytest

from dinobot.games.dino.game import DINO
from dinobot.games.dino.sim import rules
from dinobot.games.dino.sim.crashes import CrashAnalyser, can_survive
from dinobot.games.dino.sim.scoring import Totals, play_out
from dinobot.games.dino.sim.simulator import Simulator
from dinobot.games.dino.sim.snapshot import Snapshot
from dinobot.games.dino.sim.timing import Conditions
from dinobot.rl.model import Model


def idle(observations):
    return np.zeros(len(observations), np.int64)


def explained(simulator):
    analyser, totals = CrashAnalyser(), Totals()
    for _ in play_out(idle, simulator, totals, analyser=analyser):
        pass
    return analyser.crashes


def last_moments(seed):
    game, course = Simulator(1, Conditions(head_start=True), np.random.default_rng(seed)), []
    while not game.crashed[0]:
        course.append(Snapshot.of(game))
        game.step(idle(game.games))
    return course[-7:]


def test_the_search_agrees_with_trying_every_sequence_of_keys():
    sequences, verdicts = np.array(list(itertools.product(range(3), repeat=9))), []
    for snapshot in itertools.chain(*map(last_moments, range(6))):
        tried = snapshot.take(np.zeros(len(sequences), int))
        for actions in sequences.T:
            tried.step(actions.copy())
        verdicts.append(not tried.games["crashed"].all())
        assert can_survive(snapshot, 9) == verdicts[-1]
    assert set(verdicts) == {False, True}


def test_a_longer_delay_closes_the_way_out_that_much_sooner():
    def mean_until_ms(delay_ms):
        conditions = Conditions(min_delay_ms=delay_ms, max_delay_ms=delay_ms)
        found = explained(Simulator(40, conditions, np.random.default_rng(0)))
        assert {(crash.dino, crash.delay_ms) for crash in found} == {("running", delay_ms)}
        assert {crash.obstacle for crash in found} == {"small cactus", "2 small cacti", "3 small cacti", "large cactus"}
        return np.mean([crash.avoidable_until_ms for crash in found])

    assert mean_until_ms(110.0) - mean_until_ms(10.0) == pytest.approx(100, abs=10)


def test_a_crash_that_no_keys_avoid_is_called_so():
    game = Simulator(1, Conditions(head_start=True), np.random.default_rng(0))
    game.games["obstacle_count"], game.games["speed"] = 1, rules.TOP_SPEED
    game.obstacles[0, 0] = (rules.LARGE_CACTUS, 1, game.games["x"][0] + 50, 90, 25, 400, 0, 0, False)
    assert [crash.avoidable_until_ms for crash in explained(game)] == [None]


def test_eval_explains_each_crash_and_counts_as_before(cli, tmp_path):
    (tmp_path / "new").write_bytes(Model.untrained(DINO.tasks[0], DINO.preset("default"), 0).to_bytes())
    arguments = "eval", "--model", "new", "--points", 500
    plain, result = (json.loads(cli(*arguments, "--json", *more)[1]) for more in ([], ["--explain"]))
    assert sum(crash["score"] for crash in result["explained"]) == result["points"] == plain["points"]
    assert cli(*arguments, "--explain")[1].count("Avoidable until") == result["crashes"] > 5


def test_eval_plays_every_game_at_the_delay_that_is_given(cli, refused):
    arguments = "eval", "--points", 200, "--delay", 200
    result = json.loads(cli(*arguments, "--explain", "--json")[1])
    assert {crash["delay_ms"] for crash in result["explained"]} == {200}
    assert result["points_per_crash"] < 1000, "the shipped model has not practised that"
    assert "at 60 Hz, with keys 200 ms late:" in cli(*arguments)[1]
    assert "--delay" in refused("eval", "--delay", 201)
