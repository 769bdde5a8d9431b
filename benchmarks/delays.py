"""How long a delay from picture to key the bot can learn to live with: python -m benchmarks.delays"""

import tempfile
from pathlib import Path

import torch

from benchmarks.command import dinobot
from benchmarks.scoring import claimed, totals_of
from dinobot.games.dino.game import DINO

STEPS, POINTS = 4_000_000, 1_000_000
PRACTISED_MS, PLAYED_MS = (80, 140, 200), (40, 80, 110, 140, 170, 200)

torch.set_num_threads(1)
for longest_ms in PRACTISED_MS:
    with tempfile.TemporaryDirectory() as folder:
        dinobot("train", "--steps", STEPS, "--threads", 1, "--set", f"max_delay={longest_ms}", "--out", folder)
        model = DINO.load_model(Path(folder))
    row = [totals_of(model, POINTS, delay_ms) for delay_ms in PLAYED_MS]
    print(f"| {longest_ms} |", " | ".join(f"{claimed(t.points, t.crashes):,.0f}" for t in row), "|", flush=True)
