"""Points per crash, the measure of a Dino bot."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from dinobot.games.dino.sim.crashes import CrashAnalyser
from dinobot.games.dino.sim.keys import NOTHING, STEP_MS
from dinobot.games.dino.sim.preprocessing import INK, Preprocessor
from dinobot.games.dino.sim.rules import DINO_WIDTH
from dinobot.games.dino.sim.simulator import Simulator
from dinobot.games.dino.sim.timing import Conditions
from dinobot.runtime.compiled import lean_jit

BatchPolicy = Callable[[np.ndarray], np.ndarray]  # observations to actions
GAME_POINTS = 10_000
MAX_AT_ONCE = 512
NEAR_PX = 300


@dataclass
class Totals:
    """Counts over all the games of an evaluation."""

    points: int = 0
    crashes: int = 0
    games: int = 0
    steps: int = 0
    key_downs: int = 0
    idle_key_downs: int = 0  # with no obstacle within NEAR_PX of the dino

    @property
    def seconds(self) -> float:
        """Of game time."""
        return self.steps * STEP_MS / 1000


def play_out(
    policy: BatchPolicy,
    simulator: Simulator,
    totals: Totals,
    max_steps: float = math.inf,
    analyser: CrashAnalyser | None = None,
) -> Iterator[None]:
    """Play each game to a crash, 10,000 points or `max_steps`, adding to `totals` and yielding after every step."""
    held, counted = np.full(len(simulator.games), NOTHING), np.zeros(len(simulator.games), np.int64)
    numbers, steps = np.arange(len(held)), 0
    if analyser:
        analyser.watch(simulator, numbers)
    while len(held):
        actions = policy(simulator.observations)
        pressed = np.flatnonzero((actions != held) & (actions != NOTHING))
        totals.key_downs += len(pressed)
        totals.idle_key_downs += _count_idle(simulator.games, simulator.obstacles, pressed)
        simulator.step(actions)
        if analyser:
            analyser.watch(simulator, numbers)
        steps += 1
        scores = np.minimum(simulator.scores, GAME_POINTS)
        totals.points += int((scores - counted).sum())
        totals.steps += len(actions)
        held, counted, crashed = actions, scores, simulator.crashed
        if (over := crashed | (scores == GAME_POINTS) | (steps >= max_steps)).any():
            totals.crashes += int(crashed.sum())
            totals.games += int(over.sum())
            simulator.keep(~over)
            held, counted, numbers = held[~over], counted[~over], numbers[~over]
        yield


def fresh_games(
    seeds: Sequence[int], conditions: Conditions, preprocessor: Preprocessor = INK
) -> Callable[[int], Simulator]:
    """Return a function that makes a batch of games from a normal start: as many as are wanted, or as fit in one."""
    rng = np.random.default_rng([*seeds, *b"eval"])  # a stream that training never draws from
    return lambda wanted: Simulator(min(wanted, MAX_AT_ONCE), conditions, rng, preprocessor)


def evaluate(
    policy: BatchPolicy,
    totals: Totals,
    points: int,
    seeds: Sequence[int],
    conditions: Conditions,
    preprocessor: Preprocessor = INK,
    analyser: CrashAnalyser | None = None,
) -> Iterator[None]:
    """Play games from a normal start until `totals` has `points`, yielding after every step. Started games finish."""
    batch = fresh_games(seeds, conditions, preprocessor)
    while totals.points < points:
        points_per_game = totals.points / totals.games if totals.games else GAME_POINTS
        wanted = math.ceil((points - totals.points) / points_per_game)
        yield from play_out(policy, batch(wanted), totals, analyser=analyser)


@lean_jit
def _count_idle(games: np.ndarray, obstacles: np.ndarray, rows: np.ndarray) -> int:
    """Count the games among these rows that have no obstacle near the dino."""
    idle = 0
    for row in rows:
        idle += games[row].obstacle_count == 0 or obstacles[row, 0].x - games[row].x - DINO_WIDTH > NEAR_PX
    return idle
