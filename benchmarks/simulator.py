"""Observations a second on one core: python -m benchmarks.simulator"""

import time

import numpy as np

from dinobot.games.dino.sim.env import SimulatedDinos
from dinobot.games.dino.sim.timing import Conditions

for games in (1, 16, 256, 1024, 2048, 8192):
    env = SimulatedDinos(games, Conditions(head_start=True), max_steps=400)
    env.reset(seed=0)
    actions = np.random.default_rng(0).integers(3, size=(min(4_000_000 // games, 100_000), games))
    began_at = time.perf_counter()
    for each in actions:
        env.step(each)
    print(f"{games:5} games at once: {actions.size / (time.perf_counter() - began_at):12,.0f} observations a second")
