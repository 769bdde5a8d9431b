import json
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from torch import nn

import dinobot
from dinobot.experiment.plan import Plan
from dinobot.games import find_game
from dinobot.games.boards.player import SearchPlayer
from dinobot.games.dino.game import DINO
from dinobot.runtime.code import Code
from tests.games.boards.references import positions_of


def run(path, observations):
    session = onnxruntime.InferenceSession(str(path))
    return session.run(None, {session.get_inputs()[0].name: observations})


@pytest.mark.lengthy
@pytest.mark.parametrize("game", ["dino", "connect4", "othello", "gym:CartPole-v1", "gym:Blackjack-v1"])
def test_the_file_decides_as_the_model_does_at_any_batch_size(cli, game):
    path = dinobot.train(game, steps=64).model if ":" in game else find_game(game).model_path(None)
    assert json.loads(cli("export", game, "--model", path, "--out", "model.onnx", "--json")[1])["out"] == "model.onnx"
    model = dinobot.load_model(game, path)
    for count in (1, 16, 300):
        observations = find_game(game).sample_observations(model, count)
        (values, actions), (wanted_actions, wanted) = run("model.onnx", observations), model.decide(observations)
        assert values == pytest.approx(wanted, abs=1e-4)
        assert actions.tolist() == wanted_actions.tolist()
    assert b"dinobot" not in Path("model.onnx").read_bytes().replace(b"dinobot.", b"")  # no folder of this machine


@pytest.mark.lengthy
def test_a_symmetric_network_is_exported_although_rounding_tips_its_ties(monkeypatch):
    game = find_game("connect4")
    model = Plan(game, game.preset("default").changed({"width": 8})).first_model()
    player = SearchPlayer(model)
    symmetric = player.observe(positions_of(player.board, "4", "44", "444", "4444", "44444", "1474", "2464"))
    values, decide = model.decide(symmetric)[1], model.decide
    assert (values.argmax(1) != 3).sum() > 1  # so the best move has a twin
    with monkeypatch.context() as patch:
        patch.setattr(type(game), "sample_observations", lambda *_: symmetric)
        patch.setattr(type(model), "decide", lambda _, batch: (6 - decide(batch)[0], decide(batch)[1]))
        dinobot.export(model, out="model.onnx")
    observations = game.sample_observations(model, 300)
    assert run("model.onnx", observations)[0] == pytest.approx(model.decide(observations)[1], abs=1e-4)


@pytest.mark.lengthy
@pytest.mark.parametrize("dynamo", [True, False])
@pytest.mark.filterwarnings("ignore")
def test_torchs_own_export_is_right_where_the_sparse_convolution_would_run(shipped, dynamo):
    example, others = np.split(DINO.sample_observations(shipped, 128), 2)
    torch.onnx.export(shipped.network, (torch.from_numpy(example),), "model.onnx", dynamo=dynamo)
    assert run("model.onnx", others)[0] == pytest.approx(shipped.network(torch.from_numpy(others)).detach(), abs=1e-3)


@pytest.mark.lengthy
def test_an_export_that_differs_is_not_written():
    class Sly(nn.Linear):
        def forward(self, states):
            return super().forward(states) + torch.compiler.is_compiling()

    def sly(shape, actions):
        return Sly(17, actions)

    game = DINO.with_code(Code.of(sly))
    model = Plan(game, game.preset("default").changed({"network": "sly", "observation": "state"})).first_model()
    with pytest.raises(dinobot.DinobotError, match="differs"):
        dinobot.export(model, out="model.onnx")
    assert not list(Path().iterdir())


def test_a_table_and_a_wrong_name_are_refused(refused):
    assert "table" in refused("export", "treacherous-turn", "--out", "model.onnx")
    assert ".onnx" in refused("export", "--out", "model.pt")
