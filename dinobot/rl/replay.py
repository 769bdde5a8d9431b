"""A prioritised replay buffer that stores each frame once."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dinobot.rl.task import Task
from dinobot.runtime.compiled import jit

MIN_ERROR = 1e-4  # so that every transition keeps some chance of being replayed


class Round(NamedTuple):
    """One step of every game. Each field has a row for each game."""

    frames: np.ndarray  # the newest frame of the observation acted on
    legal: np.ndarray  # the actions allowed there
    last: np.ndarray  # it is a game's last observation: no transition starts from it, and the next is a first
    actions: np.ndarray
    explored: np.ndarray  # the action is not the one that the network chose
    rewards: np.ndarray
    discounts: np.ndarray  # 0 at a true end; negative where the other side moves next
    errors: np.ndarray  # the actor's own temporal-difference error
    searched: np.ndarray | None = None  # what a search found each action to be worth; NaN where it did not try one
    demonstrated: np.ndarray | bool = False  # the action is somebody else's, and is to be imitated


class Batch(NamedTuple):
    """Sampled n-step transitions. Each field has a row for each transition."""

    slots: np.ndarray
    probability_ratios: np.ndarray  # the chance of drawing each, relative to a uniform draw
    observations: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray  # summed over up to n steps
    discounts: np.ndarray  # their product
    next_observations: np.ndarray
    next_legal: np.ndarray
    searched: np.ndarray | None = None
    next_searched: np.ndarray | None = None
    demonstrated: np.ndarray | None = None  # None if no action in the batch is


SLOT = np.dtype(
    [
        ("reward", "f4"),
        ("discount", "f4"),
        ("error", "f4"),
        ("regret", "f4"),
        ("action", "i2"),
        ("last", "?"),
        ("explored", "?"),
        ("demonstrated", "?"),
    ]
)


class ReplayBuffer:
    """A ring of rounds. Slot `round * games + game` holds an observation's newest frame and what followed it."""

    def __init__(self, task: Task, capacity: int, games: int, n_step: int, priority: float) -> None:
        self.task, self.games, self.n_step, self.priority = task, games, n_step, priority
        self.length = capacity // games
        size = self.length * games
        self.frames = np.zeros((size, math.prod(task.frame_shape)), task.dtype)
        self.legal = np.zeros((size, task.actions), bool)
        self.slots = np.zeros(size, SLOT)
        self.slots["last"] = True  # so that the very first observations count as first ones
        self.tree = np.zeros(2 << (size - 1).bit_length())  # a sum tree; its upper half is the slots' priorities
        self.searched: np.ndarray | None = None
        self.rounds = 0
        self.horizon = n_step  # the n that is used now; a schedule may keep it below `n_step`

    def __len__(self) -> int:
        """Return roughly how many transitions can be drawn."""
        return max(min(self.rounds, self.length) - self.n_step, 0) * self.games if self.tree[1] else 0

    @property
    def gathered(self) -> int:
        """Roughly how many transitions there have been, including those that were overwritten since."""
        return (self.rounds - self.n_step) * self.games

    def add(self, new: Round) -> None:
        """Store a round. Its transitions can be drawn once the n steps after them are there too."""
        here = self._round(self.rounds)
        self.frames[here], self.legal[here] = new.frames.reshape(self.games, -1), new.legal
        if new.searched is not None:
            if self.searched is None:
                self.searched = np.empty(self.legal.shape, np.float32)
            self.searched[here] = new.searched
            taken = new.searched[np.arange(self.games), new.actions]
            self.slots["regret"][here] = np.nan_to_num(np.fmax.reduce(new.searched, axis=1) - taken)
        slots = self.slots[here]
        slots["reward"], slots["discount"], slots["error"] = new.rewards, new.discounts, new.errors
        slots["action"], slots["last"], slots["explored"] = new.actions, new.last, new.explored
        slots["demonstrated"] = new.demonstrated
        # The oldest round that is still whole loses its first frame now.
        self._set_priorities(self._round(self.rounds + self.task.frames - 1), np.zeros(self.games))
        self._set_priorities(here, np.zeros(self.games))
        if self.rounds >= self.n_step:
            complete = self._round(self.rounds - self.n_step)
            # The error of an n-step target is the discounted sum of the one-step errors on its way.
            errors, *_ = self._follow("error", np.arange(complete.start, complete.stop))
            self._set_priorities(complete, self._to_priorities(errors) * ~self.slots["last"][complete])
        self.rounds += 1

    def sample(self, count: int, rng: np.random.Generator) -> Batch:
        """Draw transitions in proportion to their priorities, one from each of `count` equal slices of the total."""
        slots = _draw(self.tree, (np.arange(count) + rng.random(count)) / count)
        probability_ratios = self.tree[slots + len(self.tree) // 2] * len(self) / self.tree[1]
        rewards, discounts, ends = self._follow("reward", slots)
        actions = self.slots["action"][slots].astype(np.int64)
        searched = () if self.searched is None else (self.searched[slots], self.searched[ends])
        before, after = self._stack(slots), self._stack(ends[:0] if searched else ends)  # a search needs no `after`
        batch = Batch(
            slots, probability_ratios, before, actions, rewards, discounts, after, self.legal[ends], *searched
        )
        demonstrated = self.slots["demonstrated"][slots]
        return batch._replace(demonstrated=demonstrated) if demonstrated.any() else batch

    def later_regrets(self, slots: np.ndarray) -> np.ndarray:
        """Return what the actions after the first gave up in each n-step transition, by the search's values.

        An action's regret is max_a Q(s, a) - Q(s, a_taken). Adding the discounted regrets to a return estimates what
        the best actions would have got, as in the off-policy Q*(λ) of Harutyunyan and others (2016).
        """
        return self._follow("regret", slots)[0] - self.slots["regret"][slots]

    def update(self, slots: np.ndarray, errors: np.ndarray) -> None:
        """Set a batch's priorities from its new TD errors. Call this before any further round is added."""
        _set_leaves(self.tree, slots, self._to_priorities(errors))

    def _follow(self, field: str, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return a field's discounted sum over up to n steps from each slot, the discount after them, and their end."""
        return _follow(self.slots, self.slots[field], slots, self.games, self.horizon)

    def _round(self, number: int) -> slice:
        """Return the slots of the round with this number."""
        first = number % self.length * self.games
        return slice(first, first + self.games)

    def _to_priorities(self, errors: np.ndarray) -> np.ndarray:
        """Return the priorities for TD errors δ: p = (|δ| + ε)^α."""
        return (np.abs(errors, dtype=np.float64) + MIN_ERROR) ** self.priority

    def _set_priorities(self, slots: slice, priorities: np.ndarray) -> None:
        _set_leaves(self.tree, np.arange(slots.start, slots.stop), priorities)

    def _stack(self, slots: np.ndarray) -> np.ndarray:
        """Return the observations at these slots, each stacked from its frames."""
        history = _history(self.slots, slots, self.games, self.task.frames)
        return self.frames.take(history, axis=0).reshape(len(slots), *self.task.shape)


Augmentation = Callable[[Batch, np.random.Generator], Batch]  # makes a batch look new, without changing its lesson
Symmetries = tuple[np.ndarray, np.ndarray]  # for each: where every cell of a plane comes from, and every action


def augmented(symmetries: Symmetries, batch: Batch, rng: np.random.Generator) -> Batch:
    """Return the batch with a random symmetry applied to each first observation and its actions. The targets stay."""
    cells, actions = symmetries
    ways = rng.integers(len(cells), size=len(batch.slots))
    planes = batch.observations.reshape(len(ways), -1, cells.shape[1])
    return batch._replace(
        observations=np.take_along_axis(planes, cells[ways, None], 2).reshape(batch.observations.shape),
        actions=actions.argsort()[ways, batch.actions],
        searched=None if batch.searched is None else np.take_along_axis(batch.searched, actions[ways], 1),
    )


@jit
def _set_leaves(tree: np.ndarray, slots: np.ndarray, priorities: np.ndarray) -> None:
    """Set priorities in the sum tree, in which each node holds the sum of its two children."""
    for index in range(len(slots)):
        node = slots[index] + len(tree) // 2
        if tree[node] != priorities[index]:
            tree[node] = priorities[index]
            while node > 1:
                node //= 2
                tree[node] = tree[2 * node] + tree[2 * node + 1]


@jit
def _draw(tree: np.ndarray, fractions: np.ndarray) -> np.ndarray:
    """Return the slot at which each fraction of the total priority is reached, by walking down the sum tree."""
    slots = np.empty(len(fractions), np.int64)
    for index in range(len(fractions)):
        node, mass = 1, fractions[index] * tree[1]
        while node < len(tree) // 2:
            node *= 2
            # Rounding must not lead into an empty branch.
            if mass >= tree[node] and tree[node + 1] > 0:
                mass -= tree[node]
                node += 1
        slots[index] = node - len(tree) // 2
    return slots


@jit
def _follow(
    table: np.ndarray, amounts: np.ndarray, slots: np.ndarray, games: int, n_step: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Walk up to n steps on from each slot. Return the discounted sum of the amounts, the discount, and the end."""
    sums, discounts, ends = np.zeros(len(slots), np.float32), np.ones(len(slots), np.float32), slots.copy()
    for index in range(len(slots)):
        for _ in range(n_step):
            sums[index] += discounts[index] * amounts[ends[index]]
            discounts[index] *= table[ends[index]].discount
            ends[index] = (ends[index] + games) % len(table)
            # What follows a random action says nothing about the policy's own risk.
            if table[ends[index]].last or table[ends[index]].explored:
                break
    return sums, discounts, ends


@jit
def _history(table: np.ndarray, slots: np.ndarray, games: int, frames: int) -> np.ndarray:
    """Return the slots of each observation's frames. A game's first frame stands in for those before it."""
    history = np.empty((len(slots), frames), np.int64)
    for index in range(len(slots)):
        slot = slots[index]
        for position in range(frames - 1, -1, -1):
            history[index, position] = slot
            if not table[(slot - games) % len(table)].last:
                slot = (slot - games) % len(table)
    return history
