"""`dinobot eval connect4` and `dinobot eval othello`"""

import re
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from dinobot.boards import rivals
from dinobot.boards.match import Result, elo, paired_openings, play_match
from dinobot.boards.position import OTHELLO
from dinobot.boards.thinker import Thinker
from dinobot.cli.output import Status, counted, report
from dinobot.errors import DinobotError
from dinobot.games.game import Game

ROLLOUTS, MOST_ROLLOUTS = 1000, 1_000_000
MODEL_OPENING = 4  # two networks alone would play the same game every time


def find_rival(game: Game, thinker: Thinker, against: str, random: np.random.Generator) -> rivals.Player:
    name = re.sub(r"[ _]", "-", against.strip().lower())
    if name == "random":
        return rivals.random_player(random)
    if name == "win-or-block":
        return rivals.win_or_block(random)
    if found := re.fullmatch(r"mcts(?:[:=-]?([0-9]{1,12}))?", name):
        if not 1 <= (rollouts := int(found[1] or ROLLOUTS)) <= MOST_ROLLOUTS:
            raise DinobotError(f"MCTS cannot make {rollouts:,} rollouts. Give 1 to {MOST_ROLLOUTS:,}, as in mcts:100.")
        return rivals.mcts(rollouts, random)
    if name != "shipped" and not Path(against).exists():
        raise DinobotError(
            f"There is no opponent {against!r}. "
            "Give random, win-or-block, mcts, mcts:ROLLOUTS, shipped, a model file or a run folder."
        )
    return replace(thinker, model=game.load_model(None if name == "shipped" else Path(against)))


def show_match(
    thinker: Thinker,
    rival: rivals.Player,
    against: str,
    games: int,
    opening: int | None,
    random: np.random.Generator,
    as_json: bool,
) -> None:
    if opening is None:
        opening = MODEL_OPENING if isinstance(rival, Thinker) else 0
    result, began_at = Result(), time.monotonic()
    with Status() as status:
        for _ in play_match(thinker, rival, paired_openings(thinker.board, games, opening, random), result):
            status.show(lambda: f"{result.games:,} of {games:,} games over, {result.wins:,} won")
    score, ratings = result.score, [elo(bound) for bound in result.score]
    facts = {"wins": result.wins, "draws": result.draws, "losses": result.losses, "games": games}
    figures = dict(
        zip(("score", "score_low", "score_high", "elo", "elo_low", "elo_high"), (*score, *ratings), strict=True)
    )
    counts = counted(result.wins, "win"), counted(result.draws, "draw"), counted(result.losses, "loss", "losses")
    lines = [
        f"{counted(games, 'game')} against {against}: {', '.join(counts)}.",
        f"Score: {score.value:.1%} (95% interval {score.low:.1%} to {score.high:.1%}). Elo: {_elo_words(*ratings)}.",
    ]
    if thinker.board.game == OTHELLO:
        figures["margin"] = float(np.mean(result.leads))
        lines.append(f"Mean margin: {figures['margin']:+.1f} discs.")
    report(as_json, facts | figures | {"seconds": round(time.monotonic() - began_at, 2)}, *lines)


def _elo_words(value: float | None, low: float | None, high: float | None) -> str:
    if value is not None:
        return f"{value:+.0f} ({low:+.0f} to {high:+.0f})"
    return f"{low:+.0f} or more" if high is None else f"{high:+.0f} or less"
