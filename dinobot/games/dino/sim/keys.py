"""Actions, and the key events that they cause. The simulator and the real keyboard share this table."""

import numpy as np

STEP_MS = 50.0  # the bot chooses which key to hold this often

NOTHING, JUMP, DUCK = 0, 1, 2
ACTION_NAMES = ("nothing", "jump", "duck")

UP_PRESSED, UP_REPEATED, UP_RELEASED, DOWN_PRESSED, DOWN_RELEASED = 1, 2, 3, 4, 5

# KEY_EVENTS[held, wanted] lists the events in order, padded with 0. A held Up repeats, as a keyboard's does:
# otherwise a press that was lost in mid-air leaves the bot holding a dead key.
KEY_EVENTS = np.array(
    [
        [(0, 0), (UP_PRESSED, 0), (DOWN_PRESSED, 0)],
        [(UP_RELEASED, 0), (UP_REPEATED, 0), (UP_RELEASED, DOWN_PRESSED)],
        [(DOWN_RELEASED, 0), (DOWN_RELEASED, UP_PRESSED), (0, 0)],
    ]
)
