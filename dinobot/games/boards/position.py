"""A position of either game, as the side to move sees it, and what a move does to it."""

import math

import numpy as np

from dinobot.games.boards import connect4, othello
from dinobot.games.boards.bits import NONE, Bits, bit, count, random_bit
from dinobot.runtime.compiled import Record, jit, lean_jit

CONNECT4, OTHELLO = 0, 1
PAST = 3
CAUTION_FROM = 12  # discs on the board; before that, every side has few
POSITION = np.dtype(
    [
        ("mine", "u8"),
        ("theirs", "u8"),
        ("legal", "u8"),  # a bit an action; none once the game is over
        ("past", "u8", (PAST, 2)),  # the first and the second player's discs before each of the last moves
        ("game", "u1"),
        ("side", "u1"),  # to move: 0 is the first player
    ],
    align=True,
)


@lean_jit
def begin(position: Record, game: int) -> None:
    """Set up the starting position."""
    position.game, position.side = game, 0
    position.mine, position.theirs = (othello.BLACK, othello.WHITE) if game == OTHELLO else (NONE, NONE)
    position.legal = othello.moves(position.mine, position.theirs) if game == OTHELLO else connect4.TOP_ROW
    for age in range(PAST):
        position.past[age, 0], position.past[age, 1] = position.mine, position.theirs


@lean_jit
def play(position: Record, action: int) -> int:
    """Make a legal move. Return -1 if the view turns to the other side, and 1 if that side has to pass."""
    mine, theirs = position.mine, position.theirs
    for age in range(PAST - 1, 0, -1):
        position.past[age, 0], position.past[age, 1] = position.past[age - 1, 0], position.past[age - 1, 1]
    position.past[0, position.side], position.past[0, 1 - position.side] = mine, theirs
    if position.game == CONNECT4:
        mine |= connect4.landing(mine | theirs, action)
        position.legal = NONE if connect4.has_four(mine) else connect4.open_columns(mine | theirs)
    else:
        flipped = othello.flips(mine, theirs, bit(action))
        mine, theirs = mine | flipped | bit(action), theirs ^ flipped
        position.legal = othello.moves(theirs, mine)
        if not position.legal and othello.moves(mine, theirs):
            position.mine, position.theirs, position.legal = mine, theirs, othello.moves(mine, theirs)
            return 1
    position.mine, position.theirs, position.side = theirs, mine, 1 - position.side
    return -1


@lean_jit
def pass_if_forced(position: Record) -> bool:
    """Give a position that was set up by hand its legal moves. Return whether its side had to pass first."""
    if position.game == CONNECT4:
        return False
    mine, theirs = position.mine, position.theirs
    position.legal = othello.moves(mine, theirs)
    if position.legal or not othello.moves(theirs, mine):
        return False
    position.mine, position.theirs, position.side = theirs, mine, 1 - position.side
    position.legal = othello.moves(theirs, mine)
    return True


@lean_jit
def lead(position: Record) -> int:
    """Return the final margin of the side in view: in Othello its lead in discs, and in Connect 4, -1 for a loss."""
    if position.game == CONNECT4:
        return -1 if connect4.has_four(position.theirs) else 0
    return count(position.mine) - count(position.theirs)


@lean_jit
def terminal_value(position: Record, by_margin: bool) -> float:
    """Return what a finished game is worth to the side in view, from -1 to 1."""
    margin = lead(position)
    return 0.25 * np.sign(margin) + 0.75 * math.tanh(margin / 24) if by_margin else float(np.sign(margin))


@lean_jit
def peril(position: Record) -> float:
    """Return 1 if the side to move is down to one disc, a half if it has two, and else 0.

    Losing every disc is too rare to learn from. Coming close to it is common, so training can punish that instead.
    """
    if not position.legal or count(position.mine | position.theirs) < CAUTION_FROM:
        return 0.0
    return max(3 - count(position.mine), 0) / 2


@jit
def perils(positions: np.ndarray) -> np.ndarray:
    """Return the `peril` of each position."""
    return np.array([peril(position) for position in positions])


@lean_jit
def playable(game: int, mine: Bits, theirs: Bits) -> Bits:
    """Return the cells where the owner of `mine` could put a disc."""
    if game == OTHELLO:
        return othello.moves(mine, theirs)
    cells = NONE
    for column in range(connect4.COLUMNS):
        if connect4.open_columns(mine | theirs) & bit(column):
            cells |= connect4.landing(mine | theirs, column)
    return cells


@lean_jit
def open_randomly(positions: np.ndarray, game: int, rows: np.ndarray, moves: np.ndarray, rng: Record) -> None:
    """Start these rows anew, each with its number of random moves. An opening that ends the game is drawn again."""
    for index in range(len(rows)):
        position = positions[rows[index]]
        position.legal = NONE
        while not position.legal:
            begin(position, game)
            for _ in range(moves[index]):
                if position.legal:
                    play(position, random_bit(position.legal, rng))


@lean_jit
def play_rows(positions: np.ndarray, rows: np.ndarray, actions: np.ndarray) -> None:
    """Make a move in each of these rows of `positions`. An illegal one raises ValueError."""
    for index in range(len(rows)):
        if not 0 <= actions[index] < 64 or not positions[rows[index]].legal & bit(actions[index]):
            raise ValueError("That move is not legal.")
        play(positions[rows[index]], actions[index])


def leads(positions: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Return the final margins of the given sides."""
    return np.where(positions["side"] == sides, 1, -1) * np.array([lead(position) for position in positions], int)
