"""Bitboards. In both games, bit `8 * row + column` is a cell, with row 0 on top."""

import numpy as np

from dinobot.runtime.compiled import Record, integer, lean_jit

Bits = np.uint64
NONE, ONE = Bits(0), Bits(1)


@lean_jit
def bit(index: int) -> Bits:
    """Return the bitboard with only this cell."""
    return ONE << Bits(index)


@lean_jit
def count(bits: Bits) -> int:
    """Count the set bits."""
    total = 0
    while bits:  # the compiler makes this one instruction
        bits &= bits - ONE
        total += 1
    return total


@lean_jit
def lowest(bits: Bits) -> int:
    """Return the index of the lowest set bit."""
    return count(~bits & (bits - ONE))


@lean_jit
def random_bit(bits: Bits, rng: Record) -> int:
    """Return the index of one of the set bits, at random."""
    for _ in range(integer(rng, 0, count(bits) - 1)):
        bits &= bits - ONE
    return lowest(bits)
