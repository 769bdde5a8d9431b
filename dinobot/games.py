"""The table of games, which joins each to the learner."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dinobot.dino import observation
from dinobot.dino.env import SimulatedDinos
from dinobot.dino.evaluate import Tally, play_out
from dinobot.dino.keys import ACTION_NAMES
from dinobot.dino.simulator import Simulator
from dinobot.dino.timing import Conditions
from dinobot.errors import DinobotError
from dinobot.learn.actor import Actor, Played, act
from dinobot.learn.folder import MODEL
from dinobot.learn.model import Model
from dinobot.learn.settings import Settings
from dinobot.learn.task import Task
from dinobot.rates import Rate, per_event

# A wheel carries the models inside the package; a checkout keeps them beside it.
PACKAGE = Path(__file__).parent
SHIPPED = PACKAGE / "models" if (PACKAGE / "models").is_dir() else PACKAGE.parent / "models"


@dataclass(frozen=True)
class Game:
    task: Task
    presets: dict[str, Settings]
    actor: Actor
    measure: str
    check: Callable[[Model, int], Rate]  # scores a model during training, given the run's seed

    def model_path(self, given: Path | None) -> Path:
        """The file that `--model` means: itself, a run folder's best, or the shipped one."""
        if given is None:
            return SHIPPED / f"{self.task.game}.safetensors"
        return given / MODEL if given.is_dir() else given

    def load_model(self, given: Path | None = None) -> Model:
        return Model.load(self.model_path(given), self.task)

    def preset(self, name: str) -> Settings:
        if name.lower() not in self.presets:
            raise DinobotError(f"There is no preset {name!r} for {self.task.game}. Give {' or '.join(self.presets)}.")
        return self.presets[name.lower()]


# Practice is harder than `eval`. Rough timing teaches the bot to jump in the middle of the safe stretch.
PRACTICE = Conditions(
    rates_hz=np.repeat([30.0, 60, 75, 90, 120, 144], [5, 8, 1, 1, 2, 3]),
    least_delay_ms=10.0,
    most_delay_ms=65.0,
    roughness=4.0,
    crowded=0.6,
    head_start=True,
)
PRACTICE_STEPS, CHECK_GAMES = 400, 256


def _act_dino(model: Model, settings: Settings, seed: int) -> Generator[Played, None, None]:
    return act(SimulatedDinos(settings.games, PRACTICE, PRACTICE_STEPS), model, settings, seed)


def _check_dino(model: Model, seed: int) -> Rate:
    tally, simulator = Tally(), Simulator(CHECK_GAMES, PRACTICE, np.random.default_rng([seed, *b"check"]))
    for _ in play_out(model.act, simulator, tally, PRACTICE_STEPS):
        pass
    return per_event(tally.points, tally.crashes)


DINO = Game(
    task=Task("dino", observation.NAME, observation.SHAPE, len(ACTION_NAMES), value_range=(-1.0, 0.0), network="strip"),
    presets={
        "default": Settings(),
        # The real game gives 20 steps a second, so each is replayed many times.
        "live": Settings(
            games=1,
            batch=64,
            buffer=200_000,
            warmup=200,
            correction=0.4,
            n_step=5,
            learning_rate=0.001,
            target_rate=0.05,
            explore_most=0.02,
            check_steps=1200,
        ),
    },
    actor=_act_dino,
    measure="points per crash in practice",
    check=_check_dino,
)
GAMES = {"dino": DINO}


def find_game(name: str) -> Game:
    if name.lower() not in GAMES:
        raise DinobotError(f"There is no game {name!r}. Give {' or '.join(GAMES)}.")
    return GAMES[name.lower()]
