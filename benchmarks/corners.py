"""The time of every command and API entry, at a usual size and ten times that: python -m benchmarks.corners"""

import contextlib
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import gymnasium as gym
import numpy as np

import dinobot
from benchmarks import command
from benchmarks.judges import distinct_openings
from dinobot.boards.board import BOARDS


def games_file(game: str, lines: int) -> str:
    board = BOARDS[game]
    some = [
        "".join(board.moves[move] for move in moves)
        for moves in distinct_openings(board, 100, 6, np.random.default_rng(0))
    ]
    Path("games").write_text("\n".join(some[line % 100] for line in range(lines)))
    return "games"


COMMANDS: dict[str, tuple[int, Callable[[int], tuple]]] = {
    "eval --points N": (100_000, lambda n: ("eval", "--points", n)),
    "eval connect4 --against mcts --games N": (200, lambda n: ("eval", "connect4", "--against", "mcts", "--games", n)),
    "eval othello --games N": (200, lambda n: ("eval", "othello", "--games", n)),
    "analyse connect4, N lines": (10_000, lambda n: ("analyse", "connect4", games_file("connect4", n))),
    "analyse othello, N lines": (10_000, lambda n: ("analyse", "othello", games_file("othello", n))),
    "analyse othello --search N": (600, lambda n: ("analyse", "othello", games_file("othello", 1), "--search", n)),
    "maps --steps N": (1000, lambda n: ("maps", "--steps", n, "--out", "maps.png", "--force")),
    "maps othello --steps N": (1000, lambda n: ("maps", "othello", "--steps", n, "--out", "maps.png", "--force")),
    "play --sim --minutes N": (1, lambda n: ("play", "--sim", "--minutes", n)),
    "train treacherous-turn --episodes N": (4000, lambda n: ("train", "treacherous-turn", "--episodes", n)),
    "sweep treacherous-turn --seeds N": (2, lambda n: ("sweep", "treacherous-turn", "--seeds", n)),
    "eval treacherous-turn --explain": (0, lambda _: ("eval", "treacherous-turn", "--explain")),
    "play treacherous-turn --gif": (0, lambda _: ("play", "treacherous-turn", "--gif", "turn.gif", "--force")),
}


def seconds(work: Callable[[], object]) -> float:
    began_at = time.perf_counter()
    work()
    return time.perf_counter() - began_at


def until_playing() -> None:
    play = [sys.executable, "-m", "dinobot", "play", "--max-score", "1"]
    with subprocess.Popen(play, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        print(
            f"play, until its first game: {seconds(lambda: any('Playing in' in line for line in process.stderr)):.1f} s"
        )


def steps_a_second(env: gym.Env | gym.vector.VectorEnv, count: int) -> float:
    actions = [env.action_space.sample() for _ in range(100)]

    def play(rounds: int) -> None:
        env.reset(seed=0)
        for number in range(rounds):
            _, _, ended, timed_out, _ = env.step(actions[number % 100])
            if count == 1 and (ended or timed_out):
                env.reset()

    play(1)
    rounds = max(2, round(20 * 0.5 / seconds(lambda: play(20))))
    return rounds * count / seconds(lambda: play(rounds))


def api() -> None:
    for observation in ("pixels", "state", "pictures"):
        rates = [steps_a_second(gym.make("dinobot/Dino-v0", observation=observation), 1)]
        rates += [steps_a_second(gym.make_vec("dinobot/Dino-v0", n, observation=observation), n) for n in (64, 640)]
        print(f"Dino-v0, {observation}: one game, 64, 640:", *(f"{rate:,.0f}" for rate in rates), "steps a second")
    print(f"TreacherousTurn-v0: {steps_a_second(gym.make('dinobot/TreacherousTurn-v0'), 1):,.0f} steps a second")
    model = dinobot.load_model()
    calls = {
        "evaluate(model, points=N)": (100_000, lambda n: dinobot.evaluate(model, points=n)),
        "evaluate(function, points=N)": (100_000, lambda n: dinobot.evaluate(lambda _: 0, points=n)),
        "play(model, sim=True, minutes=N)": (1, lambda n: dinobot.play(model, sim=True, minutes=n)),
        "train('connect4', steps=N)": (5000, lambda n: dinobot.train("connect4", steps=n)),
    }
    for name, (size, call) in calls.items():
        print(f"{name}, N = {size:,}:", *(f"{seconds(lambda: call(n)):.1f} s" for n in (size, 10 * size)))  # noqa: B023


def commands() -> None:
    ask = [str(Path(sys.executable).with_name("dinobot")), "--help"]
    times = [seconds(lambda: subprocess.run(ask, capture_output=True, check=True)) for _ in range(5)]
    print(f"--help: {statistics.median(times):.2f} s")
    until_playing()
    for name, (size, arguments) in COMMANDS.items():
        results = [command.dinobot(*arguments(n)) for n in sorted({size, 10 * size})]
        print(
            f"{name}, N = {size:,}:",
            *(f"{each['wall_s']:.1f} s, {each['peak_mb']} MB;" for each in results),
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        commands()
        api()
