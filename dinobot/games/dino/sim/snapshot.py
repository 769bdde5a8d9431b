"""Copies of simulated games, to go back to."""

from typing import NamedTuple

import numpy as np

from dinobot.games.dino.sim import timing
from dinobot.games.dino.sim.simulator import Simulator, advance


class Snapshot(NamedTuple):
    """The whole state of some games, from which they can be played on."""

    games: np.ndarray
    obstacles: np.ndarray
    clocks: np.ndarray

    @classmethod
    def of(cls, simulator: Simulator) -> Snapshot:
        return cls(simulator.games.copy(), simulator.obstacles.copy(), simulator.clocks.copy())

    def step(self, actions: np.ndarray) -> None:
        """Advance these games in place."""
        advance((*self,), timing.Conditions(), actions, np.zeros(len(actions), bool), np.empty_like(actions))

    def take(self, rows: np.ndarray) -> Snapshot:
        """Return a copy of these games."""
        return Snapshot(*(array[rows] for array in self))

    def put(self, rows: np.ndarray, target: Snapshot | Simulator) -> None:
        """Copy these games into those rows of the target. A simulator's observations follow at its next step."""
        target.games[rows], target.obstacles[rows], target.clocks[rows] = self
