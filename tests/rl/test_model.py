import dataclasses
import pickle
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import torch

from dinobot.games.dino.game import DINO
from dinobot.rl import tensorfile
from dinobot.rl.model import Model
from dinobot.rl.settings import Settings

OBSERVATIONS = np.random.default_rng(0).integers(256, size=(64, *DINO.tasks[0].shape), dtype=np.uint8)


@pytest.mark.parametrize("changes", [{}, {"loss": "huber", "dueling": True, "width": 8, "margin": 0.01}])
def test_a_saved_model_decides_as_before(changes):
    model = Model.untrained(DINO.tasks[0], Settings().changed(changes), seed=1)
    again = DINO.model_from_bytes(model.to_bytes(), "it")
    np.testing.assert_equal(again.decide(OBSERVATIONS), model.decide(OBSERVATIONS))


@pytest.mark.parametrize(("lead", "legal", "chosen"), [(0.4, None, 0), (0.6, None, 2), (0.4, [False, True, True], 2)])
def test_another_action_must_beat_doing_nothing_by_the_margin(lead, legal, chosen):
    model = Model.untrained(DINO.tasks[0], Settings(dueling=False, margin=0.5), seed=0)
    model.network.head.weight.data.zero_()
    model.network.head.bias.data = torch.tensor([0, 0, lead])
    assert model.decide(OBSERVATIONS[:1], legal and np.array([legal]))[0] == chosen


def test_the_shipped_model_is_small_and_has_a_card():
    path = DINO.model_path(None)
    assert path.stat().st_size < 2_000_000
    assert "dinobot train" in path.with_suffix(".md").read_text("utf-8")


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


def flip_last_bit(content):
    return content[:-1] + bytes([content[-1] ^ 1])


def retasked(model, **changes):
    return dataclasses.replace(model, task=dataclasses.replace(model.task, **changes)).to_bytes()


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda model: b"", "damaged"),
        (lambda model: model.to_bytes()[:-100], "damaged"),
        (lambda model: flip_last_bit(model.to_bytes()), "damaged"),
        (lambda model: pickle.dumps(Trap()), "not a dinobot model"),
        (lambda model: safetensors.numpy.save({"w": np.zeros(3)}), "not a dinobot model"),
        (lambda model: tensorfile.pack("checkpoint", {"w": np.zeros(3)}, {}), "not a dinobot model"),
        (lambda model: model.to_bytes().replace(b'format\\": 1', b'format\\": 9'), "newer dinobot"),
        (lambda model: retasked(model, game="othello"), "plays othello"),
        (lambda model: retasked(model, observation="sonar"), "sonar"),
        (lambda model: dataclasses.replace(model, width=10**5).to_bytes(), "does not know"),
    ],
)
def test_a_bad_model_gets_one_line(refused, shipped, spoil, words):
    Path("bad").write_bytes(spoil(shipped))
    assert words in refused("eval", "--model", "bad")
    assert not Path("sprung").exists()


@pytest.mark.parametrize("command", ["play", "eval", "train"])
def test_a_missing_model_gets_one_line(refused, command):
    assert "no model at [red]gone" in refused(command, "--model", "[red]gone")
