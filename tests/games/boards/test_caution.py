"""The penalty in Othello for being down to one or two discs."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from dinobot.games.boards import game
from dinobot.games.boards.board import OTHELLO
from dinobot.games.boards.env import BoardGames
from dinobot.games.boards.match import match, paired_openings
from dinobot.games.boards.opponents import greedy, win_or_block
from dinobot.games.boards.player import SearchPlayer
from dinobot.games.boards.search import SearchSettings, search
from tests.games.boards.references import SPIEL, after, positions_of, spiel_move

DEFAULT = game.OTHELLO.preset("default")


def discs(state, player):
    return int(sum(state.observation_tensor(player)[64:128]))


@cache
def one_sided_steps():
    """Steps of games in which Black takes as many discs as it can, and White as few, by OpenSpiel's rules.

    Each is the moves before it, its action, and what it should pay its mover for each unit of `caution`.
    """
    rng, steps = np.random.default_rng(0), []
    for _ in range(30):
        state, moves = SPIEL[OTHELLO].new_initial_state(), []
        while not state.is_terminal() and len(moves) < 20:
            mover, actions = state.current_player(), rng.permutation(state.legal_actions())
            action = max(actions, key=lambda action: discs(after(state, action), 0))
            spiel_move(state, action)
            is_due = not state.is_terminal() and discs(state, 0) + discs(state, 1) >= 12
            penalty = {1: 1, 2: 0.5}.get(discs(state, state.current_player()), 0) if is_due else 0
            if not state.is_terminal():
                steps.append(
                    ("".join(moves) or "start", action, -penalty if state.current_player() == mover else penalty)
                )
            moves.append(OTHELLO.moves[action])
    games, actions, paid = zip(*steps, strict=True)
    assert {0, 0.5, 1} <= set(paid)
    return positions_of(OTHELLO, *games), np.array(actions), np.array(paid)


@pytest.mark.parametrize("caution", [0, 0.3])
def test_a_step_that_leaves_a_side_one_or_two_discs_is_paid_for(caution):
    positions, actions, paid = one_sided_steps()
    env = BoardGames(OTHELLO, replace(DEFAULT, games=len(positions), caution=caution), None)
    env.reset(seed=0)
    env.positions[:] = positions
    assert env.step(actions)[1] == pytest.approx(caution * paid)


def test_the_search_in_training_counts_the_same_penalty():
    positions, actions, paid = one_sided_steps()
    rows, answers = np.arange(len(positions)), [np.where(np.arange(64) == actions[:, None], 0.5, 0).astype(np.float32)]

    def value_moves(leaves):  # the step's own action is tried first, and everything after it is even
        return answers.pop() if answers else np.zeros((len(leaves), 64), np.float32)

    found = search(positions, value_moves, 64, 2, SearchSettings(1.0, True, caution=0.3))
    is_open = ~found.proven.any(1)
    assert found.values[rows, actions][is_open] == pytest.approx(0.3 * paid[is_open], abs=0.01)


def test_a_users_reward_gets_the_games_own_without_a_penalty():
    assert DEFAULT.caution > 0 == DEFAULT.changed({"reward": "mine"}).caution


@pytest.mark.parametrize(("opponent", "opening"), [(greedy, 4), (win_or_block, 0)])
def test_the_shipped_network_alone_seldom_loses_its_last_discs(opponent, opening):
    """A greedy player has so few choices that, without random openings, the same few games would come again."""
    rng = np.random.default_rng(0)
    openings = paired_openings(OTHELLO, 1000, opening, rng)
    assert match(SearchPlayer(game.OTHELLO.load_model()), opponent(rng), openings).losses <= 1
