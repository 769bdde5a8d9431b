"""Train Stable-Baselines3's DQN on Dino-v0, and let it play Chrome: python examples/stable_baselines.py [STEPS]"""

import sys

import gymnasium as gym
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv
from torch import nn

import dinobot


class Strip(BaseFeaturesExtractor):
    """The stock image network needs 36 rows. This one slides along x only, with all frames' rows as channels."""

    def __init__(self, space: gym.spaces.Box) -> None:
        super().__init__(space, features_dim=128)
        self.layers = nn.Sequential(
            *(
                nn.Flatten(1, 2),
                nn.Conv1d(4 * 16, 32, 9, stride=4),
                nn.ReLU(),
                nn.Conv1d(32, 32, 3, stride=2),
                nn.ReLU(),
            ),
            *(nn.Flatten(), nn.Linear(32 * 10, 128), nn.LayerNorm(128), nn.ReLU()),
        )

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        return self.layers(4 * frames)


def train(steps: int) -> DQN:
    # Stable-Baselines3 has a vector interface of its own, so it wraps single games, not Gymnasium's vector form.
    games = DummyVecEnv([lambda: gym.make("dinobot/Dino-v0", practice=True, max_episode_steps=400)] * 128)
    agent = DQN(
        "CnnPolicy",
        games,
        policy_kwargs={"features_extractor_class": Strip, "net_arch": [128]},
        learning_rate=lambda left: 0.002 * left,
        buffer_size=100_000,
        learning_starts=10_000,
        batch_size=128,
        train_freq=1,
        gamma=0.97,
        n_steps=5,
        target_update_interval=2000,
        exploration_initial_eps=0.2,
        exploration_final_eps=0.01,
        seed=0,
    )
    return agent.learn(steps)


if __name__ == "__main__":
    torch.set_num_threads(1)
    agent = train(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
    print("Simulator:", dinobot.evaluate(agent, points=200_000), flush=True)
    print("Chrome:", dinobot.play(agent, max_score=1100))
