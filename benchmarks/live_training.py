"""Ten minutes of `train --live` from nothing, against random keys: python -m benchmarks.live_training

Both then play the real game. Run nothing else meanwhile.
"""

import tempfile
from contextlib import closing

import numpy as np

from benchmarks.command import dinobot
from dinobot.games.dino.chrome.env import ChromeDino
from dinobot.games.dino.play import Limits, play

rng = np.random.default_rng(0)


def random_keys(observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return rng.integers(3, size=1), np.zeros((1, 3))


with tempfile.TemporaryDirectory() as folder:
    print(dinobot("train", "--live", "--minutes", 10, "--out", folder), flush=True)
    learned = [game["score"] for game in dinobot("play", "--model", folder, "--games", 6, "--max-score", 200)["games"]]
with closing(ChromeDino()) as game:
    chance = [step.score for step in play(game, random_keys, Limits(games=8)) if not step.acted]

shuffled = rng.permuted(np.tile(learned + chance, (100_000, 1)), axis=1)
as_good = np.mean(shuffled[:, : len(learned)].sum(axis=1) >= sum(learned))
print(f"Learned, each game stopped at 200: {learned}, mean {np.mean(learned):.0f}")
print(f"Random keys: {chance}, mean {np.mean(chance):.0f}")
print(f"One-sided permutation test: p = {as_good:.5f}")
