"""A first live game, up to 10,000 points, with one core kept busy: python -m benchmarks.busy_core [COMMAND]

COMMAND keeps the core busy, and must outlast the game's nine minutes. By default it is a training run on one thread.
"""

import subprocess
import sys
import tempfile

from benchmarks.command import dinobot

with tempfile.TemporaryDirectory() as folder:
    training = [sys.executable, "-m", "dinobot", "train", "--minutes", "9.5", "--threads", "1", "--out", folder]
    with subprocess.Popen(sys.argv[1:] or training) as load:
        print(dinobot("play", "--games", 1, "--max-score", 10_000), flush=True)
        if load.poll() is not None:
            sys.exit("The load ended before the game did, so this result does not count.")
