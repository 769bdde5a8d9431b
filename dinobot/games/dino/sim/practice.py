"""Practice games, some of which go back to a moment before an earlier crash.

A good bot seldom crashes, so nearly all of its experience is of what it has mastered. A *retry* is a short game that
begins where another one stood a second or two before it crashed. The obstacles, frame rate and delay are the same, but
the noise on the timing is new. So practice drifts towards the situations and the conditions in which the bot fails.
"""

from collections import deque

import numpy as np

from dinobot.games.dino.sim.env import SimulatedDinos
from dinobot.games.dino.sim.preprocessing import INK, Preprocessor
from dinobot.games.dino.sim.snapshot import Snapshot
from dinobot.games.dino.sim.timing import QUEUE, Conditions
from dinobot.rl.vector import Info

PRACTICE_STEPS, RETRY_STEPS = 300, 70  # after which a game is cut off
SNAPSHOT_EVERY = 24  # steps; a retry begins between one and two of these gaps before the crash
MIN_MOMENTS, MAX_MOMENTS = 100, 256  # retries draw from the moments before the latest crashes


class PracticeGames(SimulatedDinos):
    """Many short games, of which the share `retry` are retries. Call `review` after each step."""

    def __init__(
        self, count: int, conditions: Conditions, max_steps: int, retry: float, preprocessor: Preprocessor = INK
    ) -> None:
        super().__init__(count, conditions, max_steps, preprocessor)
        # They are spread evenly over the rows, since each row explores at its own rate.
        self._retriers = np.diff(np.floor(np.arange(count + 1) * retry)) > 0

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[np.ndarray, Info]:
        first = super().reset(seed=seed)
        self._snapshots = deque([Snapshot.of(self.simulator)] * 2, maxlen=2)
        self._moments = self._snapshots[0].take(np.zeros(MAX_MOMENTS, np.int64))  # a ring, filled as games crash
        self._crashes = self._rounds = 0
        self._is_retry = np.zeros(self.num_envs, bool)
        self._own_steps = np.zeros(self.num_envs, np.int64)  # since the game began, or since its last random action
        return first

    def review(self, explored: np.ndarray) -> None:
        """Keep the moment before each crash that was the policy's own doing. `explored` marks the random actions."""
        self._rounds += 1
        self._own_steps += 1
        self._own_steps[explored] = 0
        if self._rounds % SNAPSHOT_EVERY == 0:
            self._snapshots.append(Snapshot.of(self.simulator))
        age = SNAPSHOT_EVERY + self._rounds % SNAPSHOT_EVERY  # of the older snapshot
        # A retry's crash is not kept again, or hopeless moments would crowd out all others.
        if len(rows := np.flatnonzero(self.simulator.crashed & ~self._is_retry & (self._own_steps > age))):
            self._snapshots[0].take(rows).put((self._crashes + np.arange(len(rows))) % MAX_MOMENTS, self._moments)
            self._crashes += len(rows)

    def _advance(self, actions: np.ndarray) -> None:
        """Step the games. Of those that are over, the retriers go back to a kept moment, and the others start anew."""
        simulator, over = self.simulator, self._over
        retried = over & self._retriers & (self._crashes >= MIN_MOMENTS)
        self._last_steps[over], self._is_retry[over], self._own_steps[over] = self._max_steps, retried[over], 0
        if len(rows := np.flatnonzero(retried)):
            picks = self.np_random.integers(min(self._crashes, MAX_MOMENTS), size=len(rows))
            self._moments.take(picks).put(rows, simulator)
            simulator.clocks["random"][rows] = self.np_random.integers(2**64, size=len(rows), dtype=np.uint64)
            steps = simulator.clocks["steps"][rows]
            self._last_steps[rows] = steps + RETRY_STEPS
            actions = actions.copy()
            actions[rows] = simulator.clocks["queued"][rows, (steps - 1) % QUEUE]  # the key stays as it was
        simulator.step(actions, restart=over & ~retried, first=over)
