"""`analyse`: the value of every move in given positions."""

import io
import sys
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from dinobot.games.boards.notation import read_games
from dinobot.games.boards.player import SearchPlayer
from dinobot.games.game import announce
from dinobot.rl.model import Model
from dinobot.runtime.console import Status
from dinobot.runtime.errors import DinobotError
from dinobot.runtime.results import Result
from dinobot.runtime.threads import torch_threads


class Analysis(Result):
    """For each position: its `line`, the `best` move (None once the game is over), and the `values` of its moves."""

    positions: list[dict[str, Any]]

    def lines(self) -> Iterator[str]:
        for position in self.positions:
            ranked = sorted(position["values"].items(), key=lambda each: -each[1])
            advice = f"play {position['best']}.  " + "  ".join(f"{move}: {value:+.2f}" for move, value in ranked)
            yield f"Line {position['line']}: {advice if ranked else 'the game is over.'}"
        if not self.positions:
            yield "No positions."


def analyse(model: Model, file: Any, form: str | None, search: int, threads: int) -> Analysis:
    """Value the moves after each line of a file, of standard input (`-`), or of a list."""
    player, found = SearchPlayer(model, search), list[dict[str, Any]]()
    moves = player.board.moves
    positions, numbers = read_games(player.board, *_lines(file), form)
    announce(model)
    with torch_threads(player.useful_threads(len(positions), threads)), Status() as status:
        for values in player.batches(positions):
            bests = np.nan_to_num(values, nan=-np.inf).argmax(1)
            for best, row in zip(bests, values.astype(float).round(4).tolist(), strict=True):
                legal = {move: value for move, value in zip(moves, row, strict=True) if value == value}  # not NaN
                found.append({"line": numbers[len(found)], "best": moves[best] if legal else None, "values": legal})
            status.show(lambda: f"{len(found):,} of {len(positions):,} positions")
    return Analysis(found)


def _lines(file: Any) -> tuple[Iterable[str], str]:
    """Return the lines, and what to call their source in a message."""
    if not isinstance(file, str | PathLike):
        return map(str, file), "The list"
    source = "Standard input" if file == "-" else str(file)
    try:
        text = (sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise DinobotError(f"{source} is not UTF-8 text. Save it as UTF-8.") from None
    return io.StringIO(text, newline=None), source
