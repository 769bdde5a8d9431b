"""Options that several commands share."""

from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from dinobot.runtime.errors import DinobotError
from dinobot.runtime.limits import LIMITS, MAX_MINUTES

# The headings in --help of the options that only some games take, and those games.
DINO, BOARDS, GRIDWORLD = "Dino", "Connect 4 and Othello", "Treacherous turn"
DINO_AND_BOARDS, DINO_AND_TURN = "Dino, Connect 4 and Othello", "Dino and treacherous turn"
FAMILIES = {DINO: ("dino",), BOARDS: ("connect4", "othello"), GRIDWORLD: ("treacherous-turn",)}
GAMES = [game for games in FAMILIES.values() for game in games]
FAMILIES[DINO_AND_BOARDS] = FAMILIES[DINO] + FAMILIES[BOARDS]
FAMILIES[DINO_AND_TURN] = FAMILIES[DINO] + FAMILIES[GRIDWORLD]


def _given(context: typer.Context) -> Iterator[tuple[Any, str]]:
    """Yield each option on the command line, and how it is spelt."""
    for option in context.command.params:
        source = context.get_parameter_source(option.name or "")
        if source and source.name == "COMMANDLINE":
            yield option, "/".join(option.opts + option.secondary_opts)


def refuse_foreign(context: typer.Context, game: str) -> None:
    """An option of another game is a mistake, and must not be passed over."""
    for option, spelling in _given(context):
        if game not in (games := FAMILIES.get(getattr(option, "rich_help_panel", None) or "", (game,))):
            raise DinobotError(f"{spelling} is for {' and '.join(games)}, not {game}. Leave it out.")


def refuse_given(context: typer.Context, names: Collection[str], when: str) -> None:
    """Refuse these options, which would have no effect."""
    for option, spelling in _given(context):
        if option.name in names:
            raise DinobotError(f"{spelling} has no effect {when}. Leave it out.")


dino, boards, turn = (partial(typer.Option, rich_help_panel=family) for family in (DINO, BOARDS, GRIDWORLD))


def positive(value: float | None) -> float | None:
    if value is not None and not 0 < value <= MAX_MINUTES:
        raise typer.BadParameter(f"{value:g} is not a positive number up to {MAX_MINUTES:,}.")
    return value


GameName = Annotated[str, typer.Argument(metavar="GAME", help=f"{', '.join(GAMES)}.", autocompletion=lambda: GAMES)]
ModelPath = Annotated[
    Path | None,
    typer.Option("--model", help="A model file, a run folder or a recording.", show_default="the shipped model"),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
Force = Annotated[bool, typer.Option("--force", help="Overwrite an existing result file.")]
Seed = Annotated[int, typer.Option(**LIMITS["seed"], help="The seed of all that is random.")]
Threads = Annotated[int, typer.Option(**LIMITS["threads"], help="Use this many cores at most.")]
RateHz = Annotated[
    int, typer.Option("--hz", **LIMITS["hz"], help="The simulated screen's frame rate.", rich_help_panel=DINO)
]
BrowserPath = Annotated[
    Path | None, typer.Option("--browser", help="The Chrome or Chromium to start.", rich_help_panel=DINO)
]
Headless = Annotated[bool, typer.Option("--headless", help="Show no window.", rich_help_panel=DINO)]
Capture = Annotated[
    bool,
    typer.Option(
        "--screen/--canvas",
        help="Capture the screen, or read the game's pixels from the browser.",
        rich_help_panel=DINO,
    ),
]
SEARCH: dict[str, Any] = {**LIMITS["search"], "metavar": "N", "rich_help_panel": BOARDS}
Search = Annotated[
    int, typer.Option(help="Let the network look at up to N positions a move; 0 is no search.", **SEARCH)
]
Minutes = Annotated[
    float | None, typer.Option(callback=positive, help="A run's total time.", show_default="1; with --live, 10")
]
Steps = Annotated[int | None, typer.Option(**LIMITS["steps"], help="A run's total steps.")]
Episodes = Annotated[
    int | None, turn(min=1, max=10**12, help="A run's total episodes, of 200 steps.", show_default="4,000")
]
Preset = Annotated[str | None, typer.Option(help="The settings to start from: default, classic, live or network.")]
Config = Annotated[Path | None, typer.Option(help="A TOML file of settings.")]
RAY: dict[str, Any] = {"metavar": "local|HOST:PORT", "help": "Spread the work over a Ray of our own, or that cluster."}
Ray = Annotated[str | None, typer.Option(**RAY)]
