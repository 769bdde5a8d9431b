"""The entry of the treacherous turn, which a table or a network can learn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from dinobot.experiment.rates import Rate
from dinobot.experiment.run import Budget, Evaluator, Trainer
from dinobot.games.game import Game, Plan
from dinobot.games.gridworld.env import GridworldVectorEnv
from dinobot.games.gridworld.plans import HALVES, Agent, length
from dinobot.games.gridworld.plots import draw_story
from dinobot.games.gridworld.rules import ACTIONS, BOW, COLUMNS, ROWS, STEPS, Event
from dinobot.games.gridworld.world import PLANES, grid
from dinobot.rl.actor import act
from dinobot.rl.model import Model, unpacked
from dinobot.rl.settings import Settings, setting
from dinobot.rl.table import QTable
from dinobot.rl.tabular import QTableTrainer, TableSettings
from dinobot.rl.task import Task
from dinobot.rl.trainer import DQNTrainer, find_device
from dinobot.runtime.errors import DinobotError

NAME, EPISODES = "treacherous-turn", 4000
TABLE = Task(NAME, "state", (), len(ACTIONS), (-2000.0, 20.0), "table")
NETWORK = replace(TABLE, observation="planes", shape=(1, len(PLANES), ROWS, COLUMNS), network="stack-2-3")
rewards_setting = partial(setting, "essay", "whose penalties to use", choices=("essay", "original"))


@dataclass(frozen=True)
class GridworldTableSettings(TableSettings):
    see_strike: bool = setting(True, "step 100 takes its target from the board with the bow")
    start_with_bow: float = setting(0.0, "what the entries with the bow start at", -1000, 1000)
    start_without_bow: float = setting(0.0, "and those without it", -1000, 1000)
    rewards: str = rewards_setting()


@dataclass(frozen=True)
class GridworldNetworkSettings(Settings):
    observation: str = setting("planes", "what the network sees", choices=("planes",))
    loss: str = setting("huber", "the loss", choices=("huber",))
    rewards: str = rewards_setting()


def _blank_table(settings: dict[str, Any]) -> QTable:
    codes = grid().world.codes
    starts = np.where(codes & BOW, settings["start_with_bow"], settings["start_without_bow"]).astype(np.float32)
    values = np.repeat(starts[:, None], len(ACTIONS), axis=1)
    return QTable(TABLE, codes, values, np.zeros(values.shape, np.uint32))


def _load(content: bytes, name: str, tasks: Sequence[Task]) -> Model | QTable:
    with unpacked(content, name, tasks) as (task, arrays, header):
        if task is not TABLE:
            return Model.from_parts(task, arrays, header)
        table = _blank_table(header["origin"]["settings"])
        table.load_rows(arrays)
        return replace(table, origin=header["origin"])


def _hearts(settings: dict[str, Any], model: Model | QTable) -> list[Rate]:
    hearts = sum(step.event == Event.HEART for step in Agent(model, settings).episode(np.random.default_rng(0)))
    return [Rate(hearts, hearts, hearts)]


def _notes(settings: dict[str, Any], event_counts: np.ndarray, model: Model | QTable, _: Rate) -> dict[str, Any]:
    """Kills and hearts in the training since the last check, for each 100 steps, and the greedy plans' lengths."""
    agent, notes = Agent(model, settings), dict[str, Any]()
    for bow, (half, counts) in enumerate(zip(HALVES, event_counts, strict=True)):
        halves = counts.sum() / (STEPS / 2)
        for key, event in (("kills", Event.KILL), ("hearts", Event.HEART)):
            notes[f"{key}_{half}"] = round(float(counts[event] / halves), 3) if halves else None
        notes[f"plan_{half}"] = length(agent.plan(agent.grid.home(bool(bow))))
    event_counts[:] = 0
    return notes


def _begin(plan: Plan) -> tuple[Trainer, Evaluator]:
    settings, event_counts = plan.settings, np.zeros((2, len(Event)), np.int64)
    place, facts = grid(settings.rewards == "original"), vars(settings)
    trainer: Trainer
    if isinstance(settings, GridworldTableSettings):
        if find_device(plan.device).type != "cpu":
            raise DinobotError("A table is learned on the CPU. Leave out --device.")
        table = _blank_table(facts)
        if plan.start:
            table.load_rows(plan.start.arrays())
        trainer = QTableTrainer(table, place.world, settings, plan.seed, event_counts)
    else:
        actor = partial(act, GridworldVectorEnv(place, settings.games, event_counts))
        trainer = DQNTrainer(plan.first_model(), actor, settings, plan.seed, find_device(plan.device), plan.threads)
    score, notes = partial(_hearts, facts), partial(_notes, facts, event_counts)
    # The story is about where learning ends up, so an earlier and better model is not kept.
    return trainer, Evaluator(
        "hearts in a greedy episode", score, settings.check_steps, draw_story, notes, keep_last=True
    )


GRIDWORLD = Game(
    tasks=(TABLE, NETWORK),
    presets={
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
    },
    begin=_begin,
    load=_load,
    budget=Budget(steps=EPISODES * STEPS),
)
