"""The least and the most of the numbers that both the commands and the Python functions take."""

from typing import Any

MAX_MINUTES = 10**6
LIMITS: dict[str, dict[str, Any]] = {
    "games": {"min": 1, "max": 10**6},
    "hz": {"min": 20, "max": 360},
    "max_score": {"min": 1},
    "opening": {"min": 0, "max": 30},
    "points": {"min": 1, "max": 10**10},
    "search": {"min": 0, "max": 20_000},
    "seed": {"min": 0, "max": 2**64 - 1},
    "steps": {"min": 1, "max": 10**15},
    "threads": {"min": 1, "max": 256},
}
