import numpy as np
import pytest
import torch

from dinobot.experiment.plan import Plan
from dinobot.games import find_game
from dinobot.games.boards.afterstates import Reader
from dinobot.games.boards.board import CONNECT4, OTHELLO
from dinobot.games.boards.encodings import PLANES
from dinobot.games.boards.patterns import n_tuples, safe_n_tuples
from dinobot.games.boards.player import SearchPlayer
from dinobot.games.boards.position import play_rows
from dinobot.games.boards.tuples import LEFT_OUT
from dinobot.rl.feature_maps import feature_maps
from dinobot.runtime.errors import DinobotError
from tests.games.boards.references import both_boards, positions_of

USUAL_PATTERNS = {CONNECT4: n_tuples, OTHELLO: safe_n_tuples}


def some_positions(board):
    """Unfinished positions from all stages of random games."""
    return board.openings(np.arange(60 if board is OTHELLO else 30), np.random.default_rng(0))


def untrained(board):
    game = find_game(board.name)
    return Plan(game, game.preset("default").changed({"width": 8, "observation": "planes"})).first_model()


def planes_for(side, board, position):
    planes = PLANES.observe(board, position)[0, 0].reshape(4, -1)
    return planes if position["side"] == side else planes[[1, 0, 3, 2]]


def played(position, action):
    after = position.copy()
    play_rows(after, np.array([0]), np.array([action]))
    return after


def read_naively(board, position, action):
    """Play the move and every reply by the rules, turn the picture, and read each n-tuple from nothing."""
    after, side = played(position, action), position["side"]
    planes = planes_for(side, board, after)
    replies = np.flatnonzero(board.legal(after)) if after["side"] != side else ()
    safe = np.min([planes[0], *(planes_for(side, board, played(after, reply))[0] for reply in replies)], axis=0)
    planes, tuples, entries = np.vstack([planes, safe]), USUAL_PATTERNS[board](board), []
    for view in board.symmetries[0]:
        turned = np.empty_like(planes)
        turned[:, view] = planes
        first = sum(each.size for each in tuples) if board is CONNECT4 and position["side"] else 0
        for each in tuples:
            number = (turned * each.digits).sum()
            assert number < each.size
            entries.append(first + number)
            first += each.size
    return entries


@both_boards
def test_both_readers_find_the_entries_of_the_board_that_the_rules_give(board):
    positions, reader = some_positions(board), Reader(board, USUAL_PATTERNS[board](board))
    observations = PLANES.observe(board, positions)
    moves, cells = np.flatnonzero(observations[:, 0, 2]), board.rows * board.columns
    wanted = [read_naively(board, positions[[move // cells]], move % len(board.moves)) for move in moves]
    assert len(wanted) == board.legal(positions).sum()
    assert reader.read(observations, moves).reshape(len(moves), -1).tolist() == wanted
    assert reader.read_all(torch.from_numpy(observations)).flatten(0, 1).flatten(1)[moves].tolist() == wanted


@both_boards
def test_the_outputs_and_gradients_are_those_of_plain_torch(board):
    observations, network = PLANES.observe(board, some_positions(board)), untrained(board).network
    body, moves = network.body, np.flatnonzero(observations[:, 0, 2])
    sums = body.table[:, 0][torch.from_numpy(body._reader.read(observations, moves))].sum(2)
    hidden = body.mix(sums.flatten(1).relu() ** 2).relu()
    plain = body.value(hidden + body.think(hidden).relu())[:, 0]
    ours = network(torch.from_numpy(observations))[moves // (board.rows * board.columns), moves % len(board.moves)]
    weights = torch.linspace(-1, 2, len(moves))
    got, wanted = (torch.autograd.grad(each @ weights, list(body.parameters())) for each in (ours, plain))
    torch.testing.assert_close([ours, *got], [plain, *wanted])
    assert got[0].abs().max() > 1e-3


@both_boards
def test_a_large_batch_and_a_choice_of_actions_change_no_output(board):
    positions, network = np.tile(some_positions(board), 8), untrained(board).network
    observations, legal = torch.from_numpy(PLANES.observe(board, positions)), torch.from_numpy(board.legal(positions))
    wanted = torch.from_numpy(np.random.default_rng(0).random(legal.shape) < 0.5)
    with torch.no_grad():
        whole = network(observations)
        torch.testing.assert_close(whole, torch.cat([network(each) for each in observations.split(7)]))
        torch.testing.assert_close(network(observations, wanted), whole.where(wanted, LEFT_OUT))
        assert (network(observations, torch.zeros_like(wanted)) == LEFT_OUT).all()
    assert ((whole > LEFT_OUT) == legal).all()


def test_two_moves_that_make_the_same_board_have_the_same_value():
    values = SearchPlayer(untrained(CONNECT4)).values(positions_of(CONNECT4, "43", "53"))
    assert values[0, 4] == pytest.approx(values[1, 3], abs=1e-7)
    assert values[0, 4] != pytest.approx(values[0, 3], abs=1e-7)


@both_boards
def test_a_feature_map_is_lit_only_where_a_move_puts_its_disc(board):
    observations = PLANES.observe(board, some_positions(board))
    for maps in feature_maps(untrained(board), observations):
        assert (maps.any(1) == observations[:, 0, 2]).all()


def test_connect4_refuses_the_network_that_counts_safe_discs():
    game = find_game("connect4")
    with pytest.raises(DinobotError, match="The network safe-tuples cannot take"):
        Plan(game, game.preset("default").changed({"network": "safe-tuples"})).first_model()
