"""Comparing runs over their seeds: interquartile means, intervals for the median, and learning curves.

The interquartile mean is the one that Agarwal and others recommend in *Deep reinforcement learning at the edge of the
statistical precipice* (2021).
"""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from dinobot.runtime.files import replacing

Curve = tuple[Sequence[float], Sequence[float]]  # one run's times and scores
POINTS = 60


class Summary(NamedTuple):
    score: float  # the interquartile mean
    low: float
    high: float
    confidence: float  # the chance that `low` and `high` enclose the true median, whatever the scores' distribution


def _trim(count: int) -> np.ndarray:
    """Weights for so many sorted scores, which keep their middle half. One that straddles a quartile counts in part."""
    return 2 * np.diff(np.clip(np.arange(count + 1) / count, 0.25, 0.75))


def summarise(scores: Sequence[float] | np.ndarray) -> Summary:
    """Return the interquartile mean, and the narrowest pair of the scores that encloses the median 95% of the time.

    Each score is below the median with a chance of a half, so the number of those below it is binomial. With under six
    scores no pair reaches 95%, and the pair is the lowest and the highest.
    """
    ordered, count = np.sort(scores), len(scores)
    outside, ways = 0, 1  # the scores left out at each end; the outcomes, of 2^count, with no more than those below
    while 40 * (more := ways + math.comb(count, outside + 1)) <= 2**count:
        outside, ways = outside + 1, more
    low, high = float(ordered[outside]), float(ordered[count - 1 - outside])
    return Summary(float(ordered @ _trim(count)), low, high, 1 - 2 * ways / 2**count)


def plot_curves(axes: Axes, groups: Mapping[str, Sequence[Curve]]) -> None:
    """A line and a band for each group, over the stretch that all its runs cover."""
    for label, curves in groups.items():
        times = np.linspace(max(at[0] for at, _ in curves), min(at[-1] for at, _ in curves), POINTS)
        scores = np.array([np.interp(times, *curve) for curve in curves])
        middle, low, high, _ = np.array([summarise(column) for column in scores.T]).T
        (line,) = axes.plot(times, middle, label=label, marker="o" if times[0] == times[-1] else "")
        axes.fill_between(times, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)


def draw_curves(path: Path, groups: Mapping[str, Sequence[Curve]], unit: str, measure: str, scale: str) -> None:
    figure = Figure(figsize=(8, 4.5 + 0.1 * len(groups)), layout="constrained")
    axes = figure.subplots()
    plot_curves(axes, groups)
    axes.set(xlabel=unit, ylabel=measure, yscale=scale)
    is_sure = summarise(np.zeros(min(map(len, groups.values())))).confidence >= 0.95
    band = "a 95% interval of the median" if is_sure else "the seeds' range"
    axes.set_title(f"Interquartile mean over the seeds, and {band}", fontsize="medium")
    figure.legend(frameon=False, loc="outside lower center", ncols=2)
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=110)
