"""Points per crash, in games like those of `dinobot eval`, on no more points than a figure needs."""

import math

from dinobot.games.dino.sim.preprocessing import PREPROCESSORS
from dinobot.games.dino.sim.scoring import GAME_POINTS, Totals, fresh_games, play_out
from dinobot.games.dino.sim.timing import eval_conditions
from dinobot.rl.model import Model

ENOUGH_CRASHES = 20


def totals_of(model: Model, points: int) -> Totals:
    """Play as many games as would make `points` without a crash; fewer once there have been 20 crashes."""
    totals, games = Totals(), math.ceil(points / GAME_POINTS)
    batch = fresh_games([0], eval_conditions(), PREPROCESSORS[model.task.observation])
    while totals.crashes < ENOUGH_CRASHES and totals.games < games:
        for _ in play_out(model.act, batch(games - totals.games), totals):
            pass
    return totals


def claimed(points: int, crashes: int) -> float:
    """Estimate the points per crash, capped at a third of the points. The cap is no confidence bound."""
    return points / max(crashes, 3)
