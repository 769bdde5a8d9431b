"""Whether the simulator predicts Chromium for weak models: python -m benchmarks.agreement [SEED ...]

For each seed it trains ever longer, until `eval` gives 200 to 1,500 points per crash. That model then plays 20 games in
Chromium, which takes up to half an hour.
"""

import re
import sys
import tempfile

from benchmarks.command import dinobot

GAMES, WEAK = 20, range(200, 1501)

for seed in sys.argv[1:] or (41, 42, 43):
    for steps in range(140_000, 500_000, 20_000):
        with tempfile.TemporaryDirectory() as folder:
            dinobot("train", "--steps", steps, "--seed", seed, "--threads", 1, "--out", folder)
            usual = dinobot("eval", "--model", folder, "--points", 100_000)["points_per_crash"]
            if round(usual or 0) not in WEAK:
                continue
            details = {each["check"]: each["detail"] for each in dinobot("doctor", "--model", folder)["checks"]}
            delay_ms = re.findall(r"(\d+) ms", details["delay"])[1]  # all games but the first follow a crash
            at_delay = dinobot("eval", "--model", folder, "--points", 100_000, "--delay", delay_ms)["points_per_crash"]
            games = dinobot("play", "--model", folder, "--games", GAMES)["games"]
        live = sum(game["score"] for game in games) / sum(game["crashed"] for game in games)
        print(f"Seed {seed}, {steps:,} steps. eval: {usual:,.0f}. With --delay {delay_ms}: {at_delay:,.0f}.")
        print(f"  doctor: {details['delay']}; {details['expect']}")
        print(f"  Chromium: {live:,.0f}, from {[game['score'] for game in games]}", flush=True)
        break
