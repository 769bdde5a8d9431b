"""Results go to standard output; progress, notes and errors go to standard error."""

import json
import os
import shlex
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.live import Live
from rich.text import Text

from dinobot.experiment.rates import Rate

# Users' file names pass through here, and must not be taken for markup.
console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(message: str) -> None:
    console.print(message)


def say_model(path: Path, shipped: bool) -> None:
    say(f"Using the shipped model, {path.name}." if shipped else f"Using the model {path}.")


def report(as_json: bool, result: dict[str, Any], *lines: str) -> None:
    print(json.dumps(result) if as_json else "\n".join(lines), flush=True)


def command(*words: object) -> str:
    """A command line that the user's shell reads back as these words."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join([str(word) for word in words])


def clock(seconds: float) -> str:
    minutes, seconds = divmod(round(max(seconds, 0)), 60)
    return f"{minutes}:{seconds:02}"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def per_crash(rate: Rate) -> str:
    return f"over {rate.low:,.0f}" if rate.value is None else f"{rate.value:,.0f}"


def game_lines(games: list[dict[str, Any]]) -> list[str]:
    lines = [
        f"Game {number}: {game['score']:,}, {'crashed' if game['crashed'] else 'no crash'}"
        for number, game in enumerate(games, 1)
    ]
    if len(games) > 1:
        lines.append(f"Best: {max(game['score'] for game in games):,}")
    return lines or ["No game was played."]


class Status:
    """One line of live progress. A log file gets it every ten seconds instead."""

    def __init__(self, gap_s: float = 0.2) -> None:
        # No thread of its own, which would compete with the control loop at moments of its own choosing.
        self._live = Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False)
        self._gap_s = gap_s if console.is_terminal else 10.0
        self._next_at = time.monotonic() + min(self._gap_s, 2.0)

    def __enter__(self) -> "Status":
        if console.is_terminal:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def show(self, describe: Callable[[], str]) -> None:
        if (now := time.monotonic()) >= self._next_at:
            self._next_at = now + self._gap_s
            if console.is_terminal:
                self._live.update(Text(describe(), no_wrap=True, overflow="ellipsis"), refresh=True)
            else:
                say(describe())
