"""Live timing for the simulator: uneven frames, late keys and pictures that are slightly off."""

from typing import NamedTuple

import numpy as np

from dinobot.games.dino.sim import rules
from dinobot.games.dino.sim.keys import KEY_EVENTS, NOTHING, STEP_MS
from dinobot.runtime.compiled import Record, chance, integer, lean_jit, normal, uniform


class Conditions(NamedTuple):
    """What each new game draws its circumstances from. The defaults are those of `eval`."""

    rates_hz: np.ndarray = np.array([60.0])  # the screen's frame rate is one of these
    min_delay_ms: float = 15.0  # from picture to key
    max_delay_ms: float = 60.0
    frame_bound: bool = True  # on a screen faster than 60 Hz those delays shrink; see `start`
    dino_x: int = -1  # where the dino stands; -1 draws a place that suits the frame rate
    misplaced: float = 0.0  # the share of those games in which it stands anywhere instead
    restarted: float = 0.0  # the share of games that follow a crash, and so run one update a frame
    roughness: float = 1.0  # multiplies the noise on each step's timing
    crowded: float = 0.0  # the share of games in which every gap is near its narrowest
    head_start: bool = False  # skip the empty opening, and start at a random speed
    slowest: float = 0.0  # the share of those that start at the speed which the opening ends with


def eval_conditions(rate_hz: float = 60.0, delay_ms: float | None = None) -> Conditions:
    """Return the conditions of `eval` at one frame rate. A delay, if given, replaces the usual range."""
    conditions = Conditions(rates_hz=np.array([float(rate_hz)]))
    if delay_ms is not None:
        conditions = conditions._replace(min_delay_ms=float(delay_ms), max_delay_ms=float(delay_ms), frame_bound=False)
    return conditions


# Practice is harder than `eval`. Rough timing teaches the bot to jump in the middle of the safe stretch.
PRACTICE = Conditions(
    rates_hz=np.concatenate([np.repeat([30.0, 60.0], [30, 70]), np.geomspace(28, 390, 100)]),
    min_delay_ms=0.0,
    max_delay_ms=80.0,
    misplaced=0.1,
    roughness=4.0,
    crowded=0.6,
    head_start=True,
    slowest=0.25,
)


def unpractised_rate(rate_hz: float) -> str | None:
    """Return a complaint if practice does not cover this frame rate."""
    is_covered = PRACTICE.rates_hz.min() <= rate_hz <= PRACTICE.rates_hz.max()  # screens are a little off 30 and 360
    return None if is_covered else "the bot has practised at 30 to 360 Hz only"


UNSCALED_MS = 15.0  # the part of the longest delay that a faster screen does not shorten
SLOW_FRAME_MS, FAST_FRAME_MS = 16.0, 9.0  # a slow screen has up to 62 Hz, and a fast one over 111 Hz
SLOW_MIN_X, FAST_MAX_X, MAX_X = 12, 8, 29  # bounds on the dino's place, on slow screens, fast ones and all
QUEUE = 8  # keys on their way; the longest delay, with its noise, is shorter than this many steps
CLOCK = np.dtype(
    [
        ("random", "u8"),
        ("frame_ms", "f8"),
        ("jitter_ms", "f8"),
        ("delay_ms", "f8"),
        ("roughness", "f8"),
        ("slow_chance", "f8"),  # that a frame's second update comes late
        ("now_ms", "f8"),  # of the latest picture
        ("frame_at_ms", "f8"),  # of the latest frame
        ("next_dt_ms", "f8"),
        ("arrives_ms", "f8", (QUEUE,)),
        ("queued", "i4", (QUEUE,)),
        ("steps", "i4"),
        ("arrived", "i4"),
        ("held", "i4"),  # as far as the game knows
        ("updates_per_frame", "i4"),
        ("shift_x", "i4"),
        ("shift_y", "i4"),
    ],
    align=True,
)


@lean_jit
def start(game: Record, clock: Record, conditions: Conditions) -> None:
    """Begin a game, and draw its frame rate, its delay and its other circumstances from the conditions."""
    clock.frame_ms = clock.next_dt_ms = 1000 / conditions.rates_hz[integer(clock, 0, len(conditions.rates_hz) - 1)]
    rules.start(game, _dino_x(clock, conditions))
    clock.jitter_ms, clock.slow_chance = uniform(clock, 0.3, 1.8), uniform(clock, 0.0, 0.45)
    # Most of a delay is frames on their way to the screen, so it is shorter on a fast one.
    scale = min(clock.frame_ms / rules.FRAME_MS, 1.0) if conditions.frame_bound else 1.0
    longest_ms = conditions.max_delay_ms * scale + UNSCALED_MS * (1 - scale)
    clock.delay_ms = uniform(clock, conditions.min_delay_ms * scale, longest_ms)
    clock.roughness = conditions.roughness
    clock.shift_x, clock.shift_y = integer(clock, -1, 1), integer(clock, -1, 1)
    # A page's first game runs two updates a frame, and a pause can add one.
    clock.updates_per_frame = 3 if chance(clock, 0.1) else integer(clock, 1, 2)
    if chance(clock, conditions.restarted):
        clock.updates_per_frame = 1
    clock.now_ms, clock.frame_at_ms = 0.0, -uniform(clock, 0.0, clock.frame_ms)
    clock.steps = clock.arrived = 0
    clock.held = NOTHING
    if conditions.crowded and chance(clock, conditions.crowded):
        game.gap_spread = 1.1
    if conditions.head_start:
        game.running_ms = rules.CLEAR_MS
        opening_gain = rules.SPEED_GAIN * clock.updates_per_frame * rules.CLEAR_MS / clock.frame_ms
        # A third start at top speed, where a long game is spent. Many start slowly, where jumps are tightest.
        further = 0.0 if chance(clock, conditions.slowest) else 16 * uniform(clock, 0.0, 1.0) ** 2
        game.speed = min(game.speed + opening_gain + further, rules.TOP_SPEED)


@lean_jit
def _dino_x(clock: Record, conditions: Conditions) -> int:
    """Draw where the dino stands. Chrome's intro moves it to the right only in frames that take long."""
    if conditions.dino_x >= 0:
        return conditions.dino_x
    is_anywhere = chance(clock, conditions.misplaced)
    least = SLOW_MIN_X if clock.frame_ms > SLOW_FRAME_MS and not is_anywhere else 0
    most = FAST_MAX_X if clock.frame_ms < FAST_FRAME_MS and not is_anywhere else MAX_X
    return integer(clock, least, most)


@lean_jit
def step(game: Record, obstacles: np.ndarray, clock: Record, action: int) -> None:
    """Send an action on its way, and run the game up to the next picture."""
    glitch_chance = 0.02 * clock.roughness
    delay_ms = clock.delay_ms + normal(clock, 4.0 * clock.roughness)
    delay_ms += uniform(clock, 0.0, 25.0) if chance(clock, glitch_chance) else 0.0
    clock.arrives_ms[clock.steps % QUEUE] = clock.now_ms + max(delay_ms, 0.0)
    clock.queued[clock.steps % QUEUE] = action
    clock.steps += 1
    # Now and then the screen shows a frame older or newer than usual.
    clock.now_ms = clock.steps * STEP_MS + (uniform(clock, -17.0, 17.0) if chance(clock, glitch_chance) else 0.0)
    while clock.frame_at_ms + clock.next_dt_ms <= clock.now_ms and not game.crashed:
        clock.frame_at_ms += clock.next_dt_ms
        _deliver_keys(game, clock)
        _run_frame(game, obstacles, clock)


@lean_jit
def _deliver_keys(game: Record, clock: Record) -> None:
    """Apply the key events of the actions that have arrived by the latest frame."""
    while clock.arrived < clock.steps and clock.arrives_ms[clock.arrived % QUEUE] <= clock.frame_at_ms:
        wanted = clock.queued[clock.arrived % QUEUE]
        for index in range(2):
            rules.press(game, KEY_EVENTS[clock.held, wanted, index])
        clock.held = wanted
        clock.arrived += 1


@lean_jit
def _run_frame(game: Record, obstacles: np.ndarray, clock: Record) -> None:
    """Run one frame of the screen, and draw the length of the next."""
    dt_ms, extras = clock.next_dt_ms, clock.updates_per_frame - 1
    extra_ms = 0.0
    if extras:  # each further update gets the time since the one before: how long that one took
        extra_ms = min(uniform(clock, 0.0, 0.3) + 1.5 * chance(clock, clock.slow_chance) / extras, dt_ms / extras)
    rules.update(game, obstacles, dt_ms - extra_ms * extras)
    for _ in range(extras):
        if not game.crashed:
            rules.update(game, obstacles, extra_ms)
    frames = 2 if chance(clock, 1 / 500) else 1
    clock.next_dt_ms = max(frames * clock.frame_ms + normal(clock, clock.jitter_ms), 1.0)
