"""Time to solve Gymnasium's environments, beside Stable-Baselines3's DQN: python -m benchmarks.zoo [ID ...]

Each run has one core and ten minutes at most. Whenever its training time has grown by a tenth, the clock is stopped and
its policy plays 20 games. If those reach the wanted return, 100 other games must reach it too. It needs the extra
`benchmarks`.
"""

import argparse
import math
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
from stable_baselines3 import DQN

import dinobot
from dinobot.experiment.budget import Budget
from dinobot.experiment.plan import Plan
from dinobot.experiment.training import open_run
from dinobot.games import find_game

LIMIT_S = 600
WANTED = {"CartPole-v1": 475, "Acrobot-v1": -100, "LunarLander-v3": 200}
# The tuned settings of RL Baselines3 Zoo 2.9.2. `explore_steps` is its exploration fraction times its number of steps.
SHARED = {"learning_rate": 6.3e-4, "batch_size": 128, "buffer_size": 50_000, "learning_starts": 0, "train_freq": 4}
SHARED |= {"target_update_interval": 250, "gradient_steps": -1, "exploration_final_eps": 0.1, "explore_steps": 12_000}
CARTPOLE = {"learning_rate": 2.3e-3, "batch_size": 64, "buffer_size": 100_000, "learning_starts": 1000}
CARTPOLE |= {"train_freq": 256, "target_update_interval": 10, "gradient_steps": 128}
CARTPOLE |= {"exploration_final_eps": 0.04, "explore_steps": 8000}
ZOO = {"CartPole-v1": CARTPOLE, "Acrobot-v1": SHARED, "LunarLander-v3": SHARED}


class Stopwatch:
    """Times a training run from its first step, and stops while it tests the policy."""

    def __init__(self, name: str) -> None:
        self.name, self.solved_s, self._began_at, self._next_s = name, math.inf, None, 1.0

    def goes_on(self, **player: Any) -> bool:
        self._began_at = self._began_at or time.perf_counter()
        if (seconds := time.perf_counter() - self._began_at) >= self._next_s:
            if all(self._mean_return(games, player) >= WANTED[self.name] for games in (20, 100)):
                self.solved_s = seconds
            self._began_at, self._next_s = time.perf_counter() - seconds, 1.1 * seconds
        return seconds < LIMIT_S and self.solved_s == math.inf

    def _mean_return(self, games: int, player: dict[str, Any]) -> float:
        return dinobot.evaluate(**player, games=games, seed=games).mean_return


def ours(name: str, seed: int) -> float:
    game, watch = find_game(f"gym:{name}"), Stopwatch(name)
    plan = Plan(game, game.preset("default"), seed, threads=1)
    with tempfile.TemporaryDirectory() as folder, open_run(plan, Path(folder)) as run:
        rounds = run.train(Budget(minutes=2 * LIMIT_S / 60))  # its own clock counts the tests too
        while next(rounds, None) and watch.goes_on(player=run.trainer.model()):
            pass
        rounds.close()
    return watch.solved_s


def theirs(name: str, seed: int) -> float:
    settings, watch, steps = dict(ZOO[name]), Stopwatch(name), 10**9
    settings["exploration_fraction"] = settings.pop("explore_steps") / steps
    agent = DQN("MlpPolicy", name, policy_kwargs={"net_arch": [256, 256]}, seed=seed, device="cpu", **settings)
    agent.learn(steps, callback=lambda *_: watch.goes_on(player=f"gym:{name}", policy=agent), log_interval=None)
    return watch.solved_s


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(WANTED))
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    for name in arguments.names:
        for learner in (ours, theirs):
            times = [f"{learner(name, seed):.1f}" for seed in range(1, arguments.seeds + 1)]
            print(f"{name}, {learner.__name__}: seconds by seed: {' / '.join(times)}", flush=True)
