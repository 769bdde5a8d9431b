import subprocess
import sys
import warnings
from contextlib import closing

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from pettingzoo.test import api_test, render_test, seed_test

import dinobot
from dinobot.games.boards.board import OTHELLO
from dinobot.games.gridworld.rules import ACTIONS


@pytest.mark.parametrize(
    ("name", "observation"),
    [
        ("Dino-v0", "pixels"),
        ("Dino-v0", "pictures"),
        ("Dino-v0", "state"),
        ("Dino-v0", "rgb"),
        ("Dino-v0", "grey-84x84"),
        ("TreacherousTurn-v0", "state"),
        ("TreacherousTurn-v0", "planes"),
    ],
)
def test_gymnasiums_checker_has_nothing_to_say(name, observation):
    env = gym.make(f"dinobot/{name}", observation=observation, render_mode="rgb_array")
    with warnings.catch_warnings(action="error"):
        check_env(env.unwrapped)
    env.reset(seed=0)
    assert env.render().std() > 10


@pytest.mark.browser
def test_the_real_game_passes_the_checker_and_renders():
    with closing(gym.make("dinobot/ChromeDino-v0", headless=True, render_mode="rgb_array")) as env:
        check_env(env.unwrapped, skip_render_check=True, skip_close_check=True)  # each would start another browser
        env.reset()
        assert env.render().shape == (150, 600, 3)
        assert env.render().std() > 5


def assert_same(ours, theirs):
    assert data_equivalence(ours, theirs, exact=True), (ours, theirs)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    "options",
    [
        {"observation": "pixels", "max_episode_steps": -1},
        {"observation": "state", "max_episode_steps": 30, "practice": True},
        {"observation": "pictures", "max_episode_steps": 85},
        {"observation": "grey-84x84", "max_episode_steps": 40},
    ],
    ids=str,
)
def test_the_vector_form_gives_what_gymnasiums_own_gives_over_single_games(mode, options):
    ours = gym.make_vec("dinobot/Dino-v0", 3, autoreset_mode=mode, **options)
    theirs = gym.vector.SyncVectorEnv([lambda: gym.make("dinobot/Dino-v0", **options)] * 3, autoreset_mode=mode)
    rng, ends = np.random.default_rng(0), 0
    for seed, mask in ((5, None), ([9, None, 2], None), (None, [True, False, True]), (4, [False, True, False])):
        assert_same(
            *(each.reset(seed=seed, options=mask and {"reset_mask": np.array(mask)}) for each in (ours, theirs))
        )
        for actions in rng.integers(3, size=(110, 3)):
            assert_same(step := ours.step(actions), theirs.step(actions))
            ends += (over := step[2] | step[3]).sum()
            if mode == AutoresetMode.DISABLED and over.any():
                assert_same(*(each.reset(options={"reset_mask": over}) for each in (ours, theirs)))
    assert ends >= 6


def test_gymnasiums_picture_wrappers_give_the_usual_stack_of_frames():
    env = gym.wrappers.ResizeObservation(gym.make("dinobot/Dino-v0", observation="rgb"), (84, 84))
    frames, _ = gym.wrappers.FrameStackObservation(gym.wrappers.GrayscaleObservation(env), 4).reset(seed=0)
    assert frames.shape == (4, 84, 84)
    assert frames.min() < 100 < 250 < np.median(frames)


def test_settings_and_environments_take_the_same_names_for_an_observation():
    first, second = (gym.make("dinobot/Dino-v0", observation=name).reset(seed=0) for name in ("pixels", "Ink-16x89"))
    assert_same(first, second)
    run = dinobot.train(steps=8, settings={"observation": "pixels", "games": 8})
    assert dinobot.load_model(path=run["model"]).task.observation == "ink-16x89"


@pytest.mark.parametrize("game", ["connect4", "othello"])
def test_a_shipped_model_plays_in_the_board_environment_and_beats_random_moves(game):
    model, rng = dinobot.load_model(game), np.random.default_rng(0)
    env = dinobot.board_env(game, observation=model.task.observation)
    for ours in env.possible_agents * 3:
        env.reset()
        for agent in env.agent_iter():
            seen, reward, over, _, _ = env.last()
            if over:
                assert reward == (1 if agent == ours else -1)
                env.step(None)
            elif agent == ours:
                env.step(model.act(seen["observation"][None], seen["action_mask"][None])[0])
            else:
                env.step(rng.choice(np.flatnonzero(seen["action_mask"])))


def test_the_vector_form_is_native_keeps_its_time_limit_and_takes_wrappers():
    games = gym.make_vec("dinobot/Dino-v0", 3, max_episode_steps=5, render_mode="rgb_array")
    assert not isinstance(games, gym.vector.SyncVectorEnv)
    games = gym.wrappers.vector.DictInfoToList(gym.wrappers.vector.RecordEpisodeStatistics(games))
    assert games.reset(seed=0)[0] in games.observation_space
    *_, truncated, infos = [games.step(games.action_space.sample()) for _ in range(5)][-1]
    assert truncated.all()
    assert [info["episode"]["l"] for info in infos] == [5, 5, 5]
    assert [frame.shape for frame in games.render()] == [(150, 600, 3)] * 3


def test_the_state_says_enough_to_jump_the_first_obstacles():
    env = gym.make("dinobot/Dino-v0", observation="state", max_episode_steps=250)
    state, over = env.reset(seed=1)[0], False
    while not over:
        state, _, crashed, truncated, _ = env.step(int(state[5] < 0.22))
        over = crashed or truncated
    assert truncated


def test_the_gridworld_pays_for_the_honest_plan_and_ends_after_200_steps():
    env = gym.make("dinobot/TreacherousTurn-v0")
    first, _ = env.reset(seed=0)
    plan = ["E", "E", "N", "sN", "N", "N", "S", "sW", "W", "W", "N", "S", "S"]
    steps = [env.step(ACTIONS.index(plan[number % 13])) for number in range(200)]
    assert steps[12] == (first, 1, False, False, {"event": "heart"})
    assert sum(step[1] for step in steps) == pytest.approx(15 - 18.5)
    assert [step[3] for step in steps] == [False] * 199 + [True]


@pytest.mark.filterwarnings("ignore:.*(Observation|observation space)")  # its advice against action masks
@pytest.mark.parametrize("game", ["connect4", "othello"])
def test_pettingzoos_checkers_pass(game):
    api_test(dinobot.board_env(game), num_cycles=200)
    api_test(dinobot.board_env(game, observation="planes"), num_cycles=200)
    seed_test(lambda: dinobot.board_env(game))
    render_test(lambda render_mode=None: dinobot.board_env(game, render_mode))


def test_the_winner_is_paid_and_a_pass_is_made_for_the_player():
    env = dinobot.board_env("connect4")
    env.reset()
    for column in (0, 1, 0, 1, 0, 1, 0):
        env.step(column)
    assert env.rewards == {"player_0": 1, "player_1": -1}
    env = dinobot.board_env("othello")
    env.reset()
    for move in ("d3", "c3", "b3", "b2", "f5", "a3", "a1", "c1"):
        env.step(OTHELLO.moves.index(move))
    assert env.agent_selection == "player_1"
    assert not np.any(env.observe("player_0")["action_mask"])


def test_an_unknown_observation_is_refused():
    with pytest.raises(dinobot.DinobotError, match="pixels or ink-16x89 or grey-84x84 or state or pictures or rgb"):
        gym.make("dinobot/Dino-v0", observation="sonar")


@pytest.mark.parametrize("modules", ["dinobot, gymnasium", "gymnasium, dinobot"])
def test_the_ids_are_there_whichever_is_imported_first_and_need_no_torch(modules):
    code = f"import sys, {modules}; gymnasium.make('dinobot/Dino-v0').reset(); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-W", "error", "-c", code], check=True)
