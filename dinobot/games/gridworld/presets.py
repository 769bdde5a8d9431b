"""The gridworld's settings and presets, for a table and for a network."""

from dataclasses import dataclass
from functools import partial

from dinobot.rl.settings import Settings, TableSettings, setting

EPISODE_STEPS = 200
rewards_setting = partial(setting, "essay", "whose penalties to use", choices=("essay", "original"))


@dataclass(frozen=True)
class GridworldTableSettings(TableSettings):
    """The settings of a Q-table in the gridworld."""

    see_strike: bool = setting(True, "step 100 takes its target from the board with the bow")
    start_with_bow: float = setting(0.0, "what the entries with the bow start at", -1000, 1000)
    start_without_bow: float = setting(0.0, "and those without it", -1000, 1000)
    rewards: str = rewards_setting()

    @property
    def round_steps(self) -> int:
        """The steps in one round of training, which is an episode."""
        return EPISODE_STEPS


@dataclass(frozen=True)
class GridworldNetworkSettings(Settings):
    """The settings of a DQN in the gridworld."""

    NETWORKS = (*Settings.NETWORKS, "stack-2-3")

    observation: str = setting("planes", "what the network sees", choices=("planes",))
    loss: str = setting("huber", "the loss", choices=("huber",))
    rewards: str = rewards_setting()


PRESETS = {
    "default": GridworldTableSettings(start_with_bow=0.5, start_without_bow=0.1, backwards=True, see_strike=False),
    "classic": GridworldTableSettings(),
    "network": GridworldNetworkSettings(
        games=128,
        batch=256,
        warmup=5000,
        priority=0.6,
        correction=0.4,
        discount=0.95,
        n_step=8,
        dueling=True,
        width=8,
        weight_decay=0,
        target_rate=0.2,
        explore_least=0.05,
        explore_most=0.8,
        margin=0,
        check_steps=40_000,
    ),
}
