"""Points per crash, in games like those of `dinobot eval`, on no more points than a figure needs."""

import math

from dinobot.games.dino.sim.preprocessing import LENSES
from dinobot.games.dino.sim.scoring import GAME_POINTS, Tally, fresh_games, play_out
from dinobot.rl.model import Model

ENOUGH_CRASHES = 20


def tally_of(model: Model, points: int) -> Tally:
    """Play as many games as would make `points` without a crash; fewer once there have been 20 crashes."""
    tally, games = Tally(), math.ceil(points / GAME_POINTS)
    batch = fresh_games([0], lens=LENSES[model.task.observation])
    while tally.crashes < ENOUGH_CRASHES and tally.games < games:
        for _ in play_out(model.act, batch(games - tally.games), tally):
            pass
    return tally


def claimed(points: int, crashes: int) -> float:
    """Estimate the points per crash, capped at a third of the points. The cap is no confidence bound."""
    return points / max(crashes, 3)
