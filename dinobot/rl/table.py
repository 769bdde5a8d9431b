"""A Q-table as a model: its values, how often each was tried, and its file."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from dinobot.rl import tensorfile
from dinobot.rl.task import Task


@dataclass
class QTable:
    """A row of Q-values for each observation, and how often each action was tried there."""

    task: Task
    codes: np.ndarray  # in rising order: the observations that have a row
    values: np.ndarray  # rows x actions
    visits: np.ndarray
    origin: dict[str, Any] = field(default_factory=dict)  # how it was trained
    file: Path | None = None  # where it was loaded from

    @property
    def built_with(self) -> dict[str, Any]:
        return {"observation": self.task.observation}

    def copy(self) -> QTable:
        return replace(self, values=self.values.copy(), visits=self.visits.copy())

    def decide(self, observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the greedy actions for a batch of observations, and the Q-values of all actions."""
        values = self.values[self.codes.searchsorted(observations)]
        return values.argmax(1), values

    def arrays(self) -> tensorfile.Arrays:
        """Return the rows that were visited. The others still have their starting values, and need not be stored."""
        seen = np.flatnonzero(self.visits @ np.ones(self.task.actions, self.visits.dtype))
        return {"codes": self.codes[seen], "values": self.values[seen], "visits": self.visits[seen]}

    def load_rows(self, arrays: tensorfile.Arrays) -> None:
        """Take over the rows that `arrays` gave."""
        rows = self.codes.searchsorted(arrays["codes"])
        self.values[rows], self.visits[rows] = arrays["values"], arrays["visits"]

    def to_bytes(self) -> bytes:
        """Return the content of the model's file."""
        return tensorfile.pack("model", self.arrays(), {"task": self.task.describe(), "origin": self.origin})
