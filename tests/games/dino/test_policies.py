"""Functions and other libraries' agents as players."""

import runpy
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import dinobot

MINE = runpy.run_path(str(Path(__file__).parents[3] / "examples" / "mine.py"))


@pytest.mark.parametrize("observation", ["pixels", "grey-84x84", "pictures", "rgb", "state"])
def test_a_function_sees_what_the_environment_gives_and_is_recorded_and_replayed(observation):
    seen = []

    def ducking(given):
        seen.append(given)
        return 2

    played = dinobot.play(ducking, sim=True, observation=observation, max_score=8, seed=3, record="game.dino")
    env = gym.make("dinobot/Dino-v0", observation=observation)
    assert np.array_equal(seen[:4], [env.reset(seed=3)[0], *(env.step(2)[0] for _ in range(3))])
    recording = dinobot.read_recording("game.dino")
    assert np.array_equal([step.observation for step in recording], seen)
    assert (recording.header["model"], recording.marks) == ("the function ducking", [])
    assert dinobot.replay("game.dino", html="page.html", video="game.gif").games == played.games
    with pytest.raises(dinobot.DinobotError, match="without a model"):
        dinobot.load_model(path="game.dino")


def test_a_model_is_compared_with_a_functions_recording(shipped):
    dinobot.play(lambda frames: 2, sim=True, max_score=8, seed=0, record="game.dino")
    compared = dinobot.replay("game.dino", model=shipped.file)
    assert compared.differing_steps > 0.8 * compared.steps  # it has no reason to duck
    assert "largest_value_difference" not in compared


def test_a_rule_on_the_state_beats_doing_nothing_and_cannot_play_chrome():
    assert dinobot.evaluate(MINE["jumpy"], observation="state", points=5000).points_per_crash > 200
    with pytest.raises(dinobot.DinobotError, match="only pixels"):
        dinobot.play(MINE["jumpy"], observation="state")


def test_a_function_can_have_an_observation_of_its_own():
    assert dinobot.evaluate(lambda frames: int(frames.shape != (4, 12, 50)) * 9, observation=MINE["coarse"], points=50)


@pytest.mark.lengthy
def test_a_stable_baselines_agent_plays_as_it_is():
    from stable_baselines3 import DQN

    agent = DQN("MlpPolicy", gym.make("dinobot/Dino-v0", observation="state"), buffer_size=100, seed=0)
    wrapped = dinobot.evaluate(
        lambda state: agent.predict(state, deterministic=True)[0], observation="state", points=300
    )
    assert dinobot.evaluate(agent, points=300) | {"seconds": 0} == wrapped | {"seconds": 0}
