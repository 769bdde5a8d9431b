"""Opponents that have learned nothing: random, greedy, win-or-block, and Monte Carlo tree search."""

import math
from collections.abc import Callable

import numpy as np

from dinobot.games.boards.bits import NONE, ONE, Bits, bit, count, lowest, random_bit
from dinobot.games.boards.position import POSITION, lead, play
from dinobot.runtime.compiled import Record, jit, lean_jit, new_compiled_rng

Player = Callable[[np.ndarray], np.ndarray]  # unfinished positions to actions
UCT_C = 2.0
UNKNOWN = 2
# `total` and `result` are for the side that made the move into the node.
MCTS_NODE = np.dtype(
    [
        ("untried", "u8"),
        ("total", "f4"),
        ("visits", "i4"),
        ("parent", "i4"),
        ("child", "i4"),
        ("sibling", "i4"),
        ("action", "i1"),
        ("mover", "u1"),
        ("result", "i1"),
    ],
    align=True,
)


def random_player(rng: np.random.Generator) -> Player:
    """Return a player that makes any legal move."""
    compiled_rng = new_compiled_rng(rng)
    return lambda positions: _random_bits(positions["legal"].copy(), compiled_rng)


def greedy(rng: np.random.Generator) -> Player:
    """Return a player that takes as many discs as it can, as a beginner does."""
    compiled_rng = new_compiled_rng(rng)
    return lambda positions: _random_bits(_most_discs(positions), compiled_rng)


def win_or_block(rng: np.random.Generator) -> Player:
    """Return a player that wins at once if it can, else moves so that the reply cannot, and else moves at random."""
    compiled_rng = new_compiled_rng(rng)
    return lambda positions: _random_bits(_wins_or_blocks(positions), compiled_rng)


def mcts(rollouts: int, rng: np.random.Generator) -> Player:
    """Return a Monte Carlo tree search player: UCT, with one random game from each leaf, and proven results."""
    compiled_rng = new_compiled_rng(rng)
    return lambda positions: np.array([_mcts(position, rollouts, compiled_rng) for position in positions], np.int64)


@jit
def _random_bits(choices: np.ndarray, rng: Record) -> np.ndarray:
    return np.array([random_bit(bits, rng) for bits in choices])


@jit
def _most_discs(positions: np.ndarray) -> np.ndarray:
    """Return, for each position, the moves that leave the mover with the most discs."""
    choices, after = np.zeros(len(positions), np.uint64), np.empty(1, POSITION)
    for index in range(len(positions)):
        legal, most = positions[index].legal, 0
        while legal:
            after[0] = positions[index]
            discs = count(after[0].mine if play(after[0], lowest(legal)) > 0 else after[0].theirs)
            if discs >= most:
                choices[index], most = bit(lowest(legal)) | (choices[index] if discs == most else NONE), discs
            legal &= legal - ONE
    return choices


@lean_jit
def _winning_moves(position: Record, scratch: np.ndarray) -> Bits:
    """Return the moves that win at once."""
    wins, legal = NONE, position.legal
    while legal:
        scratch[0] = position
        sign = play(scratch[0], lowest(legal))
        if not scratch[0].legal and sign * lead(scratch[0]) > 0:
            wins |= bit(lowest(legal))
        legal &= legal - ONE
    return wins


@jit
def _wins_or_blocks(positions: np.ndarray) -> np.ndarray:
    """Return, for each position, the moves that win; else those that leave no winning reply; else all."""
    choices, after, scratch = np.empty(len(positions), np.uint64), np.empty(1, POSITION), np.empty(1, POSITION)
    for index in range(len(positions)):
        position = positions[index]
        legal, threatened = position.legal, NONE
        while legal:
            after[0] = position
            if play(after[0], lowest(legal)) < 0 and _winning_moves(after[0], scratch):
                threatened |= bit(lowest(legal))
            legal &= legal - ONE
        choices[index] = _winning_moves(position, scratch) or position.legal & ~threatened or position.legal
    return choices


@jit
def _mcts(root: Record, rollouts: int, rng: Record) -> int:
    """Return the best move after so many rounds of selection, expansion, rollout and backup."""
    tree, scratch, size = np.zeros(rollouts + 1, MCTS_NODE), np.empty(1, POSITION), 1
    tree[0].untried, tree[0].result, tree[0].mover = root.legal, UNKNOWN, root.side
    for _ in range(rollouts):
        scratch[0] = root
        position, number = scratch[0], 0
        while tree[number].result == UNKNOWN and not tree[number].untried:
            number = _best_child(tree, number, UCT_C)
            play(position, tree[number].action)
        if tree[number].result == UNKNOWN:
            _add_child(tree, number, size, position, rng)
            number, size = size, size + 1
        side, result = tree[number].mover, tree[number].result
        if result == UNKNOWN:
            while position.legal:
                play(position, random_bit(position.legal, rng))
            side, result = position.side, np.sign(lead(position))
        while number:
            tree[number].total += result if tree[number].mover == side else -result
            tree[number].visits += 1
            number = tree[number].parent
            _prove(tree, number)
        tree[0].visits += 1
        if tree[0].result != UNKNOWN:
            break
    return tree[_best_child(tree, 0, 0.0)].action


@lean_jit
def _add_child(tree: np.ndarray, parent: int, number: int, position: Record, rng: Record) -> None:
    """Expand a node by one of its untried moves, and make that move in `position`."""
    new = tree[number]
    new.action, new.mover = random_bit(tree[parent].untried, rng), position.side
    new.parent, new.sibling = parent, tree[parent].child
    tree[parent].child = number
    tree[parent].untried ^= bit(new.action)
    sign = play(position, new.action)
    new.untried, new.result = position.legal, UNKNOWN if position.legal else sign * np.sign(lead(position))


@lean_jit
def _best_child(tree: np.ndarray, parent: int, exploration: float) -> int:
    """Select a child by its upper confidence bound. Without exploration, select by proven result, then by visits."""
    best, most, number = 0, -math.inf, tree[parent].child
    while number:
        child = tree[number]
        if not exploration:
            score_of_child = child.visits + (0.0 if child.result == UNKNOWN else 1e9 * child.result)
        elif child.result == UNKNOWN:
            score_of_child = child.total / child.visits + exploration * math.sqrt(
                math.log(tree[parent].visits) / child.visits
            )
        else:
            score_of_child = float(child.result)
        if score_of_child > most:
            best, most = number, score_of_child
        number = child.sibling
    return best


@lean_jit
def _prove(tree: np.ndarray, parent: int) -> None:
    """Mark a node as proven, if one of its children is a proven win or all of them are proven."""
    first = number = tree[parent].child
    best, complete = -1, not tree[parent].untried
    while number:
        if tree[number].result == UNKNOWN:
            complete = False
        else:
            best = max(best, tree[number].result)
        number = tree[number].sibling
    if complete or best == 1:
        tree[parent].result = best if tree[first].mover == tree[parent].mover else -best
