"""`dinobot analyse`"""

import io
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from dinobot.cli import options
from dinobot.runtime.errors import DinobotError


def analyse(
    game: Annotated[
        str,
        typer.Argument(
            metavar="GAME", help="connect4 or othello.", autocompletion=lambda: options.FAMILIES[options.BOARDS]
        ),
    ],
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="One game so far a line: 4453, f5d6c3 or start. - is standard input.")
    ],
    form: Annotated[
        str | None,
        typer.Option("--format", help="moves; or pons, where a solver's score follows them.", show_default="moves"),
    ] = None,
    model: options.ModelPath = None,
    search: options.Search = 0,
    threads: options.Threads = 2,
    as_json: options.Json = False,
) -> None:
    """Give the best move, and the value of every move, in positions of Connect 4 or Othello."""
    import numpy as np
    import torch

    from dinobot.cli.output import Status, report, say_model
    from dinobot.games import find_game
    from dinobot.games.boards.board import BOARDS
    from dinobot.games.boards.notation import read_games
    from dinobot.games.boards.player import SearchPlayer

    entry = find_game(game)
    if entry.name not in BOARDS:
        raise DinobotError(f"There are no positions of {entry.name} to analyse. Give {' or '.join(BOARDS)}.")
    board, piped = BOARDS[entry.name], str(file) == "-"
    source = "Standard input" if piped else str(file)
    try:
        text = (sys.stdin.buffer.read() if piped else file.read_bytes()).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise DinobotError(f"{source} is not UTF-8 text. Save it as UTF-8.") from None
    positions, numbers = read_games(board, io.StringIO(text, newline=None), source, form)
    player = SearchPlayer(entry.load_model(model), search)
    say_model(entry.model_path(model), shipped=model is None)
    torch.set_num_threads(player.useful_threads(len(positions), threads))

    found: list[dict[str, Any]] = []
    with Status() as status:
        for values in player.batches(positions):
            bests = np.nan_to_num(values, nan=-np.inf).argmax(1)
            for best, row in zip(bests, values.astype(float).round(4).tolist(), strict=True):
                legal = {move: value for move, value in zip(board.moves, row, strict=True) if value == value}
                found.append(
                    {"line": numbers[len(found)], "best": board.moves[best] if legal else None, "values": legal}
                )
            status.show(lambda: f"{len(found):,} of {len(positions):,} positions")
    report(as_json, {"positions": found}, *(() if as_json else map(_describe, found) if found else ["No positions."]))


def _describe(position: dict[str, Any]) -> str:
    if position["best"] is None:
        return f"Line {position['line']}: the game is over."
    ranked = sorted(position["values"].items(), key=lambda each: -each[1])
    return f"Line {position['line']}: play {position['best']}.  " + "  ".join(f"{m}: {v:+.2f}" for m, v in ranked)
