"""What all our plots share."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dinobot.runtime.files import write_whole


def new_figure(width: float, height: float) -> Any:
    """Return a matplotlib figure of so many inches."""
    from matplotlib.figure import Figure  # slow to load, and most commands draw nothing

    return Figure(figsize=(width, height), layout="constrained")


def to_png(figure: Any, dpi: int = 100) -> bytes:
    """Return a figure as the content of a PNG file."""
    figure.savefig(content := io.BytesIO(), dpi=dpi, format="png")
    return content.getvalue()


@contextmanager
def png_figure(path: Path, width: float, height: float, dpi: int = 100) -> Iterator[Any]:
    """Yield a matplotlib figure of so many inches, and then write it as a PNG."""
    yield (figure := new_figure(width, height))
    write_whole(path, to_png(figure, dpi))


def tidy(axes: Any) -> None:
    """Give a finished chart our look, with ticks such as 0.5, 200 and 3M on linear and logarithmic axes alike."""
    from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter, NullLocator

    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(_short))
        axis.set_minor_formatter(NullFormatter())
        if axis.get_scale() == "log":
            low, high = sorted(axis.get_view_interval())
            if high < 8 * low:  # so short a stretch holds too few round numbers
                axis.set_major_locator(MaxNLocator(6))
                axis.set_minor_locator(NullLocator())
            else:
                axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 1000 * low else (1,), numticks=12))


def _short(number: float, _: object = None) -> str:
    """Return a tick's label, with k for thousands, M for millions and G for billions."""
    size, letter = next((unit for unit in ((1e9, "G"), (1e6, "M"), (1e3, "k")) if abs(number) >= unit[0]), (1, ""))
    return f"{round(number / size, 12) + 0:g}{letter}"
