"""Three live runs of 9.5 minutes: python -m benchmarks.first_games FILE

The second is recorded in FILE, which shows what recording costs. Run nothing else meanwhile.
"""

import sys

from benchmarks.command import dinobot

for options in ([], ["--record", sys.argv[1]], []):
    print("recorded" if options else "plain", dinobot("play", "--minutes", 9.5, *options), flush=True)
