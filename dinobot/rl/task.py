"""All that the learner knows of a game."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Task:
    """One way to learn a game: an observation, and the network that suits it. A model file names its task."""

    game: str
    observation: str
    shape: tuple[int, ...]  # frames, oldest first, then the shape of a frame; all bytes
    actions: int
    value_range: tuple[float, float]  # the least and the most that a discounted return can be
    network: str
    # Makes the network's body from `shape`, a width and `actions`. See `QNetwork`.
    make_body: Callable[[tuple[int, ...], int, int], Any] = field(compare=False, repr=False)

    def describe(self) -> dict[str, Any]:
        """Return the task as a model file's header holds it."""
        return {name: value for name, value in vars(self).items() if name != "make_body"}
