"""All that the learner knows of a game."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Task:
    game: str
    observation: str  # its name, which model files carry
    shape: tuple[int, ...]  # frames, oldest first, then the shape of a frame; all bytes
    actions: int
    value_range: tuple[float, float]  # the least and the most that a discounted return can be
    network: str
