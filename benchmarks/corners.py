"""The time of every command and API entry, at a usual size and ten times that: python -m benchmarks.corners"""

import argparse
import contextlib
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

import gymnasium as gym
import numpy as np

import dinobot
from benchmarks import command
from dinobot.games.boards.board import BOARDS
from dinobot.games.boards.opponents import random_player
from dinobot.games.boards.position import play_rows

# Each with its usual N, or 0 if it has no size. `othello-N` has N lines, and `N.dino` is recorded on the way.
COMMANDS = {
    "play --sim --minutes N": 1,
    "play --sim --minutes N --record N.dino": 1,
    "replay N.dino": 1,
    "replay N.dino --html N.html": 1,
    "replay N.dino --video N.mp4": 1,
    "train --steps N": 100_000,
    "eval --points N": 100_000,
    "eval --points N --ray local": 100_000,
    "maps --steps N --out N.png": 5000,
    "doctor": 0,
    "train connect4 --steps N": 10_000,
    "train othello --steps N": 10_000,
    "eval connect4 --against mcts --games N": 200,
    "eval othello --games N": 200,
    "eval othello --search 60 --games N": 20,
    "analyse connect4 connect4-N": 10_000,
    "analyse othello othello-N": 10_000,
    "analyse othello othello-10 --search N": 600,
    "play othello --second --search N": 600,
    "maps othello --steps N --out othello-N.png": 5000,
    "train treacherous-turn --episodes N": 4000,
    "eval treacherous-turn --explain": 0,
    "play treacherous-turn --gif turn.gif": 0,
    "maps treacherous-turn --out turn.png": 0,
    "sweep treacherous-turn --seeds N": 3,
    "sweep treacherous-turn --seeds N --ray local": 3,
}
EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "mine.py"
# The same for the ways to bring one's own. `class-N` is a folder of N models.
OWN_COMMANDS = {
    "train --code mine.py --set network=tiny --steps N": 30_000,
    "train --code mine.py --set reward=alive --steps N": 30_000,
    "train --code mine.py --set observation=coarse --steps N": 30_000,
    "train --set observation=state --steps N": 30_000,
    "train gym:CartPole-v1 --steps N --out pole-N": 5000,
    "eval gym:CartPole-v1 --model pole-50000 --games N": 100,
    "play gym:CartPole-v1 --model pole-50000 --games N --video pole-N.mp4": 1,
    "eval --code mine.py --policy jumpy --observation state --points N": 100_000,
    "eval --model class-N --points 10000": 3,
    "export --out dino.onnx": 0,
}


def write_games(game: str, lines: int) -> None:
    """Random games, each stopped at a random move."""
    board, rng = BOARDS[game], np.random.default_rng(0)
    positions, player, games = board.start(lines), random_player(rng), np.full(lines, "", object)
    rows = np.arange(lines)
    while len(rows):
        moves = player(positions[rows])
        play_rows(positions, rows, moves)
        games[rows] += np.array(board.moves, object)[moves]
        rows = rows[(positions["legal"][rows] != 0) & (rng.random(len(rows)) > 2 / (board.rows * board.columns))]
    Path(f"{game}-{lines}").write_text("\n".join(games), "utf-8")


def seconds(work: Callable[..., object], *arguments: object) -> float:
    began_at = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began_at


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def start_up() -> None:
    ask = [str(Path(sys.executable).with_name("dinobot")), "--help"]
    row("--help", f"{statistics.median(seconds(subprocess.check_output, ask) for _ in range(5)):.2f} s")
    play = [sys.executable, "-m", "dinobot", "play", "--max-score", "1"]
    with subprocess.Popen(play, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        row("play, until its first game", f"{seconds(any, ('Playing in' in line for line in process.stderr)):.1f} s")
        process.communicate()


def commands() -> None:
    for game, lines in (("othello", 10), *((game, lines) for game in BOARDS for lines in (10_000, 100_000))):
        write_games(game, lines)
    time_commands(COMMANDS)


def own_commands() -> None:
    shutil.copy(EXAMPLE, "mine.py")
    for count in (3, 30):
        Path(f"class-{count}").mkdir()
        for number in range(count):
            shutil.copy(dinobot.load_model().file, f"class-{count}/{number}.safetensors")
    time_commands(OWN_COMMANDS)


def time_commands(lines: dict[str, int]) -> None:
    for line, size in lines.items():
        results = [command.dinobot(*line.replace("N", str(n)).split()) for n in sorted({size, 10 * size})]
        row(f"`{line}`", f"{size:,}", *(f"{each['wall_s']:.1f} s" for each in results), f"{results[-1]['peak_mb']} MB")


def steps_a_second(env: gym.Env | gym.vector.VectorEnv, count: int) -> str:
    actions = [env.action_space.sample() for _ in range(100)]

    def play(rounds: int) -> None:
        env.reset(seed=0)
        for number in range(rounds):
            _, _, ended, truncated, _ = env.step(actions[number % 100])
            if count == 1 and (ended or truncated):
                env.reset()

    play(1)
    rounds = max(2, round(20 * 0.5 / seconds(play, 20)))
    return f"{rounds * count / seconds(play, rounds):,.0f}"


def environments() -> None:
    for observation in ("pixels", "state", "pictures"):
        rates = [steps_a_second(gym.make("dinobot/Dino-v0", observation=observation), 1)]
        rates += [steps_a_second(gym.make_vec("dinobot/Dino-v0", n, observation=observation), n) for n in (64, 640)]
        row(f"`Dino-v0`, `{observation}`", *rates)
    row("`TreacherousTurn-v0`", steps_a_second(gym.make("dinobot/TreacherousTurn-v0"), 1))


def board_games(count: int) -> None:
    env = dinobot.board_env("othello")
    for _ in range(count):
        env.reset()
        for _ in env.agent_iter():
            observation, _, over, _, _ = env.last()
            env.step(None if over else observation["action_mask"].argmax())


def functions() -> None:
    dino, othello = dinobot.load_model(), dinobot.load_model("othello")
    for minutes in (1, 10):
        command.dinobot("play", "--sim", "--minutes", minutes, "--record", f"read-{minutes}.dino")
    calls = {
        "`load_model()`, N times": (1, lambda n: [dinobot.load_model() for _ in range(n)]),
        "`train(steps=N)`": (100_000, lambda n: dinobot.train(steps=n)),
        '`train("connect4", steps=N)`': (10_000, lambda n: dinobot.train("connect4", steps=n)),
        "`evaluate(dino, points=N)`": (100_000, lambda n: dinobot.evaluate(dino, points=n)),
        "`evaluate(function, points=N)`": (100_000, lambda n: dinobot.evaluate(lambda _: 0, points=n)),
        "`evaluate(othello, games=N)`": (200, lambda n: dinobot.evaluate(othello, games=n)),
        "`play(dino, sim=True, minutes=N)`": (1, lambda n: dinobot.play(dino, sim=True, minutes=n)),
        "`read_recording`, every step of N minutes": (
            1,
            lambda n: deque(dinobot.read_recording(f"read-{n}.dino").steps(), maxlen=0),
        ),
        '`board_env("othello")`, N games': (100, board_games),
    }
    for name, (size, call) in calls.items():
        call(size)  # the first call loads compiled code
        row(name, f"{size:,}", *(f"{seconds(call, n):.2f} s" for n in (size, 10 * size)))


PARTS = {part.__name__: part for part in (start_up, commands, own_commands, functions, environments)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"{', '.join(PARTS)}. All by default")
    parts = parser.parse_args().parts or PARTS
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in parts:
            PARTS[name]()
