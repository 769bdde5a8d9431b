"""Looking ahead: a best-first search that a Q-network guides, on many positions at once.

It is like AlphaZero's search, with Q-values in place of a policy and a value. Each new node is shown to the network,
which gives a first value to every move there. The rules add only what a move that ends the game is worth.
Transpositions, which are positions reached in several ways, share a node.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from dinobot.games.boards.bits import ONE, count, lowest
from dinobot.games.boards.position import POSITION, peril, play, terminal_value
from dinobot.runtime.compiled import Record, lean_jit

MAX_MOVES = 34  # no position of either game has more
MAX_DEPTH = 62
MAX_CERTAINTY = 0.99  # keeps the logit of a value of 1 or -1 finite
ENDGAME_DISCS = 46  # on the board; only Othello gets so far
PREFETCHED = 24  # leaves in a batch, where there is only one tree
POSITION_BYTES = sum(POSITION[name].itemsize for name in POSITION.names or ())  # the rest is padding
# `proven` means that the rules have settled who wins, though not always by how much or how soon.
NODE = np.dtype(
    [("value", "f4"), ("penalty", "f4"), ("width", "f4"), ("visits", "i4"), ("moves", "i4"), ("proven", "?")],
    align=True,
)
EDGE = np.dtype(
    [
        ("value", "f4"),
        ("first_value", "f4"),
        ("prior", "f4"),
        ("visits", "i4"),
        ("child", "i4"),
        ("action", "i1"),
        ("sign", "i1"),
        ("proven", "?"),
    ],
    align=True,
)
TREE = np.dtype([("nodes", "i4"), ("depth", "i4"), ("path", "i4", (MAX_DEPTH,))], align=True)
Forest = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # for each root: its TREE, POSITIONs, NODEs and EDGEs


class SearchSettings(NamedTuple):
    """The constants of a search."""

    discount: float  # these two must be the network's own, so that its values and those of the rules compare
    by_margin: bool
    exploration: float = 0.6  # the weight of a move's prior against its value, in choosing where to look
    prior_temperature: float = 0.15  # a move whose first value is this much lower has 1/e of the prior
    backup_temperature: float = 0.015  # a move whose value is this much lower has 1/e of the soft maximum's weight
    first_visits: float = 0.0  # a move's first value stays in its value, with the weight of so many visits
    logit_priors: bool = False  # take the priors from the values' logits, which differ even among values close to ±1
    endgame_width: float = 1.0  # multiplies `exploration` and `prior_temperature` late on, where values err most
    caution: float = 0.0  # in training, the penalty for a position's `peril`


class SearchResult(NamedTuple):
    """What a search found. Each field is positions x actions."""

    values: np.ndarray  # NaN for an illegal move
    tried: np.ndarray  # the value rests on more than the first look
    proven: np.ndarray


def search(
    roots: np.ndarray,
    value_moves: Callable[[np.ndarray], np.ndarray],
    actions: int,
    max_nodes: int,
    settings: SearchSettings,
    prefetch: bool = False,
    value_roots: Callable[[np.ndarray], np.ndarray] | None = None,
) -> SearchResult:
    """Value the moves of each position, from the values of at most `max_nodes` positions for each.

    With `prefetch`, the search of a single position is several times as fast, and has the same result.
    `value_roots` takes the place of `value_moves` for the roots, whose values the caller may know already.
    """
    trees, size = len(roots), max_nodes + 2  # the two spare places are for trying moves out
    positions, nodes = np.empty((trees, size), POSITION), np.empty((trees, size), NODE)
    forest = np.zeros(trees, TREE), positions, nodes, np.empty((trees, size, min(actions, MAX_MOVES)), EDGE)
    positions[:, 0] = roots
    rows = np.flatnonzero(roots["legal"])
    leaves = roots[rows]
    if prefetch and trees == 1:
        value_moves = _Prefetcher(forest, value_moves, actions, max_nodes, settings)
    value = value_roots or value_moves
    while len(rows):
        waiting = _expand(forest, rows, leaves, value(leaves), max_nodes, settings)
        rows, leaves, value = rows[:waiting], leaves[:waiting], value_moves
    shape = trees, actions
    found = SearchResult(np.full(shape, np.nan, np.float32), np.zeros(shape, bool), np.zeros(shape, bool))
    _collect_results(forest, found)
    return found


class _Prefetcher:
    """Values the leaves of a single tree in batches, since a batch costs the network little more than one position.

    Given a new leaf, it runs a copy of the search onwards to guess the next ones. There it pretends that each new leaf
    is won for its mover, which is known as virtual loss. The real search never sees that, so its course is the same.
    """

    def __init__(
        self,
        forest: Forest,
        value_moves: Callable[[np.ndarray], np.ndarray],
        actions: int,
        max_nodes: int,
        settings: SearchSettings,
    ) -> None:
        self._forest, self._value_moves, self._limits = forest, value_moves, (max_nodes, settings)
        self._won, self._known = np.ones((1, actions), np.float32), dict[bytes, np.ndarray]()

    def __call__(self, leaf: np.ndarray) -> np.ndarray:
        if (key := leaf.tobytes()[:POSITION_BYTES]) not in self._known:
            wanted = self._guess_leaves(leaf.copy())
            values = self._value_moves(np.concatenate(list(wanted.values()), dtype=POSITION, casting="no"))
            self._known.update(zip(wanted, values[:, None], strict=True))
        return self._known[key]

    def _guess_leaves(self, leaf: np.ndarray) -> dict[bytes, np.ndarray]:
        """Return this leaf and the likely next ones that have no values yet."""
        forest: Any = tuple(array.view(np.uint8).copy().view(array.dtype) for array in self._forest)
        wanted, row = dict[bytes, np.ndarray](), np.zeros(1, np.int64)
        while len(wanted) < PREFETCHED:
            if (key := leaf.tobytes()[:POSITION_BYTES]) not in self._known:
                wanted[key] = leaf.copy()
            if not _expand(forest, row, leaf, self._known.get(key, self._won), *self._limits):
                break
        return wanted


@lean_jit
def _expand(
    forest: Forest, rows: np.ndarray, leaves: np.ndarray, values: np.ndarray, max_nodes: int, settings: SearchSettings
) -> int:
    """Add each tree's leaf. Move the trees that want another node, and their leaves, to the front, and count them."""
    (trees, positions, nodes, edges), waiting = forest, 0
    for index in range(len(rows)):
        row = rows[index]
        tree, leaf = trees[row], trees[row].nodes
        if leaf == 0:
            _list_moves(positions[row], nodes[row], edges[row], leaf, settings)
        _set_priors(nodes[row, leaf], edges[row, leaf], values[index], settings)
        tree.nodes += 1
        _update_value(nodes[row], edges[row], leaf, settings)
        _back_up(tree, nodes[row], edges[row], settings)
        if tree.nodes < max_nodes and _find_leaf(tree, positions[row], nodes[row], edges[row], settings):
            rows[waiting], leaves[waiting] = row, positions[row, tree.nodes]
            waiting += 1
    return waiting


@lean_jit
def _list_moves(
    positions: np.ndarray, nodes: np.ndarray, edges: np.ndarray, number: int, settings: SearchSettings
) -> None:
    """Give a new node an edge for each legal move. A move that ends the game gets its true value."""
    node, position, legal = nodes[number], positions[number], positions[number].legal
    node.moves, node.visits, node.penalty = 0, 0, settings.caution * peril(position)
    node.width = settings.endgame_width if count(position.mine | position.theirs) >= ENDGAME_DISCS else 1.0
    while legal:
        edge = edges[number, node.moves]
        edge.action, edge.visits, edge.child = lowest(legal), 0, 0
        positions[number + 1] = positions[number]
        edge.sign = play(positions[number + 1], edge.action)
        edge.proven = not positions[number + 1].legal
        edge.value = edge.sign * terminal_value(positions[number + 1], settings.by_margin) if edge.proven else -1.0
        node.moves += 1
        legal &= legal - ONE


@lean_jit
def _set_priors(node: Record, edges: np.ndarray, values: np.ndarray, settings: SearchSettings) -> None:
    """Store the network's values in a node's edges, and make their softmax the priors."""
    total = 0.0
    for edge in edges[: node.moves]:
        if not edge.proven:
            edge.value = min(max(values[edge.action], -1.0), 1.0)
        edge.first_value = edge.value
        preference = math.atanh(MAX_CERTAINTY * edge.value) if settings.logit_priors else edge.value
        edge.prior = math.exp(preference / (settings.prior_temperature * node.width))
        total += edge.prior
    for edge in edges[: node.moves]:
        edge.prior /= total


@lean_jit
def _update_value(nodes: np.ndarray, edges: np.ndarray, number: int, settings: SearchSettings) -> None:
    """Work out a node's value from its moves. A soft maximum keeps one lucky guess from deciding it.

    The network errs at the next node too, and in part independently. So a mean of a move's first value and the deeper
    one errs less than either: Q = (k Q_first + n Q_deeper) / (k + n), after n visits and with k = `first_visits`.
    """
    node = nodes[number]
    best, best_proven, all_proven = -1.0, -1.0, True
    for edge in edges[number, : node.moves]:
        if edge.child:
            edge.value, edge.proven = (
                edge.sign * settings.discount * nodes[edge.child].value,
                nodes[edge.child].proven,
            )
            if settings.first_visits and not edge.proven:
                share = settings.first_visits / (settings.first_visits + edge.visits)
                edge.value += share * (edge.first_value - edge.value)
        best, all_proven = max(best, edge.value), all_proven and edge.proven
        best_proven = max(best_proven, edge.value if edge.proven else -1.0)
    node.proven = all_proven or best_proven > 0
    total = weights = 0.0
    for edge in edges[number, : node.moves]:
        weight = (edge.visits + 1) * math.exp((edge.value - best) / settings.backup_temperature)
        total, weights = total + weight * edge.value, weights + weight
    node.value = max(best_proven, total / weights - (0.0 if node.proven else node.penalty))


@lean_jit
def _back_up(tree: Record, nodes: np.ndarray, edges: np.ndarray, settings: SearchSettings) -> None:
    """Update the values of the nodes on the path, from the leaf up to the root."""
    while tree.depth:
        tree.depth -= 1
        _update_value(nodes, edges, tree.path[tree.depth], settings)


@lean_jit
def _choose(node: Record, edges: np.ndarray, root: bool, settings: SearchSettings) -> int:
    """Return the edge with the highest PUCT score, Q + c P √N / (1 + n), or -1 if none is worth a visit.

    At the root, each move is tried before any is tried again.
    """
    chosen, most, exploration = -1, -math.inf, settings.exploration * node.width
    for index in range(node.moves):
        edge = edges[index]
        due = root and edge.visits == 0
        preference = edge.value + 100 * due + exploration * edge.prior * math.sqrt(node.visits) / (edge.visits + 1)
        if preference > most and not edge.proven and (due or not node.proven):
            chosen, most = index, preference
    return chosen


@lean_jit
def _find_leaf(
    tree: Record, positions: np.ndarray, nodes: np.ndarray, edges: np.ndarray, settings: SearchSettings
) -> bool:
    """Go down to a new position, and put it in the next free place. Return False if nothing is left open."""
    number, new = 0, tree.nodes
    while True:
        tree.path[tree.depth] = number
        tree.depth += 1
        _update_value(nodes, edges, number, settings)  # another path may have changed its children
        chosen = _choose(nodes[number], edges[number], number == 0, settings)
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
            edge.child = _find_transposition(positions, new)
            if edge.child == new:
                _list_moves(positions, nodes, edges, new, settings)
                _update_value(nodes, edges, new, settings)
                if not nodes[new].proven:
                    return True
                edge.child, edge.proven, edge.value = 0, True, edge.sign * settings.discount * nodes[new].value
        _back_up(tree, nodes, edges, settings)
        number = 0


@lean_jit
def _find_transposition(positions: np.ndarray, new: int) -> int:
    """Return the first node with the same discs, which may be the new one itself."""
    number = 1
    while positions[number].mine != positions[new].mine or positions[number].theirs != positions[new].theirs:
        number += 1
    return number


@lean_jit
def _collect_results(forest: Forest, found: SearchResult) -> None:
    """Copy each root's edges into the result."""
    trees, _, nodes, edges = forest
    for row in range(len(trees)):
        if trees[row].nodes:
            for edge in edges[row, 0, : nodes[row, 0].moves]:
                found.values[row, edge.action], found.proven[row, edge.action] = edge.value, edge.proven
                found.tried[row, edge.action] = edge.proven or edge.visits > 0
