"""`eval` for Dino: points per crash on the simulator."""

import math
import time
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import astuple
from functools import partial
from typing import Any

from dinobot.experiment.rates import Rate, per_event
from dinobot.experiment.workers import ray_workers, run_parts
from dinobot.games.dino.policies import Policy, as_policy
from dinobot.games.dino.sim.crashes import MAX_CRASHES, Crash, CrashAnalyser
from dinobot.games.dino.sim.preprocessing import INK, Preprocessor
from dinobot.games.dino.sim.scoring import GAME_POINTS, Totals, evaluate
from dinobot.games.dino.sim.timing import Conditions, eval_conditions
from dinobot.games.functions import is_model
from dinobot.games.game import announce
from dinobot.runtime.console import Status, counted
from dinobot.runtime.results import Result, optional

DOCTORS_POINTS, SLOW_DOCTORS_POINTS = 300_000, 10_000  # observations that need full pictures are slow


class CrashReport(Result):
    """How often a player crashed. `points_per_crash` is None without a crash; the `_low` one is its 95% bound."""

    points: int
    crashes: int
    games: int
    points_per_crash: float | None
    points_per_crash_low: float
    key_downs_per_second: float
    idle_key_downs_per_second: float
    seconds: float
    _conditions: str
    explained: list[dict[str, Any]] | None = optional()

    @property
    def rate(self) -> Rate:
        """The points per crash, between their one-sided 95% bounds."""
        return per_event(self.points, self.crashes)

    def lines(self) -> Iterator[str]:
        for crash in self.explained or ():
            until = crash["avoidable_until_ms"]
            what = "At {score:,}: {obstacle}, hit while {dino} (speed {speed:g}, keys {delay_ms} ms late).".format(
                **crash
            )
            yield what + (
                " No keys would have avoided it." if until is None else f" Avoidable until {until} ms before."
            )
        rate, crashes = self.rate, counted(self.crashes, "crash", "crashes")
        yield f"{counted(self.games, 'game')} {self._conditions}: {self.points:,} points, {crashes}."
        yield f"Points per crash: {rate} ({f'at least {rate.low:,.0f} ' if self.crashes else ''}with 95% confidence)."


def count_crashes(
    player: Any,
    policy: tuple[Policy, Preprocessor],
    points: int,
    hz: int,
    delay_ms: int | None,
    seed: int,
    explain: bool,
    ray: str | None,
    threads: int,
) -> CrashReport:
    """Play until the games total `points`, here or in parts on Ray."""
    threads = threads if is_model(player) and not (ray or player.task.parts) else 1  # users' code may not bear threads
    play = partial(_play, *policy, eval_conditions(hz, delay_ms), explain, threads)
    with ray_workers(ray) if ray else nullcontext() as workers:
        announce(player)
        began_at = time.monotonic()
        if workers:
            count = min(workers.at_once, math.ceil(points / GAME_POINTS))
            parts = run_parts([partial(play, math.ceil(points / count), [seed, 1 + n]) for n in range(count)], workers)
        else:
            parts = [play(points, [seed])]
        seconds = round(time.monotonic() - began_at, 2)
    totals = Totals(*map(sum, zip(*(astuple(part) for part, _ in parts), strict=True)))
    rate, crashes = per_event(totals.points, totals.crashes), [crash._asdict() for _, some in parts for crash in some]
    keys = round(totals.key_downs / totals.seconds, 2), round(totals.idle_key_downs / totals.seconds, 3)
    counts = totals.points, totals.crashes, totals.games
    conditions = f"at {hz} Hz" + ("" if delay_ms is None else f", with keys {delay_ms} ms late")
    explained = crashes[:MAX_CRASHES] if explain else None
    return CrashReport(*counts, rate.value, rate.low, *keys, seconds, conditions, explained)


def expected_rate(model: Any, conditions: Conditions) -> Rate:
    """Return the points per crash in a short evaluation under the conditions that `doctor` has measured."""
    points = DOCTORS_POINTS if model.task.observation == INK.name else SLOW_DOCTORS_POINTS
    totals, _ = _play(*as_policy(model), conditions, False, 1, points, [0])
    return per_event(totals.points, totals.crashes)


def _play(
    policy: Policy,
    preprocessor: Preprocessor,
    conditions: Conditions,
    explain: bool,
    threads: int,
    points: int,
    seeds: list[int],
) -> tuple[Totals, list[Crash]]:
    totals, analyser = Totals(), CrashAnalyser()
    watcher = analyser if explain else None
    steps = evaluate(lambda seen: policy(seen)[0], totals, points, seeds, conditions, preprocessor, watcher, threads)
    with Status() as status:
        for _ in steps:
            status.show(
                lambda: f"{totals.points:,} points ({min(totals.points / points, 1):.0%}), crashes: {totals.crashes:,}"
            )
    return totals, analyser.crashes
