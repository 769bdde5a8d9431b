"""The rules of Othello."""

from dinobot.games.boards.bits import NONE, Bits
from dinobot.runtime.compiled import lean_jit

ROWS = COLUMNS = 8
BLACK, WHITE = Bits(1 << 28 | 1 << 35), Bits(1 << 27 | 1 << 36)
INNER_COLUMNS = Bits(0x7E7E7E7E7E7E7E7E)


@lean_jit
def _runs(starts: Bits, theirs: Bits, step: Bits) -> tuple[Bits, Bits]:
    """Return the other side's discs that follow on from `starts` without a gap, up the bits and down them."""
    passable = theirs if step == 8 else theirs & INNER_COLUMNS  # a run must not wrap round the side
    up, down = (starts << step) & passable, (starts >> step) & passable
    for _ in range(5):
        up |= (up << step) & passable
        down |= (down >> step) & passable
    return up, down


@lean_jit
def moves(mine: Bits, theirs: Bits) -> Bits:
    """Return the cells where the owner of `mine` can play."""
    ends = NONE
    for step in (Bits(1), Bits(7), Bits(8), Bits(9)):
        up, down = _runs(mine, theirs, step)
        ends |= (up << step) | (down >> step)
    return ends & ~(mine | theirs)


@lean_jit
def flips(mine: Bits, theirs: Bits, cell: Bits) -> Bits:
    """Return the discs that a move to this cell flips."""
    flipped = NONE
    for step in (Bits(1), Bits(7), Bits(8), Bits(9)):
        up, down = _runs(cell, theirs, step)
        flipped |= (up if (up << step) & mine else NONE) | (down if (down >> step) & mine else NONE)
    return flipped


@lean_jit
def safe_discs(mine: Bits, theirs: Bits) -> Bits:
    """Return the discs of `mine` that no move of the other side would flip."""
    safe = mine
    for step in (Bits(1), Bits(7), Bits(8), Bits(9)):
        # A run can be flipped if it has their disc at one end and an empty cell at the other.
        up, down = _runs(theirs, mine, step)
        open_up, open_down = _runs(~(mine | theirs), mine, step)
        safe &= ~(up & open_down | down & open_up)
    return safe
