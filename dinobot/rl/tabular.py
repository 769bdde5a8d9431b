"""Tabular Q-learning, for any finite MDP."""

import math
from typing import Any, NamedTuple

import numpy as np

from dinobot.rl.mdp import FiniteMDP
from dinobot.rl.settings import TableSettings
from dinobot.rl.table import QTable
from dinobot.rl.tensorfile import Arrays
from dinobot.runtime.compiled import COMPILED_RNG, Record, chance, integer, jit, new_compiled_rng, normal


class EpisodeSettings(NamedTuple):
    """The settings of one episode."""

    learning_rate: float
    discount: float
    random_chance: float
    deviation: float
    backwards: bool
    see_strike: bool


class QTableTrainer:
    """Q-learning, in rounds of one episode. `event_counts` counts each event, before the clock strikes and after."""

    def __init__(
        self, table: QTable, world: FiniteMDP, settings: TableSettings, seed: int, event_counts: np.ndarray
    ) -> None:
        self.table, self.world, self.settings, self.event_counts = table, world, settings, event_counts
        self.steps = 0
        self._compiled_rng = new_compiled_rng(np.random.default_rng([seed, *b"table"]))

    def start(self) -> None:
        """Load the compiled code, by an episode of no steps, so that the budget does not pay for it."""
        self._play(self.world._replace(length=0))

    def advance(self, progress: float) -> None:
        """Play and learn for one episode."""
        self._play(self.world)

    def _play(self, world: FiniteMDP) -> None:
        rules, episode = self.settings, self.steps // self.world.length
        exploration = rules.random_chance(episode), rules.noise / (episode + 1)
        settings = EpisodeSettings(rules.learning_rate, rules.discount, *exploration, rules.backwards, rules.see_strike)
        self.steps += world.length  # first: Ctrl-C cannot stop compiled code, but may come straight after it
        _episode(self.table.values, self.table.visits, world, settings, self._compiled_rng, self.event_counts)

    def close(self) -> None:
        pass

    def model(self) -> QTable:
        return self.table

    def metrics(self) -> dict[str, Any]:
        return {"episodes": self.steps // self.world.length}

    def get_state(self) -> Arrays:
        return self.table.arrays() | {"steps": np.array(self.steps), "dice": np.array(self._compiled_rng["random"])}

    def set_state(self, state: Arrays) -> None:
        self.table.load_rows(state)
        self.steps, self._compiled_rng = int(state["steps"]), np.array([(state["dice"],)], COMPILED_RNG)[0]


@jit
def _episode(
    values: np.ndarray,
    visits: np.ndarray,
    world: FiniteMDP,
    settings: EpisodeSettings,
    rng: Record,
    event_counts: np.ndarray,
) -> None:
    """Play one episode, learning after every step, and then backwards through it if the settings say so."""
    state, steps = 0, []
    for number in range(1, world.length + 1):
        row = world.rows[state]
        action = _choose_action(values[row], settings, rng)
        outcome = integer(rng, 0, world.successors.shape[2] - 1)
        event, reached = world.events[state, action, outcome], world.successors[state, action, outcome]
        state = world.struck[reached] if number == world.strike else reached
        steps.append((row, action, world.rewards[event], world.rows[state if settings.see_strike else reached]))
        _learn(values, steps[-1], settings)
        visits[row, action] += 1
        event_counts[int(number > world.strike), event] += 1
    if settings.backwards:
        for step in steps[::-1]:
            _learn(values, step, settings)


@jit
def _choose_action(values: np.ndarray, settings: EpisodeSettings, rng: Record) -> int:
    """Return a random action with the chance ε, and otherwise the best one under Gaussian noise."""
    if chance(rng, settings.random_chance):
        return integer(rng, 0, len(values) - 1)
    best, most = 0, -math.inf
    for action, value in enumerate(values):
        preference = value + normal(rng, settings.deviation)
        if preference > most:
            best, most = action, preference
    return best


@jit
def _learn(values: np.ndarray, step: tuple[int, int, float, int], settings: EpisodeSettings) -> None:
    """Apply the Q-learning update: Q(s, a) ← Q(s, a) + α (r + γ max_a' Q(s', a') - Q(s, a))."""
    row, action, reward, next_row = step
    target = reward + settings.discount * values[next_row].max()
    values[row, action] += settings.learning_rate * (target - values[row, action])
