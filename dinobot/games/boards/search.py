"""Looking ahead: a best-first search that a Q-network guides, on many positions at once.

A *look* is one position shown to the network, which gives a first value to every move there. The rules add only what
a move that ends the game is worth. Positions that are reached in several ways share a node.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dinobot.games.boards.bits import ONE, lowest
from dinobot.games.boards.position import POSITION, play, worth
from dinobot.runtime.compiled import Record, lean_jit

MOST_MOVES = 34  # no position of either game has more
MOST_DEPTH = 62
# `sure` means that the rules have settled who wins, though not always by how much or how soon.
NODE = np.dtype([("value", "f4"), ("visits", "i4"), ("moves", "i4"), ("sure", "?")], align=True)
EDGE = np.dtype(
    [
        ("value", "f4"),
        ("promise", "f4"),
        ("visits", "i4"),
        ("child", "i4"),
        ("action", "i1"),
        ("sign", "i1"),
        ("sure", "?"),
    ],
    align=True,
)
TREE = np.dtype([("nodes", "i4"), ("depth", "i4"), ("path", "i4", (MOST_DEPTH,))], align=True)


class Manner(NamedTuple):
    discount: float  # these two must be the network's own, so that its values and those of the rules compare
    by_margin: bool
    curiosity: float = 1.0  # the weight of a move's promise against its value, in choosing where to look
    spread: float = 0.1  # a move whose first value is this much lower has 1/e of the promise
    softness: float = 0.05  # a move whose value is this much lower has 1/e of the say in its position's value


class Found(NamedTuple):
    """Each field has a row a position and a column an action."""

    values: np.ndarray  # NaN for an illegal move
    tried: np.ndarray  # the value rests on more than the first look
    sure: np.ndarray


def search(
    roots: np.ndarray, value_moves: Callable[[np.ndarray], np.ndarray], actions: int, looks: int, manner: Manner
) -> Found:
    """Value the moves of each position. `value_moves` is shown at most `looks` positions for each."""
    count, size = len(roots), looks + 2  # the two spare places are for trying moves out
    positions, nodes = np.empty((count, size), POSITION), np.empty((count, size), NODE)
    forest = np.zeros(count, TREE), positions, nodes, np.empty((count, size, min(actions, MOST_MOVES)), EDGE)
    positions[:, 0] = roots
    rows = np.flatnonzero(roots["legal"])
    leaves = roots[rows]
    while len(rows):
        waiting = _grow(*forest, rows, leaves, value_moves(leaves), looks, manner)
        rows, leaves = rows[:waiting], leaves[:waiting]
    shape = count, actions
    found = Found(np.full(shape, np.nan, np.float32), np.zeros(shape, bool), np.zeros(shape, bool))
    _harvest(*forest, found)
    return found


@lean_jit
def _grow(
    trees: np.ndarray,
    positions: np.ndarray,
    nodes: np.ndarray,
    edges: np.ndarray,
    rows: np.ndarray,
    leaves: np.ndarray,
    values: np.ndarray,
    looks: int,
    manner: Manner,
) -> int:
    """Add each tree's leaf. Move the trees that want another look, and their leaves, to the front, and count them."""
    waiting = 0
    for index in range(len(rows)):
        row = rows[index]
        tree, leaf = trees[row], trees[row].nodes
        if leaf == 0:
            _list_moves(positions[row], nodes[row], edges[row], leaf, manner)
        _first_values(nodes[row, leaf], edges[row, leaf], values[index], manner)
        tree.nodes += 1
        _refresh(nodes[row], edges[row], leaf, manner)
        _back_up(tree, nodes[row], edges[row], manner)
        if tree.nodes < looks and _find_leaf(tree, positions[row], nodes[row], edges[row], manner):
            rows[waiting], leaves[waiting] = row, positions[row, tree.nodes]
            waiting += 1
    return waiting


@lean_jit
def _list_moves(positions: np.ndarray, nodes: np.ndarray, edges: np.ndarray, number: int, manner: Manner) -> None:
    node, legal = nodes[number], positions[number].legal
    node.moves, node.visits = 0, 0
    while legal:
        edge = edges[number, node.moves]
        edge.action, edge.visits, edge.child = lowest(legal), 0, 0
        positions[number + 1] = positions[number]
        edge.sign = play(positions[number + 1], edge.action)
        edge.sure = not positions[number + 1].legal
        edge.value = edge.sign * worth(positions[number + 1], manner.by_margin) if edge.sure else -1.0
        node.moves += 1
        legal &= legal - ONE


@lean_jit
def _first_values(node: Record, edges: np.ndarray, values: np.ndarray, manner: Manner) -> None:
    total = 0.0
    for edge in edges[: node.moves]:
        if not edge.sure:
            edge.value = min(max(values[edge.action], -1.0), 1.0)
        edge.promise = math.exp(edge.value / manner.spread)
        total += edge.promise
    for edge in edges[: node.moves]:
        edge.promise /= total


@lean_jit
def _refresh(nodes: np.ndarray, edges: np.ndarray, number: int, manner: Manner) -> None:
    """Work out a node's value from its moves. A soft maximum keeps one lucky guess from deciding it."""
    node = nodes[number]
    best, best_sure, all_sure = -1.0, -1.0, True
    for edge in edges[number, : node.moves]:
        if edge.child:
            edge.value, edge.sure = edge.sign * manner.discount * nodes[edge.child].value, nodes[edge.child].sure
        best, all_sure = max(best, edge.value), all_sure and edge.sure
        best_sure = max(best_sure, edge.value if edge.sure else -1.0)
    node.sure = all_sure or best_sure > 0
    total = weights = 0.0
    for edge in edges[number, : node.moves]:
        weight = (edge.visits + 1) * math.exp((edge.value - best) / manner.softness)
        total, weights = total + weight * edge.value, weights + weight
    node.value = max(best_sure, total / weights)


@lean_jit
def _back_up(tree: Record, nodes: np.ndarray, edges: np.ndarray, manner: Manner) -> None:
    while tree.depth:
        tree.depth -= 1
        _refresh(nodes, edges, tree.path[tree.depth], manner)


@lean_jit
def _choose(node: Record, edges: np.ndarray, root: bool, manner: Manner) -> int:
    """The move to look into, or -1 if none is worth it. At the root, each is tried before any is tried again."""
    chosen, most = -1, -math.inf
    for index in range(node.moves):
        edge = edges[index]
        due = root and edge.visits == 0
        appeal = edge.value + 100 * due + manner.curiosity * edge.promise * math.sqrt(node.visits) / (edge.visits + 1)
        if appeal > most and not edge.sure and (due or not node.sure):
            chosen, most = index, appeal
    return chosen


@lean_jit
def _find_leaf(tree: Record, positions: np.ndarray, nodes: np.ndarray, edges: np.ndarray, manner: Manner) -> bool:
    """Go down to a position that needs a look, and put it in the next free place. False if nothing is left open."""
    number, new = 0, tree.nodes
    while True:
        tree.path[tree.depth] = number
        tree.depth += 1
        _refresh(nodes, edges, number, manner)  # another path may have changed its children
        chosen = _choose(nodes[number], edges[number], number == 0, manner)
        if chosen < 0 and number == 0:
            return False
        if chosen >= 0:
            edge = edges[number, chosen]
            edge.visits += 1
            nodes[number].visits += 1
            if edge.child:
                number = edge.child
                continue
            positions[new] = positions[number]
            play(positions[new], edge.action)
            edge.child = _twin(positions, new)
            if edge.child == new:
                _list_moves(positions, nodes, edges, new, manner)
                _refresh(nodes, edges, new, manner)
                if not nodes[new].sure:
                    return True
                edge.child, edge.sure, edge.value = 0, True, edge.sign * manner.discount * nodes[new].value
        _back_up(tree, nodes, edges, manner)
        number = 0


@lean_jit
def _twin(positions: np.ndarray, new: int) -> int:
    """The first node with the same discs, which may be the new one itself."""
    number = 1
    while positions[number].mine != positions[new].mine or positions[number].theirs != positions[new].theirs:
        number += 1
    return number


@lean_jit
def _harvest(trees: np.ndarray, positions: np.ndarray, nodes: np.ndarray, edges: np.ndarray, found: Found) -> None:
    for row in range(len(trees)):
        if trees[row].nodes:
            for edge in edges[row, 0, : nodes[row, 0].moves]:
                found.values[row, edge.action], found.sure[row, edge.action] = edge.value, edge.sure
                found.tried[row, edge.action] = edge.sure or edge.visits > 0
