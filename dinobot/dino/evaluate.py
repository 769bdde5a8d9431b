"""Points per crash, the measure of a Dino bot."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from dinobot.dino.keys import NOTHING, STEP_MS
from dinobot.dino.simulator import Simulator
from dinobot.dino.timing import Conditions

BatchPolicy = Callable[[np.ndarray], np.ndarray]  # observations to actions
GAME_POINTS = 10_000
MOST_AT_ONCE = 512


@dataclass
class Tally:
    points: int = 0
    crashes: int = 0
    games: int = 0
    steps: int = 0
    key_downs: int = 0

    @property
    def key_downs_per_second(self) -> float:
        return self.key_downs / (self.steps * STEP_MS / 1000)


def play_out(policy: BatchPolicy, simulator: Simulator, tally: Tally, max_steps: float = math.inf) -> Iterator[None]:
    """Play each game to a crash, 10,000 points or `max_steps`, adding to `tally` and yielding after every step."""
    held, counted = np.full(len(simulator.games), NOTHING), np.zeros(len(simulator.games), np.int64)
    steps = 0
    while len(held):
        actions = policy(simulator.observations)
        simulator.step(actions)
        steps += 1
        scores = np.minimum(simulator.scores, GAME_POINTS)
        tally.points += int((scores - counted).sum())
        tally.steps += len(actions)
        tally.key_downs += int(np.count_nonzero((actions != held) & (actions != NOTHING)))
        held, counted, crashed = actions, scores, simulator.crashed
        if (over := crashed | (scores == GAME_POINTS) | (steps >= max_steps)).any():
            tally.crashes += int(crashed.sum())
            tally.games += int(over.sum())
            simulator.keep(~over)
            held, counted = held[~over], counted[~over]
        yield


def evaluate(policy: BatchPolicy, tally: Tally, points: int, seed: int, rate_hz: float = 60.0) -> Iterator[None]:
    """Play games from a normal start until `tally` has `points`, yielding after every step. Started games finish."""
    random = np.random.default_rng([seed, *b"eval"])  # a stream that training never draws from
    conditions = Conditions(rates_hz=np.array([float(rate_hz)]))
    while tally.points < points:
        points_per_game = tally.points / tally.games if tally.games else GAME_POINTS
        count = min(math.ceil((points - tally.points) / points_per_game), MOST_AT_ONCE)
        yield from play_out(policy, Simulator(count, conditions, random), tally)
