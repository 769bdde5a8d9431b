"""A model at the board: the network alone, or with a search."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from dinobot.games.boards.board import BOARDS, Board
from dinobot.games.boards.encodings import ENCODINGS
from dinobot.games.boards.search import SearchSettings, search
from dinobot.rl.model import Model
from dinobot.runtime.errors import DinobotError

MAX_AT_ONCE, MAX_NODES = 512, 160_000  # of positions in a batch, and in all its trees: about 150 MB
# For each game, the constants of a search in play that differ from the usual ones.
SEARCH_CONSTANTS: dict[str, dict[str, Any]] = {
    "connect4": {"prior_temperature": 0.4, "first_visits": 1.2, "logit_priors": True},
    "othello": {"first_visits": 1.2, "endgame_width": 2.0},
}


@dataclass(frozen=True)
class SearchPlayer:
    """A model that plays a board game, with a search of `max_nodes` positions a move or with none."""

    model: Model
    max_nodes: int = 0  # the most positions that the network is shown for a move; 0 is no search
    prefetch: bool = False  # for a person who waits for one move; see `search`

    def __post_init__(self) -> None:
        if self.max_nodes and not self.can_search:
            counted = self._trained_with.get("reward", self.model.task.reward)
            raise DinobotError(f"This model's values count {counted}, so no search can use them. Play it without one.")

    @property
    def can_search(self) -> bool:
        return self._trained_with.get("reward") != "flips" and "reward" not in self.model.task.own

    @property
    def board(self) -> Board:
        return BOARDS[self.model.task.game]

    @property
    def _trained_with(self) -> dict:
        return self.model.origin.get("settings", {})

    @property
    def _at_once(self) -> int:
        return max(min(MAX_AT_ONCE, MAX_NODES // (self.max_nodes + 1)), 1)

    def useful_threads(self, positions: int, most: int) -> int:
        """Return how many threads pay. For anything but full batches, waking them costs more than they save."""
        return most if min(positions, self._at_once) == MAX_AT_ONCE else 1

    def observe(self, positions: np.ndarray) -> np.ndarray:
        return ENCODINGS[self.model.task.observation].observe(self.board, positions)

    def __call__(self, positions: np.ndarray) -> np.ndarray:
        """Return the best move in each unfinished position."""
        return np.nanargmax(self.values(positions), axis=1)

    def values(self, positions: np.ndarray) -> np.ndarray:
        """Return what each move is worth to the side that makes it, or NaN where it is not legal."""
        return np.concatenate(list(self.batches(positions)))

    def batches(self, positions: np.ndarray) -> Iterator[np.ndarray]:
        """Yield the same values, a batch of positions at a time."""
        size = self._at_once
        return (self._values(positions[at : at + size]) for at in range(0, len(positions), size))

    def network_values(self, positions: np.ndarray) -> np.ndarray:
        """Return the network's own value of each action, legal or not."""
        return self.model.decide(self.observe(positions))[1]

    def _values(self, positions: np.ndarray) -> np.ndarray:
        if not self.max_nodes:
            return np.where(self.board.legal(positions), self.network_values(positions), np.nan)
        discount, by_margin = float(self._trained_with.get("discount", 1)), self._trained_with.get("reward") == "margin"
        settings = SearchSettings(discount, by_margin, **SEARCH_CONSTANTS[self.board.name])
        actions = len(self.board.moves)
        values, _, proven = search(positions, self.network_values, actions, self.max_nodes, settings, self.prefetch)
        # No guess may outbid a win that is certain.
        wins = np.where(proven, values, 0).max(1, keepdims=True)
        return np.where((wins > 0) & ~proven, np.minimum(values, 0.99 * wins), values)
