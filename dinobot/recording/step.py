"""One step of play, as a recording holds it."""

from typing import NamedTuple

import numpy as np

STEPS_PER_SECOND = 20
WIDTH, HEIGHT = 600, 150  # of a picture


class Step(NamedTuple):
    """One look at the game, and what was done about it."""

    game: int  # counted from 0
    time_s: float  # since that game began
    score: int
    crashed: bool
    acted: bool  # false at a game's last step
    action: int
    values: np.ndarray
    reaction_ms: float  # from the picture to the key
    late_ms: float  # how long after its time the picture was taken
    from_screen: bool
    observation: np.ndarray
    picture: np.ndarray | None
