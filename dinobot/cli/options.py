"""Options that several commands share."""

import math
from pathlib import Path
from typing import Annotated

import typer


def positive(value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise typer.BadParameter(f"{value:g} is not a positive number.")
    return value


GameName = Annotated[str, typer.Argument(metavar="[GAME]", help="The game.")]
ModelPath = Annotated[
    Path | None, typer.Option("--model", help="A model file or a run folder.", show_default="the shipped model")
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
Force = Annotated[bool, typer.Option("--force", help="Overwrite an existing result file.")]
Seed = Annotated[int, typer.Option(min=0, help="The seed of all that is random.")]
Threads = Annotated[int, typer.Option(min=1, max=256, help="Use this many cores at most.")]
RateHz = Annotated[int, typer.Option("--hz", min=20, max=360, help="The simulated screen's frame rate.")]
BrowserPath = Annotated[Path | None, typer.Option("--browser", help="The Chrome or Chromium to start.")]
Headless = Annotated[bool, typer.Option("--headless", help="Show no window.")]
Capture = Annotated[
    bool, typer.Option("--screen/--canvas", help="Capture the screen, or read the game's pixels from the browser.")
]
