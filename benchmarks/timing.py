"""What `doctor` measures at each refresh rate, on several fresh pages: python -m benchmarks.timing [HZ ...]

One more page gives the jitter of the frame time. The ranges of the practice games must enclose all of these.
"""

import statistics
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

from dinobot.experiment.rates import Rate, per_event
from dinobot.games.dino.chrome.doctor import examine
from dinobot.games.dino.sim.timing import Conditions
from tests.games.dino.chrome.desktop import Setting, game_in

PAGES, RATES_HZ = 3, (30, 50, 60, 75, 120, 144, 165, 240, 360)
FRAME_TIMES = """new Promise(done => {
  const times = [];
  const note = () => (times.push(performance.now()), times.at(-1) - times[0] < 2000)
    ? requestAnimationFrame(note) : done(times);
  requestAnimationFrame(note);
})"""


def measured(rate_hz: int) -> Conditions:
    """Return the conditions that `doctor` would hand to the simulator."""
    found = []

    def keep(conditions: Conditions) -> Rate:
        found.append(conditions)
        return per_event(1, 1)

    with game_in(Setting(rate_hz=rate_hz)) as game, tempfile.TemporaryDirectory() as folder:
        findings = list(examine(game, keep, Path(folder, "seen.png")))
    return found[0] if found else sys.exit(findings[-1].detail)


def jitter_ms(rate_hz: int) -> float:
    """Return the standard deviation of the time between frames, over two seconds of a running game."""
    with game_in(Setting(rate_hz=rate_hz)) as game:
        game.reset()
        times_ms = game.page._evaluate(FRAME_TIMES, awaitPromise=True, returnByValue=True)
    return statistics.stdev(later - earlier for earlier, later in pairwise(times_ms))


for rate_hz in map(int, sys.argv[1:] or RATES_HZ):
    pages = [measured(rate_hz) for _ in range(PAGES)]
    counted, places = [round(each.rates_hz[0]) for each in pages], [each.dino_x for each in pages]
    delays = f"{min(each.min_delay_ms for each in pages):.0f} to {max(each.max_delay_ms for each in pages):.0f} ms"
    jitter = f"{jitter_ms(rate_hz):.1f} ms"
    print(f"{rate_hz} Hz: counted {counted}; delays {delays}; the dino at {places}; jitter {jitter}", flush=True)
