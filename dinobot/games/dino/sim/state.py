"""A simulated game as a few numbers, for learners that do not look at pixels."""

import numpy as np

from dinobot.games.dino.sim.rules import GROUND_Y, HEIGHT, KIND_HEIGHT, TOP_SPEED, WIDTH
from dinobot.runtime.compiled import jit

DINO_SIZE, OBSTACLE_SIZE, OBSTACLES = 5, 4, 3
STATE_SIZE = DINO_SIZE + OBSTACLES * OBSTACLE_SIZE


@jit
def states(games: np.ndarray, obstacles: np.ndarray) -> np.ndarray:
    """Return each game as 17 numbers from -1 to 1.

    They are the speed, height, upward speed, ducking and dropping, and then the distance, width, top and bottom of the
    next three obstacles. An obstacle that is not there is at distance 1.
    """
    found = np.zeros((len(games), STATE_SIZE), np.float32)
    for index in range(len(games)):
        game, state = games[index], found[index]
        state[0], state[1], state[2] = game.speed / TOP_SPEED, (GROUND_Y - game.y) / HEIGHT, -game.velocity / 20
        state[3], state[4] = game.ducking, game.dropping
        state[DINO_SIZE::OBSTACLE_SIZE] = 1
        at = DINO_SIZE
        for obstacle in obstacles[index, : game.obstacle_count]:
            if obstacle.x + obstacle.width > game.x and at < STATE_SIZE:
                state[at], state[at + 1] = (obstacle.x - game.x) / WIDTH, obstacle.width / 100
                state[at + 2] = 1 - obstacle.y / HEIGHT
                state[at + 3] = 1 - (obstacle.y + KIND_HEIGHT[obstacle.kind]) / HEIGHT
                at += OBSTACLE_SIZE
    return np.clip(found, -1, 1)
