"""Training on a GPU. These tests are skipped on a machine without one."""

import pytest
import torch

import dinobot

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.mark.parametrize(("game", "steps", "least"), [("dino", 1_000_000, 300), ("gym:CartPole-v1", 20_000, 60)])
def test_a_run_learns_on_the_gpu_and_resumes_on_the_cpu(game, steps, least):
    run = dinobot.train(game, steps=steps, device="cuda", out="run")
    assert run.score_low > least  # random play makes about 20 in both games
    assert dinobot.train(game, steps=steps + 5000, out="run").history[-1]["steps"] > run.steps


@pytest.mark.parametrize("game", ["connect4", "othello"])
def test_a_board_model_from_the_gpu_beats_random_on_the_cpu(game):
    run = dinobot.train(game, steps=100_000, device="cuda")
    assert dinobot.evaluate(game, model=run.model).score > 0.7
