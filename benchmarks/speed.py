"""Training steps a second, with and without what makes it fast: python -m benchmarks.speed"""

import time
from unittest.mock import patch

import torch

from dinobot.games.dino.game import DINO
from dinobot.games.dino.training import practise
from dinobot.rl import networks
from dinobot.rl.model import Model
from dinobot.rl.trainer import DQNTrainer

SECONDS = 3
torch.set_num_threads(1)


def steps_per_second(preset: str, threads: int) -> float:
    # A small buffer is soon full. Until then, the system's first touch of its memory would be timed too.
    settings = DINO.preset(preset).changed(
        {"buffer": 50 * DINO.preset(preset).games, "warmup": 100, "small_updates": 0}
    )
    model = Model.untrained(DINO.task(settings.observation), settings, 0)
    trainer = DQNTrainer(model, practise, settings, 0, torch.device("cpu"), threads)
    trainer.start()
    while trainer.steps < 1.2 * settings.buffer:
        trainer.advance(0)
    first, began_at = trainer.steps, time.perf_counter()
    while (seconds := time.perf_counter() - began_at) < SECONDS:
        trainer.advance(0)
    trainer.close()
    return (trainer.steps - first) / seconds


print(f"default preset: {steps_per_second('default', 2):,.0f}")
print(f"  on one core: {steps_per_second('default', 1):,.0f}")
print(f"classic preset: {steps_per_second('classic', 2):,.0f}")
with patch.object(networks, "HAS_BFLOAT16", False):
    print(f"default preset without bfloat16: {steps_per_second('default', 2):,.0f}")
    print(f"classic preset without bfloat16: {steps_per_second('classic', 2):,.0f}")
with patch("dinobot.games.dino.networks._suits_sparse", lambda strips: False):
    print(f"default preset without the sparse convolution: {steps_per_second('default', 2):,.0f}")
