"""The learner's settings, and reading them as users type them."""

import dataclasses
import difflib
import math
import tomllib
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

from dinobot.rl.task import DEFAULT
from dinobot.runtime.errors import DinobotError

FIRST_N_STEP = 3  # where n grows during a run, it starts here
PARTS = ("observation", "network", "reward")  # the settings that can name a function of the user's
SMALL_PER_BATCH = 4  # small updates that take the place of a usual one


def plain_name(typed: str) -> str:
    """Return a setting's name as the code spells it, whatever its letter case, and with `_` for `-`."""
    return typed.strip().lower().replace("-", "_")


def by_name(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Return the values under their settings' plain names, and refuse two values for one setting."""
    found: dict[str, Any] = {}
    for typed, value in pairs:
        if found.setdefault(name := plain_name(str(typed)), value) is not value and found[name] != value:
            raise DinobotError(f"The setting {name} is given twice, as {found[name]} and {value}. Give it once.")
    return found


def read_config(path: Path | None) -> dict[str, Any]:
    """Return the settings in a TOML file."""
    try:
        return by_name(tomllib.loads(path.read_text(encoding="utf-8-sig")).items()) if path else {}
    except UnicodeDecodeError:
        raise DinobotError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise DinobotError(f'{path} is not TOML: {error}. Write lines such as batch = 128 or loss = "huber".') from None


def split_assignments(texts: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield the name and the value in each NAME=VALUE."""
    for text in texts:
        name, equals, value = text.partition("=")
        if not equals:
            raise DinobotError(f"--set {text} has no value. Write --set NAME=VALUE.")
        yield plain_name(name), value


def setting(
    default: Any,
    help: str,
    low: float = 0,
    high: float = 1,
    choices: tuple[str, ...] = (),
    symbol: str = "",
    sb3: str = "",
) -> Any:
    """Declare a setting. `symbol` is the textbook's letter for it, and `sb3` its name in Stable-Baselines3's DQN."""
    facts = {"help": help, "low": low, "high": high, "choices": choices, "symbol": symbol, "sb3": sb3}
    return field(default=default, metadata=facts)


@dataclass(frozen=True)
class Tunable:
    """The base of all settings. Its fields are made by `setting`; they are checked, and can be changed by name."""

    def __post_init__(self) -> None:
        for entry in dataclasses.fields(self):
            _check(entry, getattr(self, entry.name))

    def unused(self) -> dict[str, str]:
        """Return the settings that the others leave without any effect, each with the reason."""
        return {}

    def describe(self) -> Iterator[str]:
        """Yield a line of help for each setting, with its value here."""
        for entry in dataclasses.fields(self):
            facts = entry.metadata
            others = ", ".join(filter(None, (facts["symbol"], facts["sb3"] and f"SB3's {facts['sb3']}")))
            choices = f": {', '.join(facts['choices'])}" * bool(facts["choices"])
            yield f"{entry.name}={getattr(self, entry.name)}{f' ({others})' * bool(others)}: {facts['help']}{choices}"

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """Return a copy with some settings changed. Values may be text; letter case and `-` for `_` do not matter."""
        entries = {entry.name: entry for entry in dataclasses.fields(self)}
        values = {}
        for name, value in by_name(changes.items()).items():
            if name not in entries:
                ours = [key for key, entry in entries.items() if name in _other_names(entry)]
                near = difflib.get_close_matches(name, entries, n=1)
                remedy = f"Did you mean {near[0]}?" if near else f"The settings are {', '.join(entries)}."
                remedy = f"Here it is called {' or '.join(ours)}." if ours else remedy
                raise DinobotError(f"There is no setting {name!r}. {remedy}")
            values[name] = _convert(entries[name], value)
        return dataclasses.replace(self, **values)


@dataclass(frozen=True)
class Settings(Tunable):
    """The settings of the DQN."""

    NETWORKS: ClassVar[tuple[str, ...]] = (DEFAULT, "mlp", "cnn")  # the built-in ones
    REWARDS: ClassVar[tuple[str, ...]] = (DEFAULT,)
    # What any other reward changes, unless the user says otherwise. Its values have no known range, so no logits.
    FOR_OWN_REWARD: ClassVar[dict[str, Any]] = {"loss": "huber", "margin": 0}

    observation: str = setting("", "what the network sees")
    network: str = setting(DEFAULT, "the network: the observation's usual one, another built-in one, or your function")
    reward: str = setting(DEFAULT, "the reward: the game's own, or your function")
    games: int = setting(1024, "games that are played at once; a round is one step of each", 1, 16_384, sb3="n_envs")
    updates: int = setting(1, "gradient steps in each round", 1, 64, sb3="gradient_steps")
    update_every: int = setting(1, "only every so many rounds has gradient steps", 1, 1000, sb3="train_freq")
    batch: int = setting(256, "transitions in each gradient step", 1, 16_384, sb3="batch_size")
    small_updates: int = setting(0, "so many first updates come four times as often, on a quarter of a batch", 0, 10**9)
    buffer: int = setting(300_000, "transitions that the replay buffer holds", 100, 10_000_000, sb3="buffer_size")
    warmup: int = setting(20_000, "transitions to gather before the first update", 1, 10**7, sb3="learning_starts")
    priority: float = setting(0.7, "prioritised replay: the exponent on a transition's error; 0 is uniform", symbol="α")
    correction: float = setting(1.0, "the exponent of the importance weights; 1 undoes all of that bias", symbol="β")
    discount: float = setting(0.97, "the discount factor for each step", symbol="γ", sb3="gamma")
    n_step: int = setting(10, "rewards in an n-step target; a random action ends it", 1, 32, symbol="n", sb3="n_steps")
    n_step_every: int = setting(0, "n starts at 3 and grows by one after so many updates; 0 keeps it fixed", 0, 10**6)
    double: bool = setting(False, "Double DQN: the online network picks the action that the target network values")
    dueling: bool = setting(False, "a dueling head, which adds the state's value to each action's advantage")
    loss: str = setting("cross-entropy", "the loss function", choices=("cross-entropy", "huber"))
    width: int = setting(32, "channels of the first layer; the other layers grow with it", 4, 512)
    optimiser: str = setting("adamw", "AdamW throughout, or Muon for the body's matrices", choices=("adamw", "muon"))
    learning_rate: float = setting(
        0.003, "the first step size; it falls to 0 over the budget", 1e-7, symbol="α", sb3="learning_rate"
    )
    weight_decay: float = setting(0.01, "decoupled weight decay, as in AdamW")
    target_every: int = setting(
        1, "updates between moves of the target network", 1, 10**6, sb3="target_update_interval"
    )
    target_rate: float = setting(
        0.1, "how far it then moves towards the online network; 1 copies", 1e-6, symbol="τ", sb3="tau"
    )
    average_rate: float = setting(0.005, "the same, at every update, for the averaged network, which is saved", 1e-6)
    explore_least: float = setting(
        0.001,
        "the chance of a random action in the game that explores least",
        1e-9,
        symbol="ε",
        sb3="exploration_final_eps",
    )
    explore_most: float = setting(
        0.05,
        "that chance in the game that explores most; each game keeps its own",
        1e-9,
        symbol="ε",
        sb3="exploration_initial_eps",
    )
    margin: float = setting(0.1, "how far another action's output must exceed that of action 0 to be taken", 0, 100)
    margin_share: float = setting(1.0, "the share of that margin which the actor uses while it trains")
    check_steps: int = setting(2_000_000, "the most steps between two checks of the model", 100, 10**9)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.buffer < (least := max(self.games * (self.n_step + 16), self.warmup)):
            raise DinobotError(
                f"A buffer of {self.buffer} is too small for these settings. Set buffer={least} or more."
            )
        if self.has_own_reward and self.loss != "huber":
            raise DinobotError(
                f"The loss {self.loss} needs values of a known range, which the reward {self.reward} does not have. "
                "Leave out loss."
            )

    @property
    def has_own_reward(self) -> bool:
        return self.reward.lower() not in self.REWARDS

    def changed(self, changes: Mapping[str, Any]) -> Self:
        changes = by_name(changes.items())
        becomes_own = str(changes.get("reward", self.reward)).strip().lower() not in self.REWARDS
        return super().changed(self.FOR_OWN_REWARD | changes if becomes_own and not self.has_own_reward else changes)

    @property
    def search_ranking(self) -> float | None:
        """None if the network picks the actions. If a search does, the weight in the loss of learning its order."""
        return None

    @property
    def imitation_weight(self) -> float:
        """The weight in the loss of copying a demonstrated action."""
        return 0.0

    @property
    def hold_rate(self) -> float:
        """How readily the actor holds a random action; see `Holds`."""
        return 0.0

    @property
    def round_steps(self) -> int:
        """The steps in one round of training."""
        return self.games

    def unused(self) -> dict[str, str]:
        found = {} if self.priority else {"correction": "with priority=0"}
        if self.network not in self.NETWORKS:
            found |= dict.fromkeys(("width", "dueling"), "with a network of your own")
        found |= {} if self.margin else {"margin_share": "with margin=0"}
        found |= {"n_step_every": f"with n_step={self.n_step}"} if self.n_step <= FIRST_N_STEP else {}
        return found | ({"explore_least": "with games=1, which explores at explore_most"} if self.games == 1 else {})


@dataclass(frozen=True)
class TableSettings(Tunable):
    """The settings of tabular Q-learning."""

    observation: str = setting("state", "what the table is indexed by", choices=("state",))
    learning_rate: float = setting(0.9, "how far an entry moves towards its target", 1e-7, symbol="α")
    discount: float = setting(0.95, "the discount factor for each step", 0, 0.999, symbol="γ", sb3="gamma")
    explore: float = setting(0.1, "in episode i, an action is random with this chance over ln(i + 2)", symbol="ε")
    noise: float = setting(1.0, "else it is the best under Gaussian noise of this deviation over i + 1", 0, 1000)
    backwards: bool = setting(False, "after each episode, learn from its steps again, the last one first")
    see_strike: bool = setting(True, "the step before the clock strikes bootstraps from the state after it")
    check_steps: int = setting(20_000, "most steps between two checks of the model", 100, 10**9)

    def random_chance(self, episode: int) -> float:
        """Return ε in this episode."""
        return min(self.explore / math.log(episode + 2), 1.0)


def _other_names(entry: dataclasses.Field) -> set[str]:
    """Return what others call a setting: its symbol, that symbol spelt out, and its name in Stable-Baselines3."""
    symbol = entry.metadata["symbol"]
    spelt = unicodedata.name(symbol).split()[-1].lower() if symbol else ""
    return {symbol, spelt, entry.metadata["sb3"]} - {""}


def _convert(entry: dataclasses.Field, value: Any) -> Any:
    """Return the value in the setting's type. What does not convert is left for `_check` to name."""
    text = str(value).strip().lower()
    if entry.type is str:  # the name of a user's function keeps its letter case
        return str(value).strip() if entry.name in PARTS and not entry.metadata["choices"] else text
    if entry.type is bool:
        return {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}.get(text, value)
    try:
        number = float(text)
    except ValueError:
        return value
    return int(number) if entry.type is int and number.is_integer() else number


def _check(entry: dataclasses.Field, value: Any) -> None:
    """Refuse a value that is outside the setting's range or choices."""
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
