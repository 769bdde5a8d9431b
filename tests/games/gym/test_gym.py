import json
import sys
from pathlib import Path

import gymnasium as gym
import imageio_ffmpeg
import numpy as np
import pytest
from gymnasium import spaces

import dinobot
from dinobot.experiment.plan import Plan
from dinobot.games import find_game

QUICK = {"games": 8, "batch": 32, "warmup": 64, "discount": 0.5, "learning_rate": 0.005, "explore_most": 0.5}
# For each kind of observation: its space, and how it shows a sign of 0 or 1.
SIGNS = {
    "Tiny": (spaces.Box(-1, 1, (2,), np.float64), lambda sign: np.array([1e-6 * sign, 0.5])),
    "Huge": (spaces.Box(0, np.inf, (1,)), lambda sign: np.float32([1e6 + 1e4 * sign])),
    "Discrete": (spaces.Discrete(2, start=5), lambda sign: 5 + sign),
    "Tuple": (spaces.Tuple([spaces.Discrete(3), spaces.Discrete(2)]), lambda sign: (2, sign)),
    "MultiDiscrete": (spaces.MultiDiscrete([3, 2]), lambda sign: np.array([2, sign])),
    "MultiBinary": (spaces.MultiBinary(2), lambda sign: np.int8([1, sign])),
    "Picture": (spaces.Box(0, 255, (12, 14, 3), np.uint8), lambda sign: np.full((12, 14, 3), 255 * sign, np.uint8)),
    "Grid": (spaces.Box(0, 1, (2, 5, 5)), lambda sign: np.full((2, 5, 5), sign, np.float32)),
}


class Sign(gym.Env):
    """One step: the action -1 or 0 is paid if it matches the sign."""

    action_space = spaces.Discrete(2, start=-1)

    def __init__(self, kind, pay):
        (self.observation_space, self.show), self.pay = SIGNS[kind], pay

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.sign = int(self.np_random.integers(2))
        return self.show(self.sign), {}

    def step(self, action):
        return self.show(self.sign), self.pay * (action == self.sign - 1), True, False, {"score": "not ours"}


@pytest.fixture(autouse=True)
def own_registry():
    before = dict(gym.registry)
    yield
    gym.registry.clear()
    gym.registry.update(before)


@pytest.mark.parametrize(("kind", "pay"), list(zip(SIGNS, [1e5, 1e-5, *[1.0] * 6], strict=True)))
def test_each_kind_of_observation_is_learned_at_any_scale(kind, pay):
    gym.register("Sign-v0", Sign, kwargs={"kind": kind, "pay": pay})
    run = dinobot.train("gym:Sign-v0", steps=1200, settings=QUICK | {"check_steps": 10**6}, threads=1)
    assert run.score == pytest.approx(pay)
    assert dinobot.evaluate("gym:Sign-v0", model=run.model, games=20).mean_return == pytest.approx(pay)
    model = dinobot.load_model("gym:Sign-v0", run.model)
    values = model.decide(np.array([SIGNS[kind][1](sign) for sign in (0, 1)]))[1]
    assert values == pytest.approx(pay * np.eye(2), abs=0.15 * pay)


def test_a_function_gets_the_return_that_gymnasium_gives_it():
    def leaning(observation):
        return int(observation[2] > 0)

    report, played = (
        call("gym:cartpole", policy=leaning, games=40, seed=1) for call in (dinobot.evaluate, dinobot.play)
    )
    returns = [game["return"] for game in played.games]
    assert returns == [game["steps"] for game in played.games]  # CartPole pays 1 for each step
    assert (report.games, report.mean_return) == (40, np.mean(returns))
    assert report.mean_return_high - report.mean_return == pytest.approx(
        2.023 * np.std(returns, ddof=1) / 40**0.5, 1e-3
    )


@pytest.mark.parametrize("name", ["game.mp4", "game.gif"])
def test_a_video_has_a_frame_for_each_step(name):
    played = dinobot.play("gym:CartPole-v1", policy=lambda _: 0, games=2, video=name, seed=0)
    frames = imageio_ffmpeg.read_frames(name)
    assert next(frames)["size"] == (600, 400)
    assert len(list(frames)) == sum(game["steps"] for game in played.games)


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        ("train gym:Pendulum-v1", "actions of the kind Box"),
        ("train gym:Words-v0", "observation of the kind Text"),
        ("train gym:CartPol-v1", "Did you mean gym:CartPole-v1?"),
        ("train gym:", "no environment"),
        ("train gym:nowhere:Env-v0", "Cannot import nowhere"),
        ("eval gym:CartPole-v1", "dinobot train gym:CartPole-v1"),
        ("eval gym:CartPole-v1 --points 5 --code mine.py --policy left", "--points is for dino"),
        ("eval gym:CartPole-v1 --code mine.py --policy five", "mine.py, line 2"),
        ("train gym:Broken-v0 --code mine.py", "mine.py, line 7"),
    ],
)
def test_what_cannot_be_learned_gets_one_line(refused, words, wanted):
    Path("mine.py").write_text(
        "def left(_): return 0\ndef five(_): return 5\n"
        "import gymnasium as gym\nfrom gymnasium.envs.classic_control import CartPoleEnv\n"
        "class Broken(CartPoleEnv):\n  def step(self, action):\n    return 1 / 0\n"
        "gym.register('Broken-v0', 'mine:Broken')\n",
        "utf-8",
    )
    gym.register(
        "Words-v0", type("Words", (gym.Env,), {"observation_space": spaces.Text(5), "action_space": Sign.action_space})
    )
    assert wanted in refused(*words.split())
    assert not Path("runs").exists()


@pytest.mark.lengthy
def test_an_environment_of_the_users_file_is_swept_in_workers_and_its_model_needs_that_file(cli, refused):
    Path("mine.py").write_text(
        "import gymnasium as gym\nfrom gymnasium.envs.classic_control import CartPoleEnv\n"
        "class Pole(CartPoleEnv): pass\ngym.register('me/Pole-v0', __name__ + ':Pole', max_episode_steps=7)\n",
        "utf-8",
    )
    swept = json.loads(cli("sweep", "gym:me/Pole-v0", "--code", "mine.py", "--seeds", 1, "--steps", 64, "--json")[1])
    assert swept["runs"][0]["score"] == 7
    del gym.registry["me/Pole-v0"]
    assert "--code" in refused("eval", "gym:me/Pole-v0", "--model", swept["runs"][0]["model"])
    assert "mine" not in sys.modules


def test_a_restored_trainer_goes_on_from_the_scales_that_it_had():
    game = find_game("gym:CartPole-v1")
    (first, _), (second, _) = (game.make_trainer(Plan(game, game.preset("default"), threads=1)) for _ in range(2))
    first.start()
    for _ in range(50):
        first.advance(0)
    second.set_state(first.get_state())
    second.start()  # one more round, of games that have only begun
    assert second.model().network.value_scale == first.model().network.value_scale > 2
    deviations = [each.model().network.body.encoder.deviation for each in (first, second)]
    assert deviations[1] == pytest.approx(deviations[0], rel=0.02)


def test_a_game_without_a_time_limit_ends():
    report = dinobot.evaluate("gym:CliffWalking-v1", policy=lambda _: 0, games=1)
    assert (report.cut_off, report.mean_return) == (1, -5000)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "wanted"), [("CartPole-v1", 475), ("Acrobot-v1", -100)])
def test_the_classic_environments_are_solved(name, wanted):
    run = dinobot.train(f"gym:{name}", steps=150_000)
    assert dinobot.evaluate(f"gym:{name}", model=run.model).mean_return >= wanted
