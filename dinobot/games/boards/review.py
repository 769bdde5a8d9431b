"""`analyse --review`: the moves that cost most in whole games."""

from collections.abc import Iterable, Iterator
from itertools import batched
from typing import Any, NamedTuple

import numpy as np

from dinobot.games.boards.board import Board
from dinobot.games.boards.files import GameFile
from dinobot.games.boards.notation import follow, last_positions
from dinobot.games.boards.player import SearchPlayer
from dinobot.games.game import announce
from dinobot.runtime.console import Status, printable
from dinobot.runtime.results import Result
from dinobot.runtime.threads import torch_threads

MIN_COST = 0.1  # a move that loses less value is within the network's own error
# From a bad position there is little value left to lose, but a move that ends all hope, such as a missed block, counts.
HOPELESS, MIN_COST_IF_HOPELESS = -0.99, 0.02
MAX_MISTAKES = 3  # of each side
GAMES_AT_ONCE = 64


class Mistake(NamedTuple):
    """A move that was worth less than another. The values are for the side that made it."""

    number: int  # in the game, from 1; a pass is no move
    side: str
    move: str
    value: float
    better: str
    better_value: float


def costliest(board: Board, sides: np.ndarray, moves: np.ndarray, values: np.ndarray) -> list[Mistake]:
    """Return each side's costliest moves, in the game's order. Each argument has a row for each move.

    `values` are those of all moves before it. A row that is all NaN is not judged.
    """
    known = np.nan_to_num(values, nan=-9.0e9).astype(float)
    played, bests = known[np.arange(len(moves)), moves], known.argmax(1)
    costs, least = known.max(1) - played, np.where(played < HOPELESS, MIN_COST_IF_HOPELESS, MIN_COST)
    ranked = [row for row in np.argsort(-costs, kind="stable").tolist() if costs[row] >= least[row]]
    worst = sorted(row for side in (0, 1) for row in [each for each in ranked if sides[each] == side][:MAX_MISTAKES])

    def mistake(row: int) -> Mistake:
        move, better = ((board.moves[each[row]], round(float(known[row, each[row]]), 4)) for each in (moves, bests))
        return Mistake(row + 1, board.sides[sides[row]], *move, *better)

    return [mistake(row) for row in worst]


def review_game(player: SearchPlayer, positions: np.ndarray, moves: list[int], sides: Iterable[int]) -> list[Mistake]:
    """Return these sides' costliest moves in one game. `positions` are those before each move."""
    values = np.full((len(moves), len(player.board.moves)), np.nan)
    if (judged := np.isin(positions["side"], list(sides))).any():
        values[judged] = player.values(positions[judged])
    return costliest(player.board, positions["side"], np.array(moves, np.int64), values)


class Review(Result):
    """For each game: its `line`, its `players` if the file names them, and its `mistakes`."""

    games: list[dict[str, Any]]
    _unit: str

    def lines(self) -> Iterator[str]:
        for game in self.games:
            players = f", {printable(game['players'])}" * bool(game["players"])
            yield f"{self._unit} {game['line']}{players}:" + " no move cost much." * (not game["mistakes"])
            form = "  Move {number}, {side}: {move} is worth {value:+.2f}, and {better} {better_value:+.2f}."
            yield from (form.format(**mistake) for mistake in game["mistakes"])
        if not self.games:
            yield "No games."


def review(player: SearchPlayer, file: GameFile, threads: int) -> Review:
    """Value every move of every game in a file, and list those that cost most."""
    board, found = player.board, list[dict[str, Any]]()
    last_positions(board, file.transcripts)  # so that a broken game is named before any work is done
    announce(player.model)
    games = ((game, before[:-1].copy(), moves.copy()) for game, before, moves in follow(board, file.transcripts))
    with Status() as status:
        for some in batched(games, GAMES_AT_ONCE, strict=False):
            positions = np.concatenate([before for _, before, _ in some], dtype=some[0][1].dtype)
            with torch_threads(player.useful_threads(len(positions), threads)):
                values = player.values(positions) if len(positions) else np.zeros((0, len(board.moves)))
            for game, before, moves in some:
                own, values = np.split(values, [len(moves)])
                mistakes = [each._asdict() for each in costliest(board, before["side"], moves, own)]
                found.append({"line": game.number, "players": game.players, "mistakes": mistakes})
            status.show(lambda: f"{len(found):,} of {len(file.transcripts):,} games")
    return Review(found, file.unit)
