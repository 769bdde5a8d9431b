"""What all our plots share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dinobot.runtime.files import replacing


@contextmanager
def png_figure(path: Path, width: float, height: float, dpi: int = 100) -> Iterator[Any]:
    """Yield a matplotlib figure of so many inches, and then write it as a PNG."""
    from matplotlib.figure import Figure  # slow to load, and most commands draw nothing

    yield (figure := Figure(figsize=(width, height), layout="constrained"))
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=dpi, format="png")


def tidy(axes: Any, *abbreviated: Any) -> None:
    """Give a chart our look. The numbers on each `abbreviated` axis are written as 10k or 2M."""
    from matplotlib.ticker import EngFormatter

    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    for axis in abbreviated:
        axis.set_major_formatter(EngFormatter(sep=""))
