"""Points per crash, in games like those of `dinobot eval`, on no more points than a figure needs."""

import math

import numpy as np

from dinobot.dino.evaluate import GAME_POINTS, MOST_AT_ONCE, Tally, play_out
from dinobot.dino.lens import LENSES
from dinobot.dino.simulator import Simulator
from dinobot.dino.timing import Conditions
from dinobot.learn.model import Model

ENOUGH_CRASHES = 20


def tally_of(model: Model, points: int) -> Tally:
    """Play as many games as would make `points` without a crash; fewer once there have been 20 crashes."""
    tally, random, games = Tally(), np.random.default_rng([0, *b"eval"]), math.ceil(points / GAME_POINTS)
    while tally.crashes < ENOUGH_CRASHES and tally.games < games:
        count, lens = min(games - tally.games, MOST_AT_ONCE), LENSES[model.task.observation]
        for _ in play_out(model.act, Simulator(count, Conditions(), random, lens), tally):
            pass
    return tally


def claimed(points: int, crashes: int) -> float:
    """A figure must rest on three times as many points as it claims."""
    return points / max(crashes, 3)
