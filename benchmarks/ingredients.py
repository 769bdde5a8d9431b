"""What each ingredient of the default preset is worth, over three seeds: python -m benchmarks.ingredients

Each row changes one thing and trains for the same number of steps, so the table does not depend on the machine's speed.
"""

import argparse
import multiprocessing
import statistics
from itertools import product

import numpy as np
import torch

from benchmarks.scoring import claimed, totals_of
from dinobot.games.dino.game import DINO
from dinobot.games.dino.sim.env import SimulatedDinos
from dinobot.games.dino.sim.timing import PRACTICE
from dinobot.games.dino.training import PRACTICE_STEPS
from dinobot.rl.actor import act
from dinobot.rl.model import Model
from dinobot.rl.trainer import DQNTrainer

SEEDS = (1, 2, 3)
ROWS = {  # changes to the settings or to the practice games
    "the default preset": {},
    "Huber loss for cross-entropy": {"loss": "huber", "margin": 0.001},
    "one-step targets": {"n_step": 1},
    "uniform replay": {"priority": 0},
    "no averaged weights": {"average_rate": 1},
    "no target network": {"target_rate": 1},
    "no weight decay": {"weight_decay": 0},
    "no margin": {"margin": 0},
    "normal starts": {"head_start": False},
    "the timing of `eval`": {"roughness": 1.0, "min_delay_ms": 15.0, "max_delay_ms": 60.0},
    "no crowded games": {"crowded": 0.0},
    "60 Hz only": {"rates_hz": np.array([60.0])},
    "with Double DQN": {"double": True},
    "with a dueling head": {"dueling": True},
}


def measure(job: tuple[dict, int, int]) -> tuple[float, float]:
    """Points per crash, and key-downs a second."""
    changes, seed, steps = job
    practice = PRACTICE._replace(**{name: changes[name] for name in changes.keys() & PRACTICE._fields})
    settings = DINO.preset("default").changed({name: changes[name] for name in changes.keys() - PRACTICE._fields})

    def actor(*given):
        return act(SimulatedDinos(settings.games, practice, PRACTICE_STEPS), *given)

    model = Model.untrained(DINO.task(settings.observation), settings, seed)
    trainer = DQNTrainer(model, actor, settings, seed, torch.device("cpu"), threads=1)
    trainer.start()
    while trainer.steps < steps:
        trainer.advance(trainer.steps / steps)
    totals = totals_of(trainer.model(), 1_000_000)
    return claimed(totals.points, totals.crashes), totals.key_downs / totals.seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1_000_000)
    parser.add_argument("--processes", type=int, default=2)
    arguments = parser.parse_args()
    with multiprocessing.get_context("spawn").Pool(arguments.processes) as pool:
        results = pool.imap(measure, product(ROWS.values(), SEEDS, [arguments.steps]))
        for name in ROWS:
            figures, keys = zip(*(next(results) for _ in SEEDS), strict=True)
            each = " / ".join(f"{figure:,.0f}" for figure in figures)
            print(
                f"| {name} | {statistics.median(figures):,.0f} | {each} | {statistics.median(keys):.1f} |", flush=True
            )
