"""Points per crash, as `dinobot eval` counts them, on no more points than a figure needs."""

from dinobot.dino.evaluate import Tally, evaluate
from dinobot.dino.lens import LENSES
from dinobot.learn.model import Model

ENOUGH_CRASHES = 20


def tally_of(model: Model, most_points: int) -> Tally:
    """Play ever more points, until there have been 20 crashes or `most_points`."""
    tally, points = Tally(), 1000
    while tally.crashes < ENOUGH_CRASHES and tally.points < most_points:
        for _ in evaluate(model.act, tally, min(points, most_points), points, lens=LENSES[model.task.observation]):
            pass
        points = round(1.3 * ENOUGH_CRASHES * claimed(tally.points, tally.crashes)) + points
    return tally


def claimed(points: int, crashes: int) -> float:
    """A figure must rest on three times as many points as it claims."""
    return points / max(crashes, 3)
