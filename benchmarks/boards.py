"""The strength of the board models, by independent judges: python -m benchmarks.boards GAME [PART ...]

It needs the extra `benchmarks`; `sets` and `openings` need Pascal Pons's test sets, and `rhino` Debian's grhino.
Choose between models with `--tuning`, which takes other openings and games than the published ones.
"""

import argparse
import dataclasses
import functools
import re
import time
from itertools import batched, islice
from pathlib import Path

import numpy as np
import torch

from benchmarks.command import dinobot
from benchmarks.judges import distinct_openings, face, hard_openings, perfect, rhino, solver, solver_board, spiel_mcts
from dinobot.games import find_game
from dinobot.games.boards.board import CONNECT4, OTHELLO
from dinobot.games.boards.files import read_file
from dinobot.games.boards.match import MatchResult, match, paired_openings
from dinobot.games.boards.notation import last_positions, read_games
from dinobot.games.boards.opponents import greedy, random_player
from dinobot.games.boards.player import SearchPlayer
from dinobot.games.boards.position import leads, play_rows
from dinobot.rl.model import Model
from dinobot.rl.networks import QNetwork

LOOKS, RHINO_GAMES = 600, {4: 100, 5: 20}
TUNING_OPENINGS, OPENINGS = 3000, 5000
SETS = ("L3_R1", "L2_R1", "L1_R1", "L2_R2", "L1_R2", "L1_R3")


def told(result: MatchResult) -> str:
    score = result.score
    counts = f"{result.wins} wins, {result.draws} draws, {result.losses} losses"
    return f"{counts}; score {score.value:.1%} ({score.low:.1%} to {score.high:.1%})"


def players(model: Model, arguments: argparse.Namespace) -> dict[str, SearchPlayer]:
    """Return the model and an untrained network like it, each alone and searching, or those that --players names."""
    torch.manual_seed(0)
    untrained = dataclasses.replace(model, network=QNetwork(model.task, model.width, model.network.dueling))
    found = {
        "alone": SearchPlayer(model),
        "searching": SearchPlayer(model, arguments.search),
        "untrained-alone": SearchPlayer(untrained),
        "untrained-searching": SearchPlayer(untrained, arguments.search),
    }
    return {name: found[name] for name in arguments.players or found}


def against_mcts(model: Model, arguments: argparse.Namespace) -> None:
    for name, player in players(model, arguments).items():
        if not player.max_nodes:
            judge = spiel_mcts(player.board, 1000, 1 + arguments.tuning)
            games = face(player, judge, [[]] * (10 if "untrained" in name else 100))
            print(f"{name}, against MCTS 1,000: {told(games.result)}; {games.wipe_outs} wipe-outs", flush=True)


def against_rhino(model: Model, arguments: argparse.Namespace) -> None:
    """A match with Rhino is slow, so there is a tally after each tenth. An untrained network plays the first."""
    for level in arguments.levels:
        rng, tenth = np.random.default_rng([level, arguments.tuning]), RHINO_GAMES[level] // 20
        openings = distinct_openings(OTHELLO, 10 * tenth, 6, rng)
        for name, player in players(model, arguments).items():
            if player.max_nodes:
                judge, result = rhino(level), MatchResult()
                for some in islice(batched(openings, tenth, strict=True), 1 if "untrained" in name else None):
                    result.leads += face(player, judge, list(some)).result.leads
                    print(
                        f"{name}, against Rhino {level}: {told(result)}; lead {np.mean(result.leads):.1f}", flush=True
                    )


def against_greedy(model: Model, arguments: argparse.Namespace) -> None:
    """The network alone, against a player that takes all the discs that it can."""
    for moves in (4, 0):
        openings = paired_openings(OTHELLO, 2000, moves, np.random.default_rng(1 + arguments.tuning))
        result = match(SearchPlayer(model), greedy(np.random.default_rng(int(arguments.tuning))), openings)
        print(f"alone, against greedy after {moves} random moves: {told(result)}", flush=True)


def against_perfect(model: Model, arguments: argparse.Namespace) -> None:
    """The first 200 distinct games in which the player moves first, or all that 1,000 tries give."""
    for name, player in players(model, arguments).items():
        judge, found = perfect(np.random.default_rng(1 + arguments.tuning)), {}
        for _ in range(10):
            games = face(player, judge, [[]] * 100, colours=1)
            found |= zip(map(tuple, games.moves), games.result.leads, strict=True)
            if len(found) >= 200:
                break
        print(f"{name}, first against perfect play: {told(MatchResult(list(found.values())[:200]))}", flush=True)


def tactics(model: Model, _: argparse.Namespace) -> None:
    """Over the distinct positions of 20,000 random games. Where every move loses in one, there is nothing to block."""
    positions, player, seen = CONNECT4.start(20_000), random_player(np.random.default_rng(1)), []
    while len(positions):
        seen.append(positions.copy())
        play_rows(positions, np.arange(len(positions)), player(positions))
        positions = positions[positions["legal"] != 0]
    positions = np.concatenate(seen)
    positions = positions[np.unique(positions[["mine", "theirs"]], return_index=True)[1]]
    swapped = positions.copy()
    swapped["mine"], swapped["theirs"] = positions["theirs"], positions["mine"]
    wins, threats, moves = winning_moves(positions), winning_moves(swapped), SearchPlayer(model)(positions)
    must_block = ~wins.any(1) & (threats.sum(1) == 1)
    blocked = positions[must_block]
    play_rows(blocked, np.arange(len(blocked)), threats[must_block].argmax(1))
    must_block[must_block] = ~winning_moves(blocked).any(1)
    for name, right, rows in (("Wins", wins, wins.any(1)), ("Blocks", threats, must_block)):
        print(f"{name} in one: {right[rows, moves[rows]].mean():.3%} of {rows.sum():,} positions")


def winning_moves(positions: np.ndarray) -> np.ndarray:
    rows, moves = np.nonzero(CONNECT4.legal(positions))
    after, wins = positions[rows], np.zeros((len(positions), CONNECT4.columns), bool)
    play_rows(after, np.arange(len(rows)), moves)
    over = after["legal"] == 0
    wins[rows[over], moves[over]] = leads(after[over], positions["side"][rows[over]]) > 0
    return wins


def read_set(folder: Path, name: str) -> list[tuple[list[int], int]]:
    lines = map(str.split, (folder / f"Test_{name}").read_text("utf-8").splitlines())
    return [([int(column) - 1 for column in game], int(score)) for game, score in lines]


@functools.cache
def true_score(moves: tuple[int, ...], move: int, guess: int) -> int:
    """Return the solver's score of a move. The players mostly agree, so each move is solved once for all of them."""
    return solver().score_move(solver_board(list(moves)), move, guess)


def mistakes(player: SearchPlayer, scored: list[tuple[list[int], int]]) -> str:
    """Return the share of positions in which the player's move turns a win into less, or a draw into a loss."""
    not_lost = [(moves, score) for moves, score in scored if score >= 0]
    games = ["".join(CONNECT4.moves[move] for move in moves) for moves, _ in not_lost]
    chosen = player(read_games(CONNECT4, games, "The test set")).tolist()
    count = sum(
        np.sign(true_score(tuple(moves), move, score)) < np.sign(score)
        for (moves, score), move in zip(not_lost, chosen, strict=True)
    )
    return f"{count / len(scored):.1%}"


def pons_sets(model: Model, arguments: argparse.Namespace) -> None:
    print(f"{'':22}", *SETS, sep="\t")
    sets = [read_set(arguments.data, name) for name in SETS]
    for name, player in players(model, arguments).items():
        print(f"{name:22}", *(mistakes(player, each) for each in sets), sep="\t", flush=True)


def fresh_openings(model: Model, arguments: argparse.Namespace) -> None:
    """The openings for tuning are drawn first, so none of them is among the published ones."""
    drawn = hard_openings([moves for moves, _ in read_set(arguments.data, "L1_R3")], np.random.default_rng(777))
    for_tuning = list(islice(drawn, TUNING_OPENINGS))
    scored = for_tuning if arguments.tuning else list(islice(drawn, OPENINGS))
    for name, player in players(model, arguments).items():
        print(f"{name}: mistakes in {mistakes(player, scored)} of {len(scored):,} fresh openings", flush=True)


def ffo(model: Model, arguments: argparse.Namespace) -> None:
    """How many of the FFO endgame problems get a move with the best exact score."""
    file = arguments.data.parent / "othello" / "ffo-1-19.obf"
    lines = file.read_text("utf-8").lower().splitlines()
    scores = [{move: int(score) for move, score in re.findall(r"(\w\d):([-+]\d+)", line)} for line in lines]
    positions = last_positions(OTHELLO, read_file(OTHELLO, file, None).transcripts)
    for name, thinker in (players(model, arguments) | {"20,000 looks": SearchPlayer(model, 20_000)}).items():
        moves = [OTHELLO.moves[move] for move in thinker(positions)]
        right = sum(each[move] == max(each.values()) for each, move in zip(scores, moves, strict=True))
        print(f"{name}: {right} of {len(lines)} FFO problems", flush=True)


def move_time(model: Model, _: argparse.Namespace) -> None:
    thinker, seconds = SearchPlayer(model, LOOKS), []
    positions = thinker.board.openings(np.arange(21), np.random.default_rng(1))
    for row in range(len(positions)):
        began_at = time.perf_counter()
        thinker(positions[row : row + 1])
        seconds.append(time.perf_counter() - began_at)
    print(f"The slowest of 20 moves with {LOOKS} looks: {max(seconds[1:]):.2f} s")


def two_minutes(model: Model, arguments: argparse.Namespace) -> None:
    run = dinobot("train", model.task.game, "--minutes", 2, "--seed", arguments.seed)
    result = dinobot("eval", model.task.game, "--model", run["model"], "--games", 4000)
    print(f"Two minutes, {run['steps']:,} steps: {result['wins'] / 4000:.1%} of 4,000 games won against random")


COMMON = {"mcts": against_mcts, "time": move_time, "train": two_minutes}
PARTS = {
    "connect4": COMMON
    | {"tactics": tactics, "sets": pons_sets, "openings": fresh_openings, "perfect": against_perfect},
    "othello": COMMON | {"rhino": against_rhino, "greedy": against_greedy, "ffo": ffo},
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=PARTS)
    parser.add_argument("parts", nargs="*", help="; ".join(f"{game}: {', '.join(PARTS[game])}" for game in PARTS))
    parser.add_argument("--model", type=Path)
    parser.add_argument("--data", type=Path, default=Path("../shared/data/connect4"), help="the test sets' folder")
    parser.add_argument("--players", nargs="+", help="alone, searching, untrained-alone or untrained-searching")
    parser.add_argument("--search", type=int, default=LOOKS)
    parser.add_argument("--levels", nargs="+", type=int, choices=RHINO_GAMES, default=RHINO_GAMES, help="of Rhino")
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    for part in arguments.parts or PARTS[arguments.game]:
        PARTS[arguments.game][part](find_game(arguments.game).load_model(arguments.model), arguments)
