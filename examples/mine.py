"""A network, a reward, an observation and a policy of one's own: dinobot train --code examples/mine.py --set ..."""

import math

import cv2
import numpy as np
from torch import nn


def tiny(shape, actions):
    """A network with one hidden layer."""
    return nn.Sequential(nn.Flatten(), nn.Linear(math.prod(shape), 64), nn.ReLU(), nn.Linear(64, actions))


def alive(step):
    """A reward for staying alive."""
    return np.where(step.terminated, -1.0, 0.1)


def coarse(picture):
    """An observation of 12 x 50 cells."""
    return cv2.resize(picture[30:126, :400], (50, 12), interpolation=cv2.INTER_AREA)


def jumpy(state):
    """A hand-written policy for the observation `state`: jump when a low obstacle is near."""
    speed, distance, bottom = state[0], state[5], state[8]
    return 1 if distance < 0.1 + 0.3 * speed and bottom < 0.3 else 0
