"""`dinobot play connect4` and `dinobot play othello`"""

import io
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
from rich.console import Console

from dinobot.cli.output import report, say_model
from dinobot.games.boards.drawing import DISCS, LETTERS, sketch
from dinobot.games.boards.duel import LEVELS, Duel, Level
from dinobot.games.boards.notation import why_not, words_of
from dinobot.games.boards.player import Thinker
from dinobot.games.boards.position import OTHELLO
from dinobot.games.game import Game
from dinobot.runtime.errors import DinobotError

HELP = f"Type a move, or hint, undo, level 1 to {len(LEVELS)}, or quit."


def play_duel(
    game: Game, model: Path | None, level: int | None, search: int | None, second: bool, seed: int | None, as_json: bool
) -> None:
    if level and search is not None:
        raise DinobotError("A level has a search of its own. Give --level or --search, not both.")
    strength = LEVELS[level or 3] if search is None else Level(search, 0.0)
    duel = Duel(Thinker(game.load_model(model)), int(second), strength, np.random.default_rng(seed))
    say_model(game.model_path(model), shipped=model is None)
    console = Console(stderr=as_json, markup=False, emoji=False, highlight=False, soft_wrap=True)
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")
    coloured = console.color_system and not console.no_color and console.encoding.startswith("utf")
    marks = DISCS if coloured else LETTERS
    console.print(f"You are {duel.board.sides[duel.person]}{'' if coloured else f' ({marks[duel.person]})'}. {HELP}")
    with suppress(KeyboardInterrupt, EOFError):
        while True:
            while not (duel.over or duel.persons_turn):
                duel.reply()
                passes = "" if duel.over or duel.persons_turn else " You have no move, and pass."
                console.print(f"dinobot plays {duel.board.moves[duel.moves[-1]]}.{passes}")
            newest = duel.board.move_cells(duel.positions[-2])[duel.moves[-1]] if duel.moves else None
            console.print("", sketch(duel.board, duel.now, marks, newest), sep="\n")
            if duel.over:
                console.print(_verdict(duel))
            while not _obey(duel, _ask(console, "Undo, or Enter to leave: " if duel.over else "Your move: "), console):
                pass
    moves = "".join(duel.board.moves[move] for move in duel.moves) or "start"
    result = ("draw", "win", "loss")[np.sign(duel.lead)] if duel.over else None
    console.print()
    report(as_json, {"moves": moves, "result": result}, f"The moves, for `dinobot analyse`: {moves}")


def _ask(console: Console, prompt: str) -> str:
    console.print(prompt, end="")
    if not (line := sys.stdin.readline()):
        raise EOFError
    return line.strip().strip(",;").strip().lower()


def _obey(duel: Duel, typed: str, console: Console) -> bool:
    """Act on a line, and say whether the board changed."""
    board, moves = duel.board, len(duel.moves)
    if typed in ("quit", "q", "exit") or (duel.over and typed not in ("undo", "u")):
        raise EOFError
    if typed in ("undo", "u"):
        console.print("Taken back." if duel.undo() else "You have made no move yet.")
    elif typed in ("hint", "h"):
        values = duel.hint()
        ranked = np.argsort(-values)[: np.isfinite(values).sum()]
        each = ", ".join(f"{board.moves[move]}: {values[move]:+.2f}" for move in ranked)
        console.print(f"Hint: {board.moves[ranked[0]]}. ({each})")
    elif level := next((number for number in LEVELS if typed.replace(" ", "") == f"level{number}"), None):
        try:
            duel.set_level(LEVELS[level])
            console.print(f"Level {level}.")
        except DinobotError as error:
            console.print(str(error))
    elif typed.startswith(("help", "?", "level")):
        console.print(HELP)
    elif len(words := words_of(board, typed)) > 1:
        console.print(f"One move at a time. {HELP}")
    elif words and words[0] in np.compress(board.legal(duel.now)[0], board.moves):
        duel.play(board.moves.index(words[0]))
        if duel.persons_turn and not duel.over:
            console.print("dinobot has no move, and passes.")
    elif words:
        console.print(f"{words[0][:20]!r}: {why_not(board, duel.now, words[0])}.")
    return len(duel.moves) != moves


def _verdict(duel: Duel) -> str:
    margin = f" by {abs(duel.lead)}" if duel.board.game == OTHELLO else ""
    return ("It is a draw.", f"You win{margin}.", f"dinobot wins{margin}.")[np.sign(duel.lead)]
