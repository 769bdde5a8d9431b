from itertools import product

import numpy as np
import pytest
import torch

from dinobot.experiment.plan import Plan
from dinobot.games import find_game
from dinobot.games.boards.afterstates import Reader
from dinobot.games.boards.board import CONNECT4, OTHELLO
from dinobot.games.boards.encodings import PLANES
from dinobot.games.boards.patterns import n_tuples, safe_n_tuples, threat_n_tuples
from dinobot.games.boards.player import SearchPlayer
from dinobot.games.boards.position import play_rows
from dinobot.games.boards.tuples import LEFT_OUT
from dinobot.rl.feature_maps import feature_maps
from dinobot.runtime.errors import DinobotError
from tests.games.boards.references import both_boards, positions_of

USUAL_NETWORKS = {CONNECT4: "threat-tuples", OTHELLO: "safe-tuples"}


def some_positions(board):
    """Unfinished positions from all stages of random games."""
    return board.openings(np.arange(60 if board is OTHELLO else 30), np.random.default_rng(0))


def untrained(board, network=None):
    game, changes = find_game(board.name), {"observation": "planes", "network": network or USUAL_NETWORKS[board]}
    return Plan(game, game.preset("default").changed(changes | {"width": 8})).first_model()


def planes_for(side, board, position):
    planes = PLANES.observe(board, position)[0, 0].reshape(4, -1)
    return planes if position["side"] == side else planes[[1, 0, 3, 2]]


def played(position, action):
    after = position.copy()
    play_rows(after, np.array([0]), np.array([action]))
    return after


def threats_in(discs, other):
    """Try a disc in each empty cell of Connect 4, and count its neighbours along each line."""
    own, found = {divmod(int(cell), 7) for cell in np.flatnonzero(discs)}, np.zeros_like(discs)
    for cell, (down, right) in product(np.flatnonzero(discs + other == 0), [(0, 1), (1, 0), (1, 1), (1, -1)]):
        line = [(cell // 7 + step * down, cell % 7 + step * right) in own or not step for step in range(-3, 4)]
        found[cell] |= any(all(line[at : at + 4]) for at in range(4))
    return found


def read_naively(board, tuples, position, action):
    """Play the move and every reply by the rules, turn the picture, and read each n-tuple from nothing."""
    after, side = played(position, action), position["side"]
    planes = planes_for(side, board, after)
    replies = np.flatnonzero(board.legal(after)) if after["side"] != side else ()
    safe = np.min([planes[0], *(planes_for(side, board, played(after, reply))[0] for reply in replies)], axis=0)
    threats = [threats_in(*planes[:2]), threats_in(*planes[1::-1])] if board is CONNECT4 else 0 * planes[:2]
    planes, entries = np.vstack([planes, safe, *threats]), []
    tables = [np.arange(each.size) if each.merged is None else each.merged for each in tuples]
    sizes = [(table.max() + 1) * each.has_own_table for each, table in zip(tuples, tables, strict=True)]
    for view in board.symmetries[0]:
        turned = np.empty_like(planes)
        turned[:, view] = planes
        end = sum(sizes) if board is CONNECT4 and position["side"] else 0
        for each, table, size in zip(tuples, tables, sizes, strict=True):
            assert len(table) == each.size
            number, end = (turned * each.digits).sum(), end + size
            assert number < each.size
            entries.append(end - table.max() - 1 + table[number])
    return entries


@pytest.mark.parametrize(
    ("board", "patterns"), [(CONNECT4, n_tuples), (CONNECT4, threat_n_tuples), (OTHELLO, safe_n_tuples)]
)
def test_both_readers_find_the_entries_of_the_board_that_the_rules_give(board, patterns):
    positions, tuples = some_positions(board), patterns(board)
    observations, reader = PLANES.observe(board, positions), Reader(board, tuples)
    moves, cells = np.flatnonzero(observations[:, 0, 2]), board.rows * board.columns
    wanted = [read_naively(board, tuples, positions[[move // cells]], move % len(board.moves)) for move in moves]
    assert len(wanted) == board.legal(positions).sum()
    assert reader.read(observations, moves).reshape(len(moves), -1).tolist() == wanted
    assert reader.read_all(torch.from_numpy(observations)).flatten(0, 1).flatten(1)[moves].tolist() == wanted


def entry_of(number, cells, text):
    """The entry of one of `threat_n_tuples`, if its cells hold these discs (x, o) and threats (X, O, or B for both)."""
    each, planes = threat_n_tuples(CONNECT4)[number], {"x": [0], "o": [1], "X": [5], "O": [6], "B": [5, 6], ".": []}
    return each.merged[sum(each.digits[planes[sign], cell].sum() for cell, sign in zip(cells, text, strict=True))]


@pytest.mark.parametrize(
    ("number", "cells", "groups"),
    [
        (0, range(4), ["xo.. .oox xxxo", "....", "x...", ".x..", "o...", "xx.x", "oo.o"]),
        (
            48,
            range(35, -1, -7),
            ["......", "x.....", "o.....", "xxo...", "xoo...", "oooxx.  xoxox. oxoxo.", "xooxxx oxxxoo"],
        ),
        (
            55,
            range(35, -1, -7),
            ["xo.... ox....", "xoo...", "x.X...", "x.O...", "x..X..", "x.X.X.", "x.XO..", "x.XO.X"],
        ),
        (55, range(35, -1, -7), ["x.B... x.BX.O", "x.XX.. x.XXOB", "x.XOX. x.XOXO", "x.X..."]),
    ],
    ids=["a line", "the top of a column", "threats", "threats that no game reaches"],
)
def test_readings_share_an_entry_only_if_they_mean_the_same(number, cells, groups):
    entries = [{entry_of(number, cells, text) for text in group.split()} for group in groups]
    assert [len(each) for each in entries] == [1] * len(groups)
    assert len(set.union(*entries)) == len(groups)


@pytest.mark.parametrize(
    ("board", "name"), [(CONNECT4, "tuples"), (CONNECT4, "threat-tuples"), (OTHELLO, "safe-tuples")]
)
@pytest.mark.parametrize("share", [1, 0.4], ids=["all moves", "some moves"])
def test_the_outputs_and_gradients_are_those_of_plain_torch(board, name, share):
    observations, network = PLANES.observe(board, some_positions(board)), untrained(board, name).network
    chosen = np.random.default_rng(0).random((len(observations), len(board.moves))) < share
    body, moves = network.body, np.flatnonzero(observations[:, 0, 2])
    places = np.array([moves // (board.rows * board.columns), moves % len(board.moves)])
    moves, places = moves[chosen[*places]], places[:, chosen[*places]]
    views = body.table[:, 0][torch.from_numpy(body._reader.read(observations, moves))].sum(2).relu() ** 2
    hidden = body.mix(views.sum(1) if name == "threat-tuples" else views.flatten(1)).relu()
    plain = body.value(hidden + body.think(hidden).relu())[:, 0]
    ours = network(torch.from_numpy(observations), torch.from_numpy(chosen))[*places]
    weights = torch.linspace(-1, 2, len(moves))
    got, wanted = (torch.autograd.grad(each @ weights, list(body.parameters())) for each in (ours, plain))
    torch.testing.assert_close([ours, *got], [plain, *wanted])
    assert got[0].abs().max() > 1e-3


def test_a_symmetric_network_gives_a_mirrored_position_the_mirrored_values():
    values = SearchPlayer(untrained(CONNECT4)).values(positions_of(CONNECT4, "43312", "45576"))
    assert values[0] == pytest.approx(values[1, ::-1], abs=1e-6)
    assert values[0] != pytest.approx(values[1], abs=1e-6)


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


@pytest.mark.parametrize(("board", "network"), [(CONNECT4, "safe-tuples"), (OTHELLO, "threat-tuples")])
def test_a_game_refuses_the_network_of_the_other(board, network):
    with pytest.raises(DinobotError, match=f"The network {network} cannot take"):
        untrained(board, network)
