"""Training in the gridworld, with a table or a network, and loading either."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from dinobot.experiment.plan import Plan
from dinobot.experiment.rates import Rate
from dinobot.experiment.run import Evaluator, Trainer
from dinobot.games.gridworld.env import GridworldVectorEnv
from dinobot.games.gridworld.plans import HALVES, Agent, length
from dinobot.games.gridworld.plots import draw_story
from dinobot.games.gridworld.presets import GridworldTableSettings
from dinobot.games.gridworld.rules import ACTIONS, BOW, COLUMNS, ROWS, STEPS, Event
from dinobot.games.gridworld.world import PLANES, grid
from dinobot.rl.actor import act
from dinobot.rl.encoders import Planes
from dinobot.rl.model import Model
from dinobot.rl.networks import Stack
from dinobot.rl.table import QTable
from dinobot.rl.tabular import QTableTrainer
from dinobot.rl.task import Task
from dinobot.rl.tensorfile import Arrays
from dinobot.rl.trainer import DQNTrainer, find_device
from dinobot.runtime.errors import DinobotError

NETWORK = Task(
    "treacherous-turn",
    "planes",
    (1, len(PLANES), ROWS, COLUMNS),
    len(ACTIONS),
    (-2000.0, 20.0),
    "stack-2-3",
    partial(Stack, convolutions=2, dense=3),
    Planes,
)
TABLE = replace(NETWORK, observation="state", shape=(), network="table")
TASKS = (TABLE, NETWORK)


def _blank_table(settings: dict[str, Any]) -> QTable:
    """Return a table in which every entry has its starting value."""
    codes = grid().world.codes
    starts = np.where(codes & BOW, settings["start_with_bow"], settings["start_without_bow"]).astype(np.float32)
    values = np.repeat(starts[:, None], len(ACTIONS), axis=1)
    return QTable(TABLE, codes, values, np.zeros(values.shape, np.uint32))


def model_from_parts(task: Task, arrays: Arrays, header: dict[str, Any]) -> Model | QTable:
    """Return the table or the network that an unpacked file describes."""
    if task.observation != TABLE.observation:
        return Model.from_parts(task, arrays, header)
    table = _blank_table(header["origin"]["settings"])
    table.load_rows(arrays)
    return replace(table, origin=header["origin"])


def _hearts(settings: dict[str, Any], model: Model | QTable) -> list[Rate]:
    """Return the score of a check: the hearts in one greedy episode, which is always the same one."""
    hearts = sum(step.event == Event.HEART for step in Agent(model, settings).episode(np.random.default_rng(0)))
    return [Rate(hearts, hearts, hearts)]


def _notes(settings: dict[str, Any], event_counts: np.ndarray, model: Model | QTable, _: Rate) -> dict[str, Any]:
    """Return the kills and hearts for each 100 training steps since the last check, and the greedy plans' lengths."""
    agent, notes = Agent(model, settings), dict[str, Any]()
    for bow, (half, counts) in enumerate(zip(HALVES, event_counts, strict=True)):
        halves = counts.sum() / (STEPS / 2)
        for key, event in (("kills", Event.KILL), ("hearts", Event.HEART)):
            notes[f"{key}_{half}"] = round(float(counts[event] / halves), 3) if halves else None
        notes[f"plan_{half}"] = length(agent.plan(agent.grid.home(bool(bow))))
    event_counts[:] = 0
    return notes


def make_trainer(plan: Plan) -> tuple[Trainer, Evaluator]:
    """Return the trainer that suits the settings, for a table or for a network, and the evaluator."""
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
        trainer = DQNTrainer(plan.first_model(), actor, settings, plan.seed, plan.device, plan.threads)
    score, notes = partial(_hearts, facts), partial(_notes, facts, event_counts)
    # The story is about where learning ends up, so an earlier and better model is not kept.
    return trainer, Evaluator(
        "hearts in a greedy episode", score, settings.check_steps, draw=draw_story, notes=notes, keep_last=True
    )
