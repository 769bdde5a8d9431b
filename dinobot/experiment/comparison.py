"""Comparing runs over their seeds: interquartile means, intervals for the median, and learning curves.

The interquartile mean is the one that Agarwal and others recommend in *Deep reinforcement learning at the edge of the
statistical precipice* (2021).
"""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dinobot.experiment.checks import score_of
from dinobot.runtime.files import write_whole
from dinobot.runtime.plots import png_figure, tidy
from dinobot.runtime.results import Result

Curve = tuple[Sequence[float], Sequence[float]]  # one run's times and scores
POINTS, MAX_CURVES = 60, 10
RESULTS, CURVES = "sweep.json", "curves.png"


class Summary(NamedTuple):
    """What the seeds of one combination of settings come to."""

    score: float  # the interquartile mean
    low: float
    high: float
    confidence: float  # the chance that `low` and `high` enclose the true median, whatever the scores' distribution


def _trim(count: int) -> np.ndarray:
    """Return the weights that average the middle half of so many sorted scores. One on a quartile counts in part."""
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


def plot_curves(axes: Any, groups: Mapping[str, Sequence[Curve]]) -> None:
    """Draw a line and a band for each group of runs, over the stretch that all its runs cover."""

    for label, curves in groups.items():
        times = np.linspace(max(at[0] for at, _ in curves), min(at[-1] for at, _ in curves), POINTS)
        scores = np.array([np.interp(times, *curve) for curve in curves])
        middle, low, high, _ = np.array([summarise(column) for column in scores.T]).T
        (line,) = axes.plot(times, middle, label=label, marker="o" if times[0] == times[-1] else "")
        axes.fill_between(times, low, high, color=line.get_color(), alpha=0.2, linewidth=0)


def draw_curves(path: Path, groups: Mapping[str, Sequence[Curve]], unit: str, measure: str, scale: str) -> None:
    """Write a sweep's picture of learning curves."""
    with png_figure(path, 8, 4.5 + 0.1 * len(groups), 110) as figure:
        axes = figure.subplots()
        plot_curves(axes, groups)
        axes.set(xlabel=unit, ylabel=measure, yscale=scale)
        tidy(axes)
        is_sure = summarise(np.zeros(min(map(len, groups.values())))).confidence >= 0.95
        band = "a 95% interval of the median" if is_sure else "the seeds' range"
        axes.set_title(f"Interquartile mean over the seeds, and {band}", fontsize="medium")
        figure.legend(frameon=False, loc="outside lower center", ncols=2)


class SweepResult(Result):
    """Every run of a sweep, and its combinations of settings, the best first."""

    runs: list[dict[str, Any]]
    measure: str
    combinations: list[dict[str, Any]]
    curves: str

    def png(self) -> bytes | None:
        return Path(self.curves).read_bytes() if Path(self.curves).is_file() else None

    def lines(self) -> Iterator[str]:
        width = max(len("Settings"), *(len(row["label"]) for row in self.combinations))
        yield f"The interquartile mean of the {self.measure}:"
        yield f"{'Settings':{width}}  Seeds       Score"
        for row in self.combinations:
            spread = "by seed: " + " / ".join(f"{score:,.1f}" for score in row["scores"])
            if row["confidence"] >= 0.95:
                spread = f"95% interval of the median: {row['low']:,.1f} to {row['high']:,.1f}"
            yield f"{row['label']:{width}}  {row['seeds']:5}  {row['score']:10,.1f}  {spread}"
        yield f"The learning curves are in {self.curves}."


def compare(trials: Sequence[Any], unit: str, out: Path) -> SweepResult:
    """Rank the combinations of a sweep's finished runs, and write the ranking and the curves into `out`."""
    runs, scores, curves = [trial.result() for trial in trials], dict[str, list](), dict[str, list]()
    for trial, run in zip(trials, runs, strict=True):
        points = [(check[unit], score_of(check).estimate) for check in trial.checks()]
        scores.setdefault(trial.label, []).append(run["score"])
        curves.setdefault(trial.label, []).append(tuple(zip(*points, strict=True)))
    table = [
        {"label": label, "seeds": len(some), **summarise(some)._asdict(), "scores": some}
        for label, some in scores.items()
    ]
    table.sort(key=lambda row: -row["score"])
    result = SweepResult(runs, trials[0].measure if trials else "", table, str(out / CURVES))
    if trials:
        best = {row["label"]: curves[row["label"]] for row in table[:MAX_CURVES]}
        draw_curves(out / CURVES, best, unit, result.measure, trials[0].scale)
        write_whole(out / RESULTS, json.dumps(result, indent=1).encode())
    return result
