"""`eval` for the board games: a match against a chosen opponent."""

import math
import re
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from dinobot.experiment.rates import Rate
from dinobot.experiment.workers import ray_workers, run_parts
from dinobot.games.boards import opponents
from dinobot.games.boards.match import MatchResult, distinct_openings, elo, paired_openings, play_match
from dinobot.games.boards.player import SearchPlayer
from dinobot.games.boards.position import OTHELLO
from dinobot.games.game import Game, announce
from dinobot.rl.model import Model
from dinobot.runtime.console import Status, counted
from dinobot.runtime.errors import DinobotError
from dinobot.runtime.results import Result, optional
from dinobot.runtime.threads import torch_threads

Opponent = SearchPlayer | Callable[[np.random.Generator], opponents.Player]
ROLLOUTS, MAX_ROLLOUTS = 1000, 1_000_000


class MatchReport(Result):
    """The outcome of a match. The score counts a draw as half. `_low` and `_high` are the ends of a 95% interval."""

    wins: int
    draws: int
    losses: int
    games: int
    score: float | None
    score_low: float | None
    score_high: float | None
    elo: float | None  # None for a clean sweep
    elo_low: float | None
    elo_high: float | None
    seconds: float
    _against: str
    margin: float | None = optional()  # in Othello, the mean lead in discs

    @property
    def in_percent(self) -> Rate:
        """The score and its interval."""
        return Rate(*(100 * (share or 0.0) for share in (self.score, self.score_low, self.score_high)))

    def lines(self) -> Iterator[str]:
        counts = counted(self.wins, "win"), counted(self.draws, "draw"), counted(self.losses, "loss", "losses")
        yield f"{counted(self.games, 'game')} against {self._against}: {', '.join(counts)}."
        rating = "{elo:+.0f} ({elo_low:+.0f} to {elo_high:+.0f})"
        if self.elo is None:
            rating = "{elo_low:+.0f} or more" if self.wins else "{elo_high:+.0f} or less"
        yield ("Score: {score:.1%} (95% interval {score_low:.1%} to {score_high:.1%}). Elo: " + rating + ".").format(
            **self
        )
        if self.margin is not None:
            yield f"Mean margin: {self.margin:+.1f} discs."


def find_opponent(game: Game, player: SearchPlayer, against: str | PathLike[str] | Model) -> Opponent:
    """Return the opponent that `against` names: a model's player, or a function that makes a simple one."""
    if isinstance(against, Model) and against.task.game == player.board.name:
        return replace(player, model=against)
    if not isinstance(against, str | PathLike):
        raise DinobotError(
            f"That opponent cannot play {player.board.name}. Give a name, a path or a model of that game."
        )
    name = re.sub(r"[ _]", "-", against.strip().lower()) if isinstance(against, str) else ""
    if name == "random":
        return opponents.random_player
    if name == "win-or-block":
        return opponents.win_or_block
    if found := re.fullmatch(r"mcts(?:[:=-]?([0-9]{1,12}))?", name):
        if not 1 <= (rollouts := int(found[1] or ROLLOUTS)) <= MAX_ROLLOUTS:
            raise DinobotError(f"MCTS cannot make {rollouts:,} rollouts. Give 1 to {MAX_ROLLOUTS:,}, as in mcts:100.")
        return partial(opponents.mcts, rollouts)
    if name != "shipped" and not Path(against).exists():
        raise DinobotError(
            f"There is no opponent {str(against)!r}. "
            "Give random, win-or-block, mcts, mcts:ROLLOUTS, shipped, a model file or a run folder."
        )
    return replace(player, model=game.load_model(None if name == "shipped" else Path(against)))


def hold_match(
    game: Game,
    model: Model,
    against: Any,
    games: int,
    opening: int | None,
    search: int,
    seed: int,
    threads: int,
    ray: str | None,
) -> MatchReport:
    """Play a match with alternating colours, here or in parts on Ray."""
    player, rng = SearchPlayer(model, search), np.random.default_rng([seed, *b"eval"])
    if isinstance(opponent := find_opponent(game, player, against), SearchPlayer):
        openings = distinct_openings(player.board, games, opening, rng)
    else:
        openings = paired_openings(player.board, games, opening or 0, rng)
    with (
        ray_workers(ray) if ray else nullcontext() as workers,
        torch_threads(player.useful_threads(games // 2, threads)),
    ):
        announce(model)
        began_at, play = time.monotonic(), partial(_play, player, opponent)
        if workers:
            size = 2 * math.ceil(games / workers.at_once / 2)  # an opening's two games stay together
            jobs = [partial(play, openings[first : first + size], rng.spawn(1)[0]) for first in range(0, games, size)]
            result = MatchResult([lead for part in run_parts(jobs, workers) for lead in part.leads])
        else:
            result = play(openings, rng)
        seconds = round(time.monotonic() - began_at, 2)
    margin = float(np.mean(result.leads)) if player.board.game == OTHELLO else None
    counts, (score, low, high) = (result.wins, result.draws, result.losses, games), result.score
    name = "another model" if isinstance(against, Model) else str(against)
    return MatchReport(*counts, score, low, high, elo(score), elo(low), elo(high), seconds, name, margin)


def _play(player: SearchPlayer, opponent: Opponent, openings: np.ndarray, rng: np.random.Generator) -> MatchResult:
    result = MatchResult()
    with Status() as status:
        for _ in play_match(
            player, opponent if isinstance(opponent, SearchPlayer) else opponent(rng), openings, result
        ):
            status.show(lambda: f"{result.games:,} of {len(openings):,} games over, {result.wins:,} won")
    return result
