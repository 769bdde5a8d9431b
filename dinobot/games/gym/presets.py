"""The settings for a Gymnasium environment. None of them depends on the scale of its rewards or observations."""

from dataclasses import dataclass, replace

from dinobot.rl.settings import Settings, setting

MAX_BUFFER_BYTES = 10**9


@dataclass(frozen=True)
class GymSettings(Settings):
    """The learner's settings, with those fixed that an unknown range of values leaves no choice in."""

    observation: str = setting("own", "what the network sees: the environment's own observation", choices=("own",))
    loss: str = setting("huber", "the loss", choices=("huber",))


# Targets are short and the buffer small, because an n-step target holds the choices of the policy that played it.
DEFAULT = GymSettings(
    games=16,
    batch=128,
    buffer=50_000,
    warmup=1000,
    priority=0,
    discount=0.99,
    n_step=3,
    dueling=True,
    learning_rate=0.001,
    average_rate=0.01,
    explore_least=0.01,
    explore_most=0.4,
    margin=0,
    check_steps=20_000,
)


def presets_for(observation_bytes: int, is_picture: bool) -> dict[str, GymSettings]:
    """Return the presets. Pictures get smaller batches, and a buffer that fits in a gigabyte."""
    buffer = max(min(DEFAULT.buffer, MAX_BUFFER_BYTES // observation_bytes), 2 * DEFAULT.warmup)
    return {"default": replace(DEFAULT, buffer=buffer, batch=32 if is_picture else DEFAULT.batch)}
