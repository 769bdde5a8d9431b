"""Measures for benchmarks: points per crash as `dinobot eval` counts them, and quicker, harder ones."""

import math

import numpy as np

from dinobot.games.dino.sim.preprocessing import PREPROCESSORS
from dinobot.games.dino.sim.scoring import GAME_POINTS, MAX_BATCH, Totals, evaluate, play_out
from dinobot.games.dino.sim.simulator import Simulator
from dinobot.games.dino.sim.timing import Conditions, eval_conditions
from dinobot.rl.model import Model

ENOUGH_CRASHES, OPENING_STEPS = 20, 600
# The quick measure's games are at 60 Hz, short and mostly crowded, with two and a half times the noise of `eval`.
HARD, HARD_STEPS, HARD_BATCHES = Conditions(roughness=2.5, crowded=0.6, head_start=True), 400, 2


def totals_of(model: Model, points: int, delay_ms: float | None = None) -> Totals:
    """Evaluate on 20,000 points, and then on five times as many, until there are 20 crashes or `points` points."""
    totals, preprocessor, wanted = Totals(), PREPROCESSORS[model.task.observation], 2 * GAME_POINTS
    conditions = eval_conditions(delay_ms=delay_ms)
    while totals.crashes < ENOUGH_CRASHES and totals.points < points:
        for _ in evaluate(model.act, totals, min(wanted, points), [wanted], conditions, preprocessor):
            pass
        wanted = math.ceil(5 * max(wanted, totals.points))
    return totals


def quick_totals(model: Model) -> Totals:
    """Play 2,048 hard games, or half of them if that gives 20 crashes. Every model gets the same ones."""
    totals, rng = Totals(), np.random.default_rng([*b"quick"])
    for _ in range(HARD_BATCHES):
        for _ in play_out(model.act, Simulator(MAX_BATCH, HARD, rng), totals, HARD_STEPS):
            pass
        if totals.crashes >= ENOUGH_CRASHES:
            break
    return totals


def opening_crashes(model: Model) -> int:
    """Count the crashes in the first 30 s of 1,024 games at 240 Hz, where most crashes on a fast screen happen."""
    totals, games = Totals(), Simulator(MAX_BATCH, eval_conditions(240), np.random.default_rng([*b"opening"]))
    for _ in play_out(model.act, games, totals, OPENING_STEPS):
        pass
    return totals.crashes


def claimed(points: int, crashes: int) -> float:
    """Estimate the points per crash, capped at a third of the points. The cap is no confidence bound."""
    return points / max(crashes, 3)
