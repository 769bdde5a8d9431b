"""Matches between two players, and what a result is worth."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from dinobot.experiment.rates import TWO_SIDED, Rate, share
from dinobot.games.boards.board import Board
from dinobot.games.boards.opponents import Player
from dinobot.games.boards.position import leads, play_rows
from dinobot.runtime.errors import DinobotError

MAX_AT_ONCE = 1024
MODEL_OPENING = 4  # two networks alone would play the same game every time


@dataclass
class MatchResult:
    """The games of a match, from the side of the first player named."""

    leads: list[int] = field(default_factory=list)  # at the end of each game; in Othello, the margin in discs

    @property
    def games(self) -> int:
        return len(self.leads)

    @property
    def wins(self) -> int:
        return sum(lead > 0 for lead in self.leads)

    @property
    def draws(self) -> int:
        return self.leads.count(0)

    @property
    def losses(self) -> int:
        return self.games - self.wins - self.draws

    @property
    def score(self) -> Rate:
        """The share of the points, with a draw as half, and its 95% interval."""
        return share(self.wins + self.draws / 2, self.games, TWO_SIDED)


def elo(score: float | None) -> float | None:
    """Return the difference in Elo rating at which this share of the points is expected. A clean sweep has none."""
    return 400 * math.log10(score / (1 - score)) if score and score < 1 else None


def _different_positions(board: Board, wanted: int, moves: int, rng: np.random.Generator) -> np.ndarray:
    """Draw random openings until so many are different, or until a large draw brings none that is new."""
    found, size = board.start(0), 4 * wanted + 100
    while True:
        drawn = np.concatenate([found, board.openings(np.full(size, moves), rng)])
        _, firsts = np.unique(drawn[["mine", "theirs"]], return_index=True)
        if len(firsts) >= wanted or len(firsts) == len(found):
            return drawn[np.sort(firsts)][:wanted]
        found, size = drawn[np.sort(firsts)], 20 * len(firsts)


def paired_openings(board: Board, games: int, moves: int, rng: np.random.Generator) -> np.ndarray:
    """Return a position for each game: each random opening twice running, and none again while there are new ones."""
    pairs = math.ceil(games / 2)
    return np.repeat(np.resize(_different_positions(board, pairs, moves, rng), pairs), 2)[:games]


def distinct_openings(board: Board, games: int, moves: int | None, rng: np.random.Generator) -> np.ndarray:
    """Return paired openings of which none is repeated, since two models would only play the same games again.

    Without a number of moves, they have as few as give enough positions, and at least four.
    """
    for length in itertools.count(MODEL_OPENING if moves is None else moves):
        found = _different_positions(board, math.ceil(games / 2), length, rng)
        if 2 * len(found) >= games:
            break
        if moves is not None:
            raise DinobotError(
                f"With --opening {moves}, two models can play only {2 * len(found):,} different games. "
                "Give fewer --games, or a longer --opening, or leave it out."
            )
    return np.repeat(found, 2)[:games]


def answer(positions: np.ndarray, sides: np.ndarray, player: Player) -> None:
    """Let the player move for these sides, until it is the others' turn or the games are over."""
    while len(rows := np.flatnonzero((positions["legal"] != 0) & (positions["side"] == sides))):
        play_rows(positions, rows, player(positions[rows]))


def play_match(player: Player, opponent: Player, openings: np.ndarray, result: MatchResult) -> Iterator[None]:
    """Play a game from each opening, colours alternating. Add to `result`, and yield after every move."""
    for first in range(0, len(openings), MAX_AT_ONCE):
        positions = openings[first : first + MAX_AT_ONCE].copy()
        sides = np.arange(len(positions)) % 2
        while len(positions):
            answer(positions, sides, player)
            answer(positions, 1 - sides, opponent)
            over = positions["legal"] == 0
            result.leads += leads(positions[over], sides[over]).tolist()
            positions, sides = positions[~over], sides[~over]
            yield


def match(player: Player, opponent: Player, openings: np.ndarray) -> MatchResult:
    """Play a whole match, and return its result."""
    result = MatchResult()
    for _ in play_match(player, opponent, openings, result):
        pass
    return result
