"""The loop that plays Dino, simulated or real. Whoever is interested consumes the steps that it yields."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

from dinobot.games.dino.policies import Policy
from dinobot.games.dino.sim.env import DinoGame
from dinobot.games.dino.sim.keys import NOTHING
from dinobot.recording.step import Step


@dataclass(frozen=True)
class Limits:
    """What ends a run of games. None is no limit."""

    games: int | None = None
    minutes: float | None = None
    max_score: int | None = None  # ends a game

    @property
    def score_ends_run(self) -> bool:
        """Whether the score is the only limit, so that reaching it ends the run too."""
        return bool(self.max_score and not self.games and not self.minutes)


def play(game: DinoGame, policy: Policy, limits: Limits, seed: int | None = None) -> Iterator[Step]:
    """Yield every step of game after game, each just after its key is sent."""
    for number in itertools.islice(itertools.count(), limits.games):
        observation, info = game.reset(seed=seed if number == 0 else None)
        if number == 0:
            game.stop_at_s = game.clock_s() + (limits.minutes or math.inf) * 60
        elif game.clock_s() >= game.stop_at_s:
            return
        crashed = over = reached = False
        while True:
            actions, values = policy(observation[None])
            action = NOTHING if over else info.get("human_action", int(actions[0]))
            reaction_ms = 0.0 if over else game.press(action)
            yield Step(
                game=number,
                time_s=info["time_s"],
                score=info["score"],
                crashed=crashed,
                acted=not over,
                action=action,
                values=values[0],
                reaction_ms=reaction_ms,
                late_ms=info.get("late_ms", 0.0),
                from_screen=info.get("source") == "screen",
                observation=observation,
                picture=info.get("picture"),
            )
            if over:
                break
            observation, _, crashed, cut_off, info = game.advance()
            reached = info["score"] >= (limits.max_score or math.inf)
            over = crashed or cut_off or reached or game.clock_s() >= game.stop_at_s
        if game.clock_s() >= game.stop_at_s or (reached and limits.score_ends_run):
            return
