"""The learning-curve picture."""

import math
from pathlib import Path
from typing import Any

from dinobot.runtime.plots import png_figure, tidy


def draw_curve(path: Path, checks: list[dict[str, Any]], measure: str, scale: str) -> None:
    """Write the picture of a run's scores over time, with their intervals and a ring round the best model."""
    with png_figure(path, 7, 4, 110) as figure:
        axes = figure.subplots()
        minutes = [check["seconds"] / 60 for check in checks]
        floor = 1 if scale == "log" else -math.inf
        scores = [max(check["score_low"] if check["score"] is None else check["score"], floor) for check in checks]
        lows = [max(check["score_low"], floor) for check in checks]
        highs = [
            score if check["score_high"] is None else check["score_high"]
            for check, score in zip(checks, scores, strict=True)
        ]
        axes.fill_between(minutes, lows, highs, alpha=0.15, linewidth=0, label="90% interval")
        axes.plot(minutes, scores, marker="." if len(checks) < 100 else "", color="C0")
        if unbounded := [
            (at, low) for at, low, check in zip(minutes, lows, checks, strict=True) if check["score"] is None
        ]:
            axes.plot(*zip(*unbounded, strict=True), "^", color="C2", label="at least this: no failure in the check")
        if kept := [(at, score) for at, score, check in zip(minutes, scores, checks, strict=True) if check["kept"]]:
            axes.plot(
                *kept[-1], "o", color="C1", fillstyle="none", markersize=10, label="the best model", clip_on=False
            )
        axes.set(xlabel="minutes of training", ylabel=measure, yscale=scale, xlim=(0, None))
        tidy(axes)
        axes.legend(frameon=False, loc="lower right")
