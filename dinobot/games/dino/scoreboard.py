"""What a run of games came to: scores, keys and timing."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from dinobot.games.dino.sim.keys import NOTHING, STEP_MS
from dinobot.recording.step import Step
from dinobot.runtime.results import Result, optional

LATE_MS, SLOW_MS = 10, 30
BINS_PER_MS, MAX_MS = 20, 500


def game_lines(games: list[dict[str, Any]]) -> Iterator[str]:
    """Yield a line for each game, and one for the best."""
    for number, game in enumerate(games, 1):
        yield f"Game {number}: {game['score']:,}, {'crashed' if game['crashed'] else 'no crash'}"
    if len(games) != 1:
        yield f"Best: {max(game['score'] for game in games):,}" if games else "No game was played."


class PlayResult(Result):
    """Each game's `score`, and whether it `crashed`. Play in Chrome also has the figures of its timing."""

    games: list[dict[str, Any]]
    steps: int
    key_downs_per_second: float | None = optional()
    reaction_ms: dict[str, float] | None = optional()
    late_steps: int | None = optional()
    screen_steps: int | None = optional()

    def lines(self) -> Iterator[str]:
        yield from game_lines(self.games)
        if self.reaction_ms:
            yield "Reaction: median {median:.1f} ms, 99th percentile {p99:.1f} ms.".format(**self.reaction_ms)


class Scoreboard:
    """Adds up the steps of a run of games. Its memory does not grow with the length of a game."""

    def __init__(self) -> None:
        self.games: list[dict[str, Any]] = []
        self.steps = self.late_steps = self.screen_steps = self.key_downs = 0
        self._held = NOTHING
        self._reactions = np.zeros(MAX_MS * BINS_PER_MS + 1, np.int64)

    def add(self, step: Step) -> None:
        self.games[step.game :] = [{"score": step.score, "crashed": step.crashed}]
        self.steps += 1
        self.late_steps += step.late_ms > LATE_MS
        self.screen_steps += step.from_screen
        self.key_downs += step.action not in (NOTHING, self._held)
        self._held = step.action
        if step.reaction_ms:
            self._reactions[round(min(step.reaction_ms, MAX_MS) * BINS_PER_MS)] += 1

    @property
    def best(self) -> int:
        return max((game["score"] for game in self.games), default=0)

    def reaction_ms(self, share: float) -> float:
        """Return a quantile of the reaction times: the time within which that share of the keys was sent."""
        totals = self._reactions.cumsum()
        return int(np.searchsorted(totals, share * totals[-1])) / BINS_PER_MS

    def summary(self) -> PlayResult:
        """Return the result so far."""
        keys = round(self.key_downs / (self.steps * STEP_MS / 1000), 2) if self.steps else None
        if not self._reactions.any():
            return PlayResult(self.games, self.steps, keys)
        reaction_ms = {"median": self.reaction_ms(0.5), "p99": self.reaction_ms(0.99)}
        return PlayResult(self.games, self.steps, keys, reaction_ms, self.late_steps, self.screen_steps)

    def complaints(self) -> list[str]:
        """Return what was wrong with the timing, in plain words."""
        found = []
        if self.late_steps > max(0.02 * self.steps, 5):
            found.append(
                f"{self.late_steps / self.steps:.0%} of the looks at the game came over {LATE_MS} ms late, "
                "so the computer is busy. Close other programs, or plug it in."
            )
        if (slow := self._reactions[SLOW_MS * BINS_PER_MS :].sum()) > max(0.02 * self.steps, 5):
            found.append(
                f"{slow / self.steps:.0%} of the reactions took over {SLOW_MS} ms, which is slower than the bot "
                "has practised. Close other programs, or make the window smaller."
            )
        return found
