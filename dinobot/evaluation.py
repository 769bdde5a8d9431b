"""Measuring a model at each kind of game. The results are what `dinobot eval --json` prints."""

import math
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import astuple, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from dinobot.experiment.rates import per_event
from dinobot.experiment.workers import Workers
from dinobot.games import find_game
from dinobot.games.boards import opponents
from dinobot.games.boards.match import Result, distinct_openings, elo, paired_openings, play_match
from dinobot.games.boards.player import SearchPlayer
from dinobot.games.boards.position import OTHELLO
from dinobot.games.dino.sim import scoring as dino
from dinobot.games.dino.sim.crashes import MAX_CRASHES, Crash, CrashAnalyser
from dinobot.games.dino.sim.preprocessing import Preprocessor
from dinobot.rl.model import Model
from dinobot.runtime.errors import DinobotError

Progress = Callable[[Callable[[], str]], None]  # may ask for a line that says how far it has come
Opponent = SearchPlayer | Callable[[np.random.Generator], opponents.Player]
ROLLOUTS, MAX_ROLLOUTS = 1000, 1_000_000


def _quiet(_: Callable[[], str]) -> None:
    pass


def _spread(parts: Sequence[Callable[[], Any]], workers: Workers, progress: Progress) -> list[Any]:
    results = dict[int, Any]()
    for index, result in workers.run(parts):
        if isinstance(result, DinobotError):
            raise DinobotError(f"A part of the evaluation failed. {result}")
        results[index] = result
        progress(lambda: f"{len(results)} of {len(parts)} parts done")
    return [results[index] for index in range(len(parts))]


def count_crashes(
    policy: dino.BatchPolicy,
    preprocessor: Preprocessor,
    points: int,
    hz: float,
    seed: int,
    explain: bool = False,
    progress: Progress = _quiet,
    workers: Workers | None = None,
) -> dict[str, Any]:
    began_at, play = time.monotonic(), partial(_play_dino, policy, preprocessor, hz, explain)
    if workers:
        count = min(workers.at_once, math.ceil(points / dino.GAME_POINTS))
        jobs = [partial(play, math.ceil(points / count), [seed, part + 1]) for part in range(count)]
        parts = _spread(jobs, workers, progress)
    else:
        parts = [play(points, [seed], progress)]
    totals = dino.Totals(*map(sum, zip(*(astuple(part) for part, _ in parts), strict=True)))
    rate, crashes = per_event(totals.points, totals.crashes), [crash for _, some in parts for crash in some]
    return {
        "points": totals.points,
        "crashes": totals.crashes,
        "games": totals.games,
        "points_per_crash": rate.value,
        "points_per_crash_low": rate.low,
        "key_downs_per_second": round(totals.key_downs / totals.seconds, 2),
        "idle_key_downs_per_second": round(totals.idle_key_downs / totals.seconds, 3),
        "seconds": round(time.monotonic() - began_at, 2),
    } | ({"explained": [crash._asdict() for crash in crashes[:MAX_CRASHES]]} if explain else {})


def _play_dino(
    policy: dino.BatchPolicy,
    preprocessor: Preprocessor,
    hz: float,
    explain: bool,
    points: int,
    seeds: list[int],
    progress: Progress = _quiet,
) -> tuple[dino.Totals, list[Crash]]:
    totals, analyser = dino.Totals(), CrashAnalyser()
    for _ in dino.evaluate(policy, totals, points, seeds, hz, preprocessor, analyser if explain else None):
        progress(
            lambda: f"{totals.points:,} points ({min(totals.points / points, 1):.0%}), crashes: {totals.crashes:,}"
        )
    return totals, analyser.crashes


def find_opponent(player: SearchPlayer, against: str | PathLike[str] | Model) -> Opponent:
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
    return replace(player, model=find_game(player.board.name).load_model(None if name == "shipped" else Path(against)))


def prepare_match(
    player: SearchPlayer, opponent: Opponent, games: int, opening: int | None, seed: int
) -> Callable[..., dict]:
    """Draw a match's openings, which may be refused. Return the function that plays it."""
    rng = np.random.default_rng([seed, *b"eval"])
    if isinstance(opponent, SearchPlayer):
        openings = distinct_openings(player.board, games, opening, rng)
    else:
        openings = paired_openings(player.board, games, opening or 0, rng)
    return partial(_hold_match, player, opponent, openings, rng)


def _hold_match(
    player: SearchPlayer,
    opponent: Opponent,
    openings: np.ndarray,
    rng: np.random.Generator,
    progress: Progress = _quiet,
    workers: Workers | None = None,
) -> dict[str, Any]:
    began_at, games = time.monotonic(), len(openings)
    if workers:
        size = 2 * math.ceil(games / workers.at_once / 2)  # an opening's two games stay together
        parts = [openings[first : first + size] for first in range(0, games, size)]
        jobs = [partial(_play_board, player, opponent, part, rng.spawn(1)[0]) for part in parts]
        result = Result([lead for part in _spread(jobs, workers, progress) for lead in part.leads])
    else:
        result = _play_board(player, opponent, openings, rng, progress)
    facts: dict[str, Any] = {"wins": result.wins, "draws": result.draws, "losses": result.losses, "games": games}
    for end, score in zip(("", "_low", "_high"), result.score, strict=True):
        facts |= {f"score{end}": score, f"elo{end}": elo(score)}
    if player.board.game == OTHELLO:
        facts["margin"] = float(np.mean(result.leads))
    return facts | {"seconds": round(time.monotonic() - began_at, 2)}


def _play_board(
    player: SearchPlayer,
    opponent: Opponent,
    openings: np.ndarray,
    rng: np.random.Generator,
    progress: Progress = _quiet,
) -> Result:
    result = Result()
    for _ in play_match(player, opponent if isinstance(opponent, SearchPlayer) else opponent(rng), openings, result):
        progress(lambda: f"{result.games:,} of {len(openings):,} games over, {result.wins:,} won")
    return result
