"""The record of a check, which is one line of a run's metrics.jsonl."""

from typing import Any

from dinobot.experiment.migrations import UNNAMED_MEASURES
from dinobot.experiment.rates import Rate

Check = dict[str, Any]


def to_keys(name: str, score: Rate) -> Check:
    """Return a score as three keys of a check: its value and its two bounds."""
    return {name: score.value, f"{name}_low": score.low, f"{name}_high": score.high}


def score_of(check: Check, name: str = "score") -> Rate:
    """Return the score that `to_keys` wrote into a check."""
    return Rate(check[name], check[f"{name}_low"], check[f"{name}_high"])


def best_score(checks: list[Check]) -> Rate:
    """Return the score of the model that was the best after these checks."""
    if "best" in checks[-1]:
        return score_of(checks[-1], "best")
    return score_of(next(check for check in reversed(checks) if check["kept"]))


def under_measure(checks: list[Check], measure: str) -> list[Check]:
    """Return the checks that used this measure. The scores of any others cannot be compared with theirs."""
    unnamed = measure if measure in UNNAMED_MEASURES else None
    return [check for check in checks if check.get("measure", unnamed) == measure]


def is_final(checks: list[Check], measure: str) -> bool:
    """Whether the last check is the one that ends a sitting, under this measure."""
    return bool(under_measure(checks[-1:], measure)) and ("budget" in checks[-1] or "measure" not in checks[-1])
