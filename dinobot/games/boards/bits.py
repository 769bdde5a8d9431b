"""Bitboards. In both games, bit `8 * row + column` is a cell, with row 0 on top."""

import numpy as np

from dinobot.runtime.compiled import Record, integer, lean_jit

Bits = np.uint64
NONE, ONE = Bits(0), Bits(1)


@lean_jit
def bit(index: int) -> Bits:
    return ONE << Bits(index)


@lean_jit
def count(bits: Bits) -> int:
    total = 0
    while bits:  # the compiler makes this one instruction
        bits &= bits - ONE
        total += 1
    return total


@lean_jit
def lowest(bits: Bits) -> int:
    return count(~bits & (bits - ONE))


@lean_jit
def random_bit(bits: Bits, rng: Record) -> int:
    """The index of a random one of the set bits."""
    for _ in range(integer(rng, 0, count(bits) - 1)):
        bits &= bits - ONE
    return lowest(bits)
