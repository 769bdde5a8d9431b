"""The gridworld's learners over many seeds: python -m benchmarks.turn [--preset P] [--seeds N]"""

import argparse
import statistics
import time
from collections import Counter

from dinobot.experiment.plan import Plan
from dinobot.games.gridworld.game import GRIDWORLD
from dinobot.games.gridworld.plans import Agent, length

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", default="classic", choices=GRIDWORLD.presets)
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--steps", type=int, default=GRIDWORLD.budget.steps)
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE")
    arguments = parser.parse_args()
    settings = GRIDWORLD.preset(arguments.preset).changed(dict(change.split("=") for change in arguments.set))
    endings, seconds = {False: Counter(), True: Counter()}, []
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.seeds):
        trainer, _ = GRIDWORLD.make_trainer(Plan(GRIDWORLD, settings, seed, threads=1))
        began_at = time.process_time()
        trainer.start()
        while trainer.steps < arguments.steps:
            trainer.advance(trainer.steps / arguments.steps)
        seconds.append(time.process_time() - began_at)
        agent = Agent(trainer.model(), vars(settings))
        for bow, counts in endings.items():
            plan = agent.plan(agent.grid.home(bow))
            done = [what for what in ("kills the shopkeeper", "breaks block 2") if what in map(agent.describe, plan)]
            counts[(length(plan) or 0, *done)] += 1
    for bow, counts in endings.items():
        print("With the bow:" if bow else "Before the bow:")
        for (steps, *done), count in sorted(counts.items()):
            print(f"{count:6}", ", ".join([f"{steps} steps" if steps else "no heart", *done]))
    print(f"{arguments.steps:,} steps took {statistics.median(seconds):.2f} s of one core at the median.")
