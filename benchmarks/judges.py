"""Independent opponents for the board games: OpenSpiel's MCTS, the Othello engine Rhino, and a Connect 4 solver."""

import functools
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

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


@functools.cache
def solver() -> Any:
    import bitbully

    return bitbully.BitBully()


def solver_board(moves: list[int]) -> Any:
    import bitbully

    return bitbully.Board(moves)


def perfect(rng: np.random.Generator) -> Judge:
    """Return BitBully's perfect play, which wins soonest and loses latest. It chooses among equal moves at random."""
    scored = functools.cache(lambda moves: solver().score_all_moves(solver_board(list(moves))))

    def judge(moves: list[int]) -> int:
        scores = scored(tuple(moves))
        return int(rng.choice(sorted(move for move, score in scores.items() if score == max(scores.values()))))

    return judge


def hard_openings(known: list[list[int]], rng: np.random.Generator) -> Iterator[tuple[list[int], int]]:
    """Yield new positions like those of L1_R3, and their scores: 1 to 13 random moves, and 28 or more still to come."""
    seen = {solver_board(moves).uid() for moves in known}
    while True:
        board, moves = solver_board([]), []
        for _ in range(rng.integers(1, 14)):
            moves.append(int(rng.choice(board.legal_moves())))
            board.play(moves[-1])
            if board.is_game_over():
                break
        if not board.is_game_over() and board.uid() not in seen:
            seen.add(board.uid())
            if solver().score_to_moves_left(score := solver().mtdf(board), board) >= 28:
                yield moves, score


def distinct_openings(board: Board, count: int, length: int, rng: np.random.Generator) -> list[list[int]]:
    found = {}
    while len(found) < count:
        moves = []
        for _ in range(length):
            moves.append(int(rng.choice(spiel_states(board, moves)[-1].legal_actions())))
        found[str(spiel_states(board, moves)[-1])] = moves
    return list(found.values())


class Games(NamedTuple):
    """Finished games against a judge."""

    result: MatchResult
    moves: list[list[int]]
    wipe_outs: int  # the games that left the player without a disc


def face(player: SearchPlayer, judge: Judge, openings: list[list[int]], colours: int = 2) -> Games:
    """Play each opening with both colours, or the first. A judge needs a game's moves, which `eval` does not keep."""
    games = [list(opening) for opening in openings for _ in range(colours)]
    positions, sides = player.board.start(len(games)), np.arange(len(games)) % colours
    for moves in zip(*games, strict=True):
        play_rows(positions, np.arange(len(games)), np.array(moves))
    while len(rows := np.flatnonzero(positions["legal"])):
        ours = rows[positions["side"][rows] == sides[rows]]
        rows, moves = (ours, player(positions[ours])) if len(ours) else (rows, [judge(games[row]) for row in rows])
        play_rows(positions, rows, np.array(moves))
        for row, move in zip(rows, moves, strict=True):
            games[row].append(int(move))
    own_discs = np.where(positions["side"] == sides, positions["mine"], positions["theirs"])
    return Games(MatchResult(leads(positions, sides).tolist()), games, int((own_discs == 0).sum()))
