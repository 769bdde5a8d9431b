"""The rules of Connect 4. The eighth column of the bitboard stays empty, so no line wraps round."""

from dinobot.games.boards.bits import NONE, Bits, bit, count
from dinobot.runtime.compiled import lean_jit

ROWS, COLUMNS = 6, 7
TOP_ROW, LEFT_COLUMN, CELLS = Bits(0x7F), Bits(0x010101010101), Bits(0x7F7F7F7F7F7F)


@lean_jit
def open_columns(taken: Bits) -> Bits:
    """Return a bit for each column that is not full."""
    return TOP_ROW & ~taken


@lean_jit
def landing(taken: Bits, column: int) -> Bits:
    """Return the cell where a disc dropped into this column comes to rest."""
    return bit(8 * (ROWS - 1 - count(taken & (LEFT_COLUMN << Bits(column)))) + column)


@lean_jit
def has_four(discs: Bits) -> bool:
    """Whether four of these discs are in a line. Shifts of 1, 7, 8 and 9 bits are the four directions."""
    fours = NONE
    for step in (1, 7, 8, 9):
        pairs = discs & (discs >> Bits(step))
        fours |= pairs & (pairs >> Bits(2 * step))
    return bool(fours)


@lean_jit
def threats(discs: Bits, other: Bits) -> Bits:
    """Return the empty cells where one more of these discs would make four, whether or not it can be played yet."""
    found = NONE
    for step in (1, 7, 8, 9):
        one, two, three = Bits(step), Bits(2 * step), Bits(3 * step)
        found |= (discs << one) & (discs << two) & ((discs << three) | (discs >> one))
        found |= (discs >> one) & (discs >> two) & ((discs >> three) | (discs << one))
    return found & CELLS & ~(discs | other)
