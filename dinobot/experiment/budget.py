"""How long a run may train."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Budget:
    """A run's total time and steps, however many sittings it takes. The first limit that is reached ends it."""

    minutes: float | None = None
    steps: int | None = None

    def spent(self, seconds: float, steps: int) -> float:
        """Return the share of the budget that is spent. From 1 upwards the run is over."""
        return max(seconds / 60 / (self.minutes or math.inf), steps / (self.steps or math.inf))
