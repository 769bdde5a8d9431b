"""A ranking of models: its table, its plot and its CSV."""

import csv
import io
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from dinobot.experiment.rates import Rate
from dinobot.runtime.console import figure, printable
from dinobot.runtime.plots import new_figure, tidy, to_png
from dinobot.runtime.results import Result

MAX_PLOTTED, MAX_LABEL = 100, 40


class Entry(NamedTuple):
    """One model's evaluation, or why there is none."""

    model: str
    score: Rate | None = None
    report: dict[str, Any] | None = None
    note: str = ""
    error: str = ""


class Standings(Result):
    """The `models`, best first: each one's own report, with its `model` and `rank`. One that failed has an `error`."""

    models: list[dict[str, Any]]
    measure: str
    confidence: float  # of each interval
    _entries: list[Entry]
    _scale: str

    @property
    def exit_status(self) -> int:  # type: ignore[override]
        return int(any(entry.error for entry in self._entries))

    def lines(self) -> Iterator[str]:
        width = max(len("Model"), *(len(printable(entry.model)) for entry in self._entries))
        scores = max(len(self.measure), 14)
        yield f"Rank  {'Model':{width}}  {self.measure.capitalize():>{scores}}  {self.confidence:.0%} interval"
        for row, entry in zip(self.models, self._entries, strict=True):
            text = printable(entry.error)
            if score := entry.score:
                interval = f"{figure(score.low)} " + ("or more" if score.high is None else f"to {figure(score.high)}")
                text = f"{score!s:>{scores}}  {interval}  {printable(entry.note)}".rstrip()
            yield f"{row['rank'] or '-':>4}  {printable(entry.model):{width}}  {text}"

    def png(self) -> bytes:
        """Return the plot: each model's score and interval, the best at the top."""
        entries = self._entries[:MAX_PLOTTED]
        axes = (plot := new_figure(8, 1.3 + 0.28 * len(entries))).subplots()
        for row, (_, score, *_) in enumerate(entries):
            if not score:
                axes.annotate("failed", (0.01, row), xycoords=axes.get_yaxis_transform(), color="C3", va="center")
            elif score.value is None or score.high is None:
                axes.plot(score.low, row, ">", color="C2")
            else:
                axes.plot([score.low, score.high], [row, row], color="C0", alpha=0.4, linewidth=3)
                axes.plot(score.value, row, "o", color="C0")
        unbounded = ". An arrow means at least that" * any(each.score and each.score.high is None for each in entries)
        scale = self._scale if any(entry.score and entry.score.low > 0 for entry in entries) else "linear"
        axes.set(xlabel=f"{self.measure}, with a {self.confidence:.0%} interval{unbounded}", xscale=scale)
        tidy(axes)
        names = [printable(entry.model).removesuffix(".safetensors") for entry in entries]
        labels = [name if len(name) <= MAX_LABEL else f"…{name[1 - MAX_LABEL :]}" for name in names]
        axes.set_yticks(range(len(entries)), labels, parse_math=False)
        axes.set_ylim(len(entries) - 0.5, -0.5)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # the font may lack a name's letters
            return to_png(plot, 110)

    def to_csv(self) -> bytes:
        """Return the table as a CSV file. Its byte-order mark tells a spreadsheet that it is UTF-8."""
        reports = [entry.report or {} for entry in self._entries]
        keys = [key for report in reports for key, value in report.items() if not isinstance(value, list | dict)]
        columns = dict.fromkeys(["rank", "model", "value", "low", "high", *keys, "note", "error"])
        writer = csv.DictWriter(text := io.StringIO(), columns, extrasaction="ignore")
        writer.writeheader()
        for row, entry in zip(self.models, self._entries, strict=True):
            texts = {key: _as_text(getattr(entry, key)) for key in ("model", "note", "error")}
            writer.writerow(row | (entry.score._asdict() if entry.score else {}) | texts)
        return text.getvalue().encode("utf-8-sig")


def _as_text(text: str) -> str:
    """Return a cell that no spreadsheet takes for a formula, a number or a date. A leading apostrophe means text."""
    text = printable(text)
    return text if not text or text[0].isalpha() or text[0] == "/" else f"'{text}"


def standings(entries: Sequence[Entry], measure: str, confidence: float, scale: str) -> Standings:
    """Rank the entries. Equal scores share a rank, and those that failed come last."""
    scores = [entry.score.estimate for entry in entries if entry.score]
    ordered, rows = sorted(entries, key=lambda entry: (0, -entry.score.estimate) if entry.score else (1, 0)), []
    for model, score, report, note, error in ordered:
        rank = 1 + sum(other > score.estimate for other in scores) if score else None
        remarks = {key: text for key, text in (("note", note), ("error", error)) if text}
        rows.append({"model": model, "rank": rank, **(report or {}), **remarks})
    return Standings(rows, measure, confidence, ordered, scale)
