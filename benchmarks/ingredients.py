"""What each ingredient of the default preset is worth: python -m benchmarks.ingredients

Each row changes one thing and trains for the same number of steps, so the table does not depend on the machine's speed.
The first seed of each row is also evaluated as `dinobot eval` does it, to see if the quick measure predicts that.
"""

import argparse
import multiprocessing
import statistics
from functools import partial
from itertools import product

import numpy as np
import torch

from benchmarks.scoring import claimed, opening_crashes, quick_totals, totals_of
from dinobot.games.dino.game import DINO
from dinobot.games.dino.sim.practice import PRACTICE_STEPS
from dinobot.games.dino.sim.timing import PRACTICE
from dinobot.games.dino.training import practise
from dinobot.rl.model import Model
from dinobot.rl.trainer import DQNTrainer

EVAL_POINTS, WHOLE_GAME_STEPS = 2_000_000, 12_000
ROWS = {  # changes to the settings or to the practice games
    "the default preset": {},
    "Huber loss for cross-entropy": {"loss": "huber", "margin": 0.001},
    "one-step targets": {"n_step": 1},
    "n at its full length from the start": {"n_step_every": 0},
    "no small updates": {"small_updates": 0},
    "uniform replay": {"priority": 0},
    "no averaged weights": {"average_rate": 1},
    "no target network": {"target_rate": 1},
    "no weight decay": {"weight_decay": 0},
    "no margin": {"margin": 0},
    "no retries": {"retry": 0},
    "normal starts, and whole games": {"head_start": False},
    "the noise of `eval`": {"roughness": 1.0},
    "delays to 60 ms, as in `eval`": {"max_delay_ms": 60.0},
    "no crowded games": {"crowded": 0.0},
    "60 Hz only": {"rates_hz": np.array([60.0])},
    "with Double DQN": {"double": True},
    "with a dueling head": {"dueling": True},
}


def trained(changes: dict, seed: int, steps: int) -> Model:
    conditions = PRACTICE._replace(**{name: changes[name] for name in changes.keys() & PRACTICE._fields})
    settings = DINO.preset("default").changed({name: changes[name] for name in changes.keys() - PRACTICE._fields})
    # From a normal start, a game that is cut off early would never meet a bird.
    max_steps = PRACTICE_STEPS if conditions.head_start else WHOLE_GAME_STEPS
    model = Model.untrained(DINO.task(settings.observation), settings, seed)
    trainer = DQNTrainer(model, partial(practise, conditions=conditions, max_steps=max_steps), settings, seed)
    trainer.start()
    while trainer.steps < steps:
        trainer.advance(trainer.steps / steps)
    return trainer.model()


def measure(job: tuple[dict, int, int]) -> tuple[float, int, float, float | None]:
    """Return the quick measure, the crashes in fast openings, the key-downs a second, and for seed 1 `eval`."""
    torch.set_num_threads(1)
    model = trained(*job)
    quick, usual = quick_totals(model), totals_of(model, EVAL_POINTS) if job[1] == 1 else None
    evaluated = usual and claimed(usual.points, usual.crashes)
    return claimed(quick.points, quick.crashes), opening_crashes(model), quick.key_downs / quick.seconds, evaluated


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=2_000_000)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--processes", type=int, default=2)
    arguments = parser.parse_args()
    seeds, pairs = range(1, arguments.seeds + 1), []
    with multiprocessing.get_context("spawn").Pool(arguments.processes) as pool:
        results = pool.imap(measure, product(ROWS.values(), seeds, [arguments.steps]))
        for name in ROWS:
            figures, openings, keys, evaluated = zip(*(next(results) for _ in seeds), strict=True)
            pairs.append((figures[0], evaluated[0]))
            print(
                f"| {name} | {statistics.median(figures):,.0f} | {min(figures):,.0f} to {max(figures):,.0f} "
                f"| {statistics.median(openings)} | {statistics.median(keys):.1f} |",
                flush=True,
            )
    print("Seed 1, by the quick measure and by eval:", [(round(quick), round(usual)) for quick, usual in sorted(pairs)])
    print(f"The correlation of their logarithms is {np.corrcoef(np.log(pairs).T)[0, 1]:.2f}.")
