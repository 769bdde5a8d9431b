"""Reading moves as people type them: `4453`, `F5 d6, c3`, or `start`."""

import re
from collections.abc import Iterable

import numpy as np

from dinobot.games.boards.bits import bit
from dinobot.games.boards.board import Board
from dinobot.games.boards.position import CONNECT4, play
from dinobot.runtime.compiled import Record, lean_jit
from dinobot.runtime.errors import DinobotError, one_of

PASS, NO_MOVE = -1, -2
MAX_MOVES = 128  # more than any game has, passes included
# Whatever is neither a move nor a separator becomes a word too, so that it can be named.
COLUMN_WORDS = re.compile(r"\d|[^\s,;\d]+")
SQUARE_WORDS = re.compile(r"pass|[a-z]\d+|[^\s,;]+")
FORMATS = ("moves", "pons")
# In Pascal Pons's form, a run of columns is followed by the solver's score, which is from -21 to 21.
SCORE = r"[\s,;]+[-+]?(?:1?\d|2[01])"
PONS_LINE = re.compile(rf"\s*(\d*)(?:{SCORE}(?:[\s,;]+[-+]?\d+)*)?[\s,;]*")
MAY_BE_PONS = re.compile(rf"\s*(?:\d\d{SCORE}[\s,;]*|\d{{3,}}{SCORE}(?:[\s,;].*)?|\d+[\s,;]+-\d.*)", re.DOTALL)


def words_of(board: Board, text: str) -> list[str]:
    """Split a line into moves, and into whatever else it holds."""
    text = text.lower()
    if text.strip(" \t\n,;") == "start":
        return []
    return (COLUMN_WORDS if board.game == CONNECT4 else SQUARE_WORDS).findall(text)


def why_not(board: Board, position: np.ndarray, word: str) -> str:
    """Say why this is no legal move in a position (an array of one), and what to do instead."""
    if not position["legal"][0]:
        return "the game is already over. Leave it out"
    legal = " ".join(np.compress(board.legal(position)[0], board.moves))
    if word not in board.moves:
        return f"{'there is no pass here' if word == 'pass' else 'that is no move'}. The legal moves are {legal}"
    return f"{'that column is full' if board.game == CONNECT4 else 'that is not legal'}. The legal moves are {legal}"


def _moves_in(board: Board, line: str, form: str | None, where: str) -> str:
    """Return the part of a line that is moves. Without a format, a line that might end in a score is refused."""
    if form == "pons":
        if not (found := PONS_LINE.fullmatch(line)):
            raise DinobotError(f"{where}: {line.strip()[:50]!r} is not columns and a score. Leave out --format pons.")
        return found[1]
    if form is None and board.game == CONNECT4 and MAY_BE_PONS.fullmatch(line):
        raise DinobotError(
            f"{where}: {line.strip()[:50]!r} may be moves and then a solver's score. "
            "If it is, pass --format pons; if it is all moves, pass --format moves."
        )
    return line


def read_games(
    board: Board, lines: Iterable[str], source: str, form: str | None = "moves"
) -> tuple[np.ndarray, list[int]]:
    """Return the position after each line's moves, and those lines' numbers. Blank lines are passed over."""
    if form is not None:
        form = one_of(f"format for {board.name} called", form, FORMATS if board.game == CONNECT4 else FORMATS[:1])
    actions = {name: action for action, name in enumerate(board.moves)} | {"pass": PASS}
    numbered = [(number, line) for number, line in enumerate(lines, 1) if line.strip(" \t\n,;").strip()]
    positions = board.start(len(numbered))
    for row, (number, line) in enumerate(numbered):
        words = words_of(board, _moves_in(board, line, form, f"{source}, line {number}"))[:MAX_MOVES]
        made = _follow(positions, row, np.array([actions.get(word, NO_MOVE) for word in words], np.int64))
        if made < len(words):
            reason = why_not(board, positions[row : row + 1], words[made])
            raise DinobotError(f"{source}, line {number}, move {made + 1}, {words[made][:20]!r}: {reason}.")
    return positions, [number for number, _ in numbered]


@lean_jit
def _follow(positions: np.ndarray, row: int, actions: np.ndarray) -> int:
    """Make the moves up to the first illegal one, and count them. A forced pass may be written or left out."""
    position: Record = positions[row]
    passed = False
    for index, action in enumerate(actions):
        if action == PASS and passed:
            passed = False
        elif action >= 0 and position.legal & bit(action):
            passed = play(position, action) > 0
        else:
            return index
    return len(actions)
