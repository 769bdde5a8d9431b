"""One recorded live game, up to 101,000 points (87 minutes): python -m benchmarks.long_game FILE

Run nothing else meanwhile.
"""

import sys

from benchmarks.command import dinobot
from dinobot.games.dino.sim.keys import NOTHING
from dinobot.games.dino.sim.observation import CELL, LEFT
from dinobot.recording.file import Recording

# The dino, even ducking, ends before 90 px, and 300 px from its nose is about 366.
AHEAD = slice((90 - LEFT) // CELL, (366 - LEFT) // CELL)

print(dinobot("play", "--games", 1, "--max-score", 101_000, "--record", sys.argv[1]), flush=True)
recording, held, idle = Recording(sys.argv[1]), NOTHING, []
for step in recording.steps(pictures=False):
    if step.action not in (NOTHING, held):
        # An obstacle that was ahead in an older frame is beside the dino now.
        idle.append(not step.observation[:, :, AHEAD].any())
    held = step.action
print(f"{sum(idle):,} of {len(idle):,} key-downs came with no obstacle within 300 px.")
print(f"Close calls: {sum(mark.kind == 'close call' for mark in recording.marks)}")
