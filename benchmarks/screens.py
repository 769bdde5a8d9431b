"""The first game, up to 3,000 points, on each kind of screen: python -m benchmarks.screens [WORD]

WORD picks the screens whose name has it. Each takes three minutes. Run nothing else meanwhile.
"""

import sys

import torch

from dinobot.games.dino.game import DINO
from dinobot.games.dino.play import Limits, play
from dinobot.games.dino.scoreboard import Scoreboard
from tests.games.dino.chrome.desktop import SETTINGS, game_in

SCORE, MEDDLE_STEPS = 3000, 500

torch.set_num_threads(1)
model, failures = DINO.load_model(), 0
for name, setting in SETTINGS.items():
    if "".join(sys.argv[1:]) not in name:
        continue
    board = Scoreboard()
    with game_in(setting) as game:
        for step in play(game, model.decide, Limits(games=1, max_score=SCORE)):
            board.add(step)
            if setting.meddle and board.steps % MEDDLE_STEPS == 0:
                setting.meddle(game, board.steps // MEDDLE_STEPS)
    failures += board.best < SCORE
    print(name, dict(board.summary()), flush=True)
sys.exit(failures)
