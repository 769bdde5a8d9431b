"""The learner's settings, and reading them as users type them."""

import dataclasses
import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from dinobot.runtime.errors import DinobotError


def plain_name(typed: str) -> str:
    return typed.strip().lower().replace("-", "_")


def by_name(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Return the values under their settings' plain names, and refuse two values for one setting."""
    found: dict[str, Any] = {}
    for typed, value in pairs:
        if found.setdefault(name := plain_name(str(typed)), value) is not value and found[name] != value:
            raise DinobotError(f"The setting {name} is given twice, as {found[name]} and {value}. Give it once.")
    return found


def setting(default: Any, help: str, low: float = 0, high: float = 1, choices: tuple[str, ...] = ()) -> Any:
    return field(default=default, metadata={"help": help, "low": low, "high": high, "choices": choices})


@dataclass(frozen=True)
class Tunable:
    """Fields made by `setting`, which are checked, and can be changed by name."""

    def __post_init__(self) -> None:
        for entry in dataclasses.fields(self):
            _check(entry, getattr(self, entry.name))

    def unused(self) -> dict[str, str]:
        """Return the settings that the others leave without any effect, each with the reason."""
        return {}

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A copy with some settings changed. Values may be text; letter case and `-` for `_` do not matter."""
        entries = {entry.name: entry for entry in dataclasses.fields(self)}
        values = {}
        for name, value in by_name(changes.items()).items():
            if name not in entries:
                near = difflib.get_close_matches(name, entries, n=1)
                remedy = f"Did you mean {near[0]}?" if near else f"The settings are {', '.join(entries)}."
                raise DinobotError(f"There is no setting {name!r}. {remedy}")
            values[name] = _convert(entries[name], value)
        return dataclasses.replace(self, **values)


@dataclass(frozen=True)
class Settings(Tunable):
    observation: str = setting("ink-16x89", "what the network sees, which also picks the network")
    games: int = setting(1024, "games played at once; a round is one step of each", 1, 16_384)
    updates: int = setting(1, "gradient steps a round", 1, 64)
    batch: int = setting(256, "transitions a gradient step", 1, 16_384)
    buffer: int = setting(300_000, "transitions that the replay buffer holds", 100, 10_000_000)
    warmup: int = setting(20_000, "transitions gathered before the first update", 1, 10_000_000)
    priority: float = setting(0.7, "power of a transition's error in its chance of being replayed; 0 is uniform")
    correction: float = setting(1.0, "how fully the loss undoes the bias of that choice")
    discount: float = setting(0.97, "discount a step")
    n_step: int = setting(10, "steps of real rewards in a target; a random action cuts them short", 1, 32)
    double: bool = setting(False, "Double DQN: the learning network picks the action that the target network values")
    dueling: bool = setting(False, "a head that adds a state's value to each action's advantage")
    loss: str = setting("cross-entropy", "the loss", choices=("cross-entropy", "huber"))
    width: int = setting(32, "channels of the first convolution; the other layers grow with it", 4, 512)
    optimiser: str = setting("adamw", "Muon is for the body's matrices; AdamW has the rest", choices=("adamw", "muon"))
    learning_rate: float = setting(0.003, "the step size, which falls to nothing over the budget", 1e-7, 1)
    weight_decay: float = setting(0.01, "weight decay")
    target_every: int = setting(1, "updates between two moves of the target network", 1, 10**6)
    target_rate: float = setting(0.1, "how far it then follows the learning network; 1 is a copy", 1e-6, 1)
    average_rate: float = setting(0.005, "how far the averaged weights, the model, follow it each update", 1e-6, 1)
    explore_least: float = setting(0.001, "chance of a random action in the calmest game", 1e-9, 1)
    explore_most: float = setting(0.05, "chance of a random action in the wildest game", 1e-9, 1)
    margin: float = setting(0.1, "how much better than action 0 another must look to be taken, in outputs", 0, 100)
    check_steps: int = setting(2_000_000, "most steps between two checks of the model", 100, 10**9)

    def __post_init__(self) -> None:
        if self.observation == "pixels":  # its name in Dino's Gymnasium environments
            object.__setattr__(self, "observation", "ink-16x89")
        super().__post_init__()
        if self.buffer < (least := max(self.games * (self.n_step + 16), self.warmup)):
            raise DinobotError(
                f"A buffer of {self.buffer} is too small for these settings. Set buffer={least} or more."
            )

    def unused(self) -> dict[str, str]:
        found = {} if self.priority else {"correction": "with priority=0"}
        return found | ({"explore_least": "with games=1, which explores at explore_most"} if self.games == 1 else {})


def _convert(entry: dataclasses.Field, value: Any) -> Any:
    """The value in the setting's type. What does not convert is left for `_check` to name."""
    text = str(value).strip().lower()
    if entry.type is str:
        return text
    if entry.type is bool:
        return {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}.get(text, value)
    try:
        number = float(text)
    except ValueError:
        return value
    return int(number) if entry.type is int and number.is_integer() else number


def _check(entry: dataclasses.Field, value: Any) -> None:
    low, high, choices = (entry.metadata[key] for key in ("low", "high", "choices"))
    if entry.type is str:
        fits, wanted = value in choices or not choices, " or ".join(choices)  # the game checks the others
    elif entry.type is bool:
        fits, wanted = isinstance(value, bool), "true or false"
    else:
        kinds = (int,) if entry.type is int else (int, float)
        fits = type(value) in kinds and low <= value <= high
        wanted = f"a {'whole ' if entry.type is int else ''}number from {low:,} to {high:,}"
    if not fits:
        raise DinobotError(f"The setting {entry.name} cannot be {value!r}. Give {wanted}.")
