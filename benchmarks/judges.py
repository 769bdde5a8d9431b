"""Independent opponents for the board games: OpenSpiel's MCTS, and the Othello engine Rhino."""

import shutil
import subprocess
import sys
from collections.abc import Callable

import numpy as np
import pyspiel

from dinobot.games.boards.board import CONNECT4, OTHELLO, Board
from dinobot.games.boards.match import MatchResult
from dinobot.games.boards.player import SearchPlayer
from dinobot.games.boards.position import leads, play_rows

Judge = Callable[[list[int]], int]  # from the moves so far to the next one
SPIEL_PASS = 64


def spiel_states(board: Board, moves: list[int]) -> list[pyspiel.State]:
    """The state before each move, and after the last."""
    states = [pyspiel.load_game("connect_four" if board is CONNECT4 else "othello").new_initial_state()]
    for move in moves:
        states.append(states[-1].child(move))
        if states[-1].legal_actions() == [SPIEL_PASS]:
            states[-1].apply_action(SPIEL_PASS)
    return states


def spiel_mcts(board: Board, rollouts: int, seed: int) -> Judge:
    game, evaluator = spiel_states(board, [])[0].get_game(), pyspiel.RandomRolloutEvaluator(1, seed)
    bot = pyspiel.MCTSBot(game, evaluator, 2.0, rollouts, 1000, True, seed, False)
    return lambda moves: bot.step(spiel_states(board, moves)[-1])


def rhino(level: int) -> Judge:
    program = shutil.which("gtp-rhino") or shutil.which("gtp-rhino", path="/usr/games")
    if not program:
        sys.exit("There is no gtp-rhino. Install Debian's package grhino.")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    engine = subprocess.Popen([program, "-l", str(level), "-b", "0"], **pipes)  # it ends when its input does

    def ask(command: str) -> str:
        print(command, file=engine.stdin, flush=True)
        reply, _ = engine.stdout.readline(), engine.stdout.readline()
        if not reply.startswith("="):
            sys.exit(f"Rhino answered {command!r} with {reply!r}.")
        return reply[1:].strip().lower()

    def judge(moves: list[int]) -> int:
        *before, last = (OTHELLO.sides[state.current_player()] for state in spiel_states(OTHELLO, moves))
        ask("clear_board")
        for side, move in zip(before, moves, strict=True):
            ask(f"play {side} {OTHELLO.moves[move]}")
        return OTHELLO.moves.index(ask(f"genmove {last}"))

    ask("boardsize 8")
    return judge


def distinct_openings(board: Board, count: int, length: int, rng: np.random.Generator) -> list[list[int]]:
    found = {}
    while len(found) < count:
        moves = []
        for _ in range(length):
            moves.append(int(rng.choice(spiel_states(board, moves)[-1].legal_actions())))
        found[str(spiel_states(board, moves)[-1])] = moves
    return list(found.values())


def face(player: SearchPlayer, judge: Judge, openings: list[list[int]]) -> MatchResult:
    """Play each opening with both colours. A judge needs a game's moves, which `dinobot eval` does not keep."""
    games = [list(opening) for opening in openings for _ in range(2)]
    positions, sides = player.board.start(len(games)), np.arange(len(games)) % 2
    for moves in zip(*games, strict=True):
        play_rows(positions, np.arange(len(games)), np.array(moves))
    while len(rows := np.flatnonzero(positions["legal"])):
        ours = rows[positions["side"][rows] == sides[rows]]
        rows, moves = (ours, player(positions[ours])) if len(ours) else (rows, [judge(games[row]) for row in rows])
        play_rows(positions, rows, np.array(moves))
        for row, move in zip(rows, moves, strict=True):
            games[row].append(int(move))
    return MatchResult(leads(positions, sides).tolist())
