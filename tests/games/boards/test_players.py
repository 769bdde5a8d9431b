import numpy as np
import pytest

from dinobot.games.boards import opponents
from dinobot.games.boards.board import CONNECT4, OTHELLO
from dinobot.games.boards.match import MatchResult, elo, match, paired_openings
from dinobot.games.boards.player import SEARCH_CONSTANTS
from dinobot.games.boards.search import SearchSettings, search
from tests.games.boards.references import after, both_boards, perfect_result, positions_of, random_game


def endgames(board, count, empty):
    """Random positions with so few empty cells, and the true result of each move in them."""
    rng, found = np.random.default_rng(0), []
    while len(found) < count:
        moves, state = random_game(board, rng, leave=empty - 2)
        if (board.owners(positions_of(board, moves)) < 0).sum() <= empty:
            player = state.current_player()
            found.append((moves, {move: perfect_result(after(state, move), player) for move in state.legal_actions()}))
    return positions_of(board, *(moves for moves, _ in found)), [results for _, results in found]


@both_boards
@pytest.mark.parametrize("by_margin", [False, True])
@pytest.mark.parametrize("constants", [{}, *SEARCH_CONSTANTS.values()], ids=["usual", *SEARCH_CONSTANTS])
def test_the_search_finds_the_true_result_of_an_endgame_whatever_the_network_says(board, by_margin, constants):
    positions, truths = endgames(board, 40, 7)
    rng, actions = np.random.default_rng(1), len(board.moves)

    def nonsense(leaves):
        return rng.uniform(-1, 1, (len(leaves), actions)).astype(np.float32)

    found = search(positions, nonsense, actions, 3000, SearchSettings(0.98, by_margin, **constants))
    for values, proven, truth in zip(found.values, found.proven, truths, strict=True):
        assert np.flatnonzero(np.isfinite(values)).tolist() == sorted(truth)
        assert all(np.sign(values[move]) == truth[move] for move in np.flatnonzero(proven))
        assert np.sign(values[proven].max()) == max(truth.values())


@both_boards
@pytest.mark.parametrize("max_nodes", [1, 2, 50])
def test_the_search_shows_the_network_no_more_positions_than_allowed_and_none_twice(board, max_nodes):
    shown = []

    def indifferent(leaves):
        shown.extend(leaves[["mine", "theirs"]].tolist())
        return np.zeros((len(leaves), len(board.moves)), np.float32)

    search(board.start(), indifferent, len(board.moves), max_nodes, SearchSettings(1.0, False))
    assert len(set(shown)) == len(shown) == max_nodes


@pytest.mark.parametrize(("first_visits", "value"), [(0, -0.2), (1, 0.2), (3, 0.4)])
def test_a_moves_first_value_counts_as_so_many_visits(first_visits, value):
    answers = [np.full((1, 7), 0.2, np.float32), np.array([[0, 0, 0.6, 0, 0, 0, 0]], np.float32)]
    found = search(
        CONNECT4.start(), lambda _: answers.pop(), 7, 2, SearchSettings(1.0, False, first_visits=first_visits)
    )
    assert found.values[0] == pytest.approx([0, 0, value, 0, 0, 0, 0], abs=1e-6)


def test_logit_priors_tell_nearly_certain_losses_apart():
    def looks_after_the_best_move(logit_priors):
        shown = []

        def sure(leaves):  # the first player loses, and least surely after a first disc in the first column
            in_first = CONNECT4.owners(leaves)[:, -1, 0] == 0
            shown.extend(in_first)
            values = np.where(in_first, 0.9, 0.99)[:, None] * np.ones(7) * (2.0 * leaves["side"][:, None] - 1)
            values[leaves["theirs"] == 0, 0] = -0.9
            return values.astype(np.float32)

        search(CONNECT4.start(), sure, 7, 100, SearchSettings(1.0, False, 5.0, logit_priors=logit_priors))
        return sum(shown)

    assert looks_after_the_best_move(True) > 90 > 60 > looks_after_the_best_move(False)


@pytest.mark.parametrize(("leave", "as_if"), [(14, 2), (40, 1)])
def test_only_in_the_endgame_does_the_search_look_more_widely(leave, as_if):
    rng = np.random.default_rng(0)
    positions = positions_of(OTHELLO, *(random_game(OTHELLO, rng, leave)[0] for _ in range(10)))

    def arbitrary(leaves):
        return np.sin((leaves["mine"] % 9973)[:, None] * np.arange(1, 65)).astype(np.float32) / 2

    def values(times, **constants):
        settings = SearchSettings(1.0, True, 0.6 * times, 0.15 * times, **constants)
        return search(positions, arbitrary, 64, 60, settings).values

    assert np.array_equal(values(1, endgame_width=2.0), values(as_if), equal_nan=True)
    assert not np.array_equal(values(1), values(2), equal_nan=True)


def test_win_or_block_wins_before_it_blocks():
    player = opponents.win_or_block(np.random.default_rng(0))
    assert set(player(positions_of(CONNECT4, *["121212"] * 50))) == {0}
    assert set(player(positions_of(CONNECT4, *["12121"] * 50))) == {0}
    assert set(player(CONNECT4.start(200))) == set(range(7))


@both_boards
def test_mcts_plays_an_endgame_perfectly(board):
    positions, truths = endgames(board, 20, 6)
    moves = opponents.mcts(3000, np.random.default_rng(0))(positions)
    assert [truth[move] for move, truth in zip(moves, truths, strict=True)] == [max(each.values()) for each in truths]


@pytest.mark.parametrize(
    ("board", "make", "least", "most"),
    [
        (CONNECT4, opponents.random_player, 0.44, 0.56),
        (CONNECT4, opponents.win_or_block, 0.93, 0.99),
        (CONNECT4, lambda rng: opponents.mcts(100, rng), 0.98, 1),
        (OTHELLO, lambda rng: opponents.mcts(100, rng), 0.96, 1),
    ],
)
def test_the_rivals_beat_random_as_often_as_their_like_elsewhere(board, make, least, most):
    rng, games = np.random.default_rng(0), 100 if board is OTHELLO else 600
    result = match(make(rng), opponents.random_player(rng), board.start(games))
    assert result.games == games
    assert least <= result.wins / games <= most


def test_colours_alternate():
    def leftmost(positions):
        return CONNECT4.legal(positions).argmax(1)

    assert sorted(match(leftmost, leftmost, CONNECT4.start(4)).leads) == [-1, -1, 1, 1]


def test_each_opening_is_played_twice_and_none_again_while_there_are_new_ones():
    rng = np.random.default_rng(0)
    openings = paired_openings(OTHELLO, 200, 6, rng)[["mine", "theirs"]].tolist()
    assert openings[::2] == openings[1::2]
    assert len(set(openings)) == 100
    assert len(paired_openings(OTHELLO, 7, 0, rng)) == 7


def test_a_score_has_wilsons_interval_and_an_elo():
    score = MatchResult([1] * 80 + [0] * 2 + [-1] * 181).score  # 81 of 263 is an example of Newcombe (1998)
    assert score[1:] == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert [elo(0.5), round(elo(0.76)), elo(1), elo(0)] == [0, 200, None, None]


def test_the_greedy_player_takes_the_most_discs_and_varies_among_equals():
    rng, seen = np.random.default_rng(0), set()
    player = opponents.greedy(rng)
    for leave in range(1, 61):
        moves, state = random_game(OTHELLO, rng, leave)
        mark = "xo"[state.current_player()]
        discs = {move: str(after(state, move)).partition("\n")[2].count(mark) for move in state.legal_actions()}
        assert discs[player(positions_of(OTHELLO, moves))[0]] == max(discs.values())
        seen.add(player(OTHELLO.start())[0])
    assert len(seen) == 4
