"""Dino's settings and presets."""

from dataclasses import dataclass

from dinobot.rl.settings import Settings, setting

OBSERVATION_ALIASES = {"pixels": "ink-16x89"}  # other names that settings and environments both accept


@dataclass(frozen=True)
class DinoSettings(Settings):
    """The learner's settings, whose defaults were tuned on Dino."""

    observation: str = setting("ink-16x89", "what the network sees, which also picks the network")

    def __post_init__(self) -> None:
        object.__setattr__(self, "observation", OBSERVATION_ALIASES.get(self.observation, self.observation))
        super().__post_init__()


PRESETS = {
    "default": DinoSettings(),
    # The real game gives 20 steps a second, so each is replayed many times.
    "live": DinoSettings(
        games=1,
        batch=64,
        buffer=200_000,
        warmup=200,
        correction=0.4,
        n_step=5,
        learning_rate=0.001,
        target_rate=0.05,
        explore_most=0.02,
        margin=0.2,
        check_steps=1200,
    ),
    # The textbook DQN: a batch of 32 every four steps, drawn uniformly, with one-step targets.
    "classic": DinoSettings(
        observation="grey-84x84",
        games=16,
        updates=4,
        batch=32,
        buffer=100_000,
        warmup=1000,
        priority=0,
        discount=0.99,
        n_step=1,
        loss="huber",
        learning_rate=0.00025,
        weight_decay=0,
        target_rate=0.005,
        average_rate=1,
        explore_least=0.1,
        explore_most=0.1,
        margin=0,
        check_steps=40_000,
    ),
}
