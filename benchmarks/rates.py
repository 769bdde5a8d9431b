"""The first live game, up to 10,000 points, at each refresh rate: python -m benchmarks.rates [HZ ...]

Each takes up to ten minutes, in real time, on a virtual screen with that rate.
"""

import sys

import torch

from dinobot.games.dino.game import DINO
from dinobot.games.dino.play import Limits, play
from dinobot.games.dino.scoreboard import Scoreboard
from tests.games.dino.chrome.desktop import Setting, game_in

SCORE, RATES_HZ = 10_000, (30, 60, 120, 144, 165, 240)

torch.set_num_threads(1)
model, failures = DINO.load_model(), 0
for rate_hz in map(int, sys.argv[1:] or RATES_HZ):
    board = Scoreboard()
    with game_in(Setting(rate_hz=rate_hz)) as game:
        for step in play(game, model.decide, Limits(games=1, max_score=SCORE)):
            board.add(step)
    failures += board.best < SCORE
    print(f"{rate_hz} Hz, and the page counted {game.setup['rate_hz']}:", dict(board.summary()), flush=True)
sys.exit(failures)
