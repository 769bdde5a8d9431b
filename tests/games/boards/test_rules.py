import numpy as np
import pytest

from dinobot.games.boards.board import CONNECT4, OTHELLO
from dinobot.games.boards.encodings import HISTORY, PLANES, SIDED, SIGNED
from dinobot.games.boards.opponents import random_player
from dinobot.games.boards.position import leads, play_rows
from tests.games.boards.references import SPIEL, both_boards, positions_of, public_lines, spiel_move


def children(board, positions):
    rows, actions = np.nonzero(board.legal(positions))
    found = positions[rows]
    play_rows(found, np.arange(len(rows)), actions)
    return found, found["side"] == positions["side"][rows]


@pytest.mark.parametrize(
    ("board", "published"),
    [
        (CONNECT4, [7, 49, 343, 2401, 16_807, 117_649, 823_536, 5_673_234]),
        (OTHELLO, [4, 12, 56, 244, 1396, 8200, 55_092, 390_216, 3_005_288]),
    ],
    ids=["connect4", "othello"],
)
def test_the_move_counts_are_the_published_ones(board, published):
    positions, passing, counts = board.start(), np.array([False]), []
    for _ in published:
        counts.append(board.legal(positions[~passing]).sum() + passing.sum())  # there, a pass is a move
        if len(counts) < len(published):
            assert not passing.any()
            positions, passing = children(board, positions)
    assert counts == published


@both_boards
@pytest.mark.lengthy
def test_ten_thousand_random_games_go_as_in_openspiel(board):
    positions, player = board.start(10_000), random_player(np.random.default_rng(0))
    states = [SPIEL[board].new_initial_state() for _ in positions]
    while len(rows := np.flatnonzero(positions["legal"])):
        theirs = np.zeros((len(rows), len(board.moves)), bool)
        for index, row in enumerate(rows):
            theirs[index, states[row].legal_actions()] = True
        assert (board.legal(positions[rows]) == theirs).all()
        assert positions["side"][rows].tolist() == [states[row].current_player() for row in rows]
        actions = player(positions[rows])
        play_rows(positions, rows, actions)
        for row, action in zip(rows, actions, strict=True):
            spiel_move(states[row], action)
    assert all(state.is_terminal() for state in states)
    assert np.sign(leads(positions, np.zeros(10_000))).tolist() == [state.returns()[0] for state in states]


def test_every_tournament_game_ends_with_its_score():
    games = public_lines("othello/games.txt")
    positions = positions_of(OTHELLO, *(moves for moves, _, _ in games))
    margins, empties = leads(positions, np.zeros(len(games))), (OTHELLO.owners(positions) < 0).sum((1, 2))
    assert not positions["legal"].any()
    assert (margins + np.sign(margins) * empties).tolist() == [int(black) - int(white) for _, black, white in games]


def test_an_illegal_move_is_refused():
    for action in (0, 7, -1, 64):
        with pytest.raises(ValueError, match="not legal"):
            play_rows(positions_of(CONNECT4, "111111"), np.array([0]), np.array([action]))


def test_the_side_to_move_always_sees_itself_as_plus_one():
    red_to_move, yellow_to_move = SIGNED.observe(CONNECT4, positions_of(CONNECT4, "45", "454")).view(np.int8)[:, 0, 0]
    assert red_to_move[-2:, 3:5].tolist() == [[0, 0], [1, -1]]
    assert yellow_to_move[-2:, 3:5].tolist() == [[-1, 0], [-1, 1]]


def test_the_history_is_the_last_four_boards_in_the_colours_of_the_side_to_move():
    games = ["f5d6c3d3c4"[:length] for length in (10, 8, 6, 4)]
    signed = SIGNED.observe(OTHELLO, positions_of(OTHELLO, *games)).view(np.int8)[:, 0, 0]
    history = HISTORY.observe(OTHELLO, positions_of(OTHELLO, games[0])).view(np.int8)[0, 0]
    assert (history == signed * np.array([1, -1, 1, -1])[:, None, None]).all()


def test_the_sided_view_adds_who_began():
    positions = positions_of(CONNECT4, "44", "445")
    sided = SIDED.observe(CONNECT4, positions)[:, 0]
    assert (sided[:, :4] == PLANES.observe(CONNECT4, positions)[:, 0]).all()
    assert sided[:, 4:].mean((2, 3)).tolist() == [[1, 0], [0, 1]]


@both_boards
def test_each_symmetry_turns_the_moves_with_the_board(board):
    positions = board.openings(np.full(50, 20), np.random.default_rng(0))
    cells, actions = board.symmetries
    assert len({tuple(way) for way in cells}) == (8 if board is OTHELLO else 2)
    planes = PLANES.observe(board, positions)
    for way, moved in zip(cells, actions, strict=True):
        augmented = planes.reshape(50, 4, -1)[:, :, way].reshape(planes.shape)
        again, padded = positions.copy(), np.zeros((50, 2, 8, 8), np.uint8)
        padded[..., : board.rows, : board.columns] = augmented[:, 0, :2]
        again["mine"], again["theirs"] = np.packbits(padded.reshape(50, 2, 64), 2, "little").view("<u8")[..., 0].T
        assert (PLANES.observe(board, again) == augmented).all()
        marked = augmented[:, 0, 2].reshape(50, -1, len(board.moves)).any(1)
        assert (marked == board.legal(positions)[:, moved]).all()
