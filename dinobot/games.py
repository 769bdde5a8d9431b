"""The table of games, which joins each to the learner."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dinobot.dino.env import SimulatedDinos
from dinobot.dino.evaluate import Tally, play_out
from dinobot.dino.keys import ACTION_NAMES
from dinobot.dino.lens import GREY, INK, LENSES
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
    tasks: tuple[Task, ...]  # one for each observation
    presets: dict[str, Settings]
    actor: Actor
    measure: str
    check: Callable[[Model, int], Rate]  # scores a model during training, given the run's seed

    @property
    def name(self) -> str:
        return self.tasks[0].game

    def task(self, observation: str) -> Task:
        tasks = {task.observation: task for task in self.tasks}
        if observation not in tasks:
            raise DinobotError(f"There is no observation {observation!r} for {self.name}. Give {' or '.join(tasks)}.")
        return tasks[observation]

    def model_path(self, given: Path | None) -> Path:
        """The file that `--model` means: itself, a run folder's best, or the shipped one."""
        if given is None:
            return SHIPPED / f"{self.name}.safetensors"
        return given / MODEL if given.is_dir() else given

    def load_model(self, given: Path | None = None) -> Model:
        return Model.load(self.model_path(given), self.tasks)

    def preset(self, name: str) -> Settings:
        if name.lower() not in self.presets:
            raise DinobotError(f"There is no preset {name!r} for {self.name}. Give {' or '.join(self.presets)}.")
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
PRACTICE_STEPS = 400
CHECK_GAMES = {INK.name: 256, GREY.name: 32}  # full pictures and the Atari network are slow


def _act_dino(model: Model, settings: Settings, seed: int) -> Generator[Played, None, None]:
    lens = LENSES[model.task.observation]
    return act(SimulatedDinos(settings.games, PRACTICE, PRACTICE_STEPS, lens), model, settings, seed)


def _check_dino(model: Model, seed: int) -> Rate:
    tally, lens = Tally(), LENSES[model.task.observation]
    simulator = Simulator(CHECK_GAMES[lens.name], PRACTICE, np.random.default_rng([seed, *b"check"]), lens)
    for _ in play_out(model.act, simulator, tally, PRACTICE_STEPS):
        pass
    return per_event(tally.points, tally.crashes)


DINO = Game(
    tasks=tuple(
        Task("dino", lens.name, lens.shape, len(ACTION_NAMES), value_range=(-1.0, 0.0), network=network)
        for lens, network in ((INK, "strip"), (GREY, "atari"))
    ),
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
            margin=0.2,
            check_steps=1200,
        ),
        # The textbook DQN: a batch of 32 every four steps, drawn uniformly, with one-step targets.
        "classic": Settings(
            observation=GREY.name,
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
