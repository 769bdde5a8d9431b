"""Comparing runs over their seeds: interquartile means, bootstrap intervals and learning curves.

The method is that of Agarwal and others, *Deep reinforcement learning at the edge of the statistical precipice* (2021).
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from dinobot.files import replacing

Curve = tuple[Sequence[float], Sequence[float]]  # one run's times and scores
RESAMPLES, POINTS = 2000, 60


def _trim(count: int) -> np.ndarray:
    """Weights for so many sorted scores, which keep their middle half. One that straddles a quartile counts in part."""
    return 2 * np.diff(np.clip(np.arange(count + 1) / count, 0.25, 0.75))


def summarise(scores: Sequence[float] | np.ndarray) -> tuple[float, float, float]:
    """The interquartile mean, and its 95% percentile-bootstrap interval."""
    ordered, weights = np.sort(scores), _trim(len(scores))
    picks = np.sort(np.random.default_rng(0).integers(len(scores), size=(RESAMPLES, len(scores))))
    low, high = np.percentile(ordered[picks] @ weights, [2.5, 97.5])
    return float(ordered @ weights), float(low), float(high)


def plot_curves(axes: Axes, groups: Mapping[str, Sequence[Curve]]) -> None:
    """A line and a band for each group, over the stretch that all its runs cover."""
    for label, curves in groups.items():
        times = np.linspace(max(at[0] for at, _ in curves), min(at[-1] for at, _ in curves), POINTS)
        scores = np.array([np.interp(times, *curve) for curve in curves])
        middle, low, high = np.array([summarise(column) for column in scores.T]).T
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
    axes.set_title("Interquartile mean over the seeds, with its 95% bootstrap interval", fontsize="medium")
    figure.legend(frameon=False, loc="outside lower center", ncols=2)
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=110)
