"""The entries of Connect 4 and Othello."""

from dataclasses import replace
from functools import partial
from typing import cast

from dinobot.experiment.best import Scores
from dinobot.experiment.curve import draw_curve
from dinobot.experiment.run import Evaluator, Trainer
from dinobot.games.boards import board
from dinobot.games.boards.encodings import HISTORY, PLANES, SIDED, SIGNED, Encoding
from dinobot.games.boards.ladder import ladder_scores
from dinobot.games.boards.networks import Tower
from dinobot.games.boards.selfplay import SelfPlay
from dinobot.games.boards.settings import BoardSettings
from dinobot.games.game import Game, Plan
from dinobot.rl.model import Model
from dinobot.rl.task import Task
from dinobot.rl.trainer import find_device
from dinobot.runtime.errors import DinobotError

DEFAULT = BoardSettings(
    observation=PLANES.name,
    games=512,
    batch=512,
    buffer=100_000,
    warmup=2000,
    priority=0,
    discount=0.99,
    n_step=16,
    dueling=True,
    optimiser="muon",
    learning_rate=0.004,
    weight_decay=0.05,
    average_rate=0.02,
    explore_least=0.02,
    explore_most=0.2,
    margin=0,
    check_steps=200_000,
)
CLASSIC = BoardSettings(
    observation=SIGNED.name,
    games=250,
    batch=250,
    buffer=50_000,
    warmup=1000,
    priority=0,
    discount=0.99,
    n_step=1,
    double=True,
    loss="huber",
    width=16,
    learning_rate=0.001,
    weight_decay=0,
    target_every=40,
    target_rate=1,
    average_rate=1,
    explore_least=0.1,
    explore_most=0.1,
    margin=0,
    check_steps=1000,
    both_sides=False,
    search=0,
    ranking=0,
    opening=0,
    symmetries=False,
    check_against="random",
)


def _tasks(of: board.Board, networks: dict[Encoding, str]) -> tuple[Task, ...]:
    return tuple(
        Task(
            of.name, encoding.name, (1, len(encoding.planes), of.rows, of.columns), len(of.moves), (-1.0, 1.0), network
        )
        for encoding, network in networks.items()
    )


def _begin(plan: Plan) -> tuple[Trainer, Evaluator]:
    if plan.game is CONNECT4 and plan.settings.reward != "result":
        raise DinobotError(f"Connect 4 has no {plan.settings.reward} to reward. Set reward=result.")
    trainer = SelfPlay(plan.first_model(), plan.settings, plan.seed, find_device(plan.device), plan.threads)
    measure, scores = "percent won against random", cast(Scores, trainer.random_scores)
    if plan.settings.check_against == "shipped":
        measure, scores = "percent scored on the ladder", partial(ladder_scores, plan.game.load_model())
    draw = partial(draw_curve, scale="linear")
    return trainer, Evaluator(measure, scores, plan.settings.check_steps, draw, trainer.after_check)


def _show_side(model: Model, observation: str) -> Model:
    if (model.task.observation, observation) != (PLANES.name, SIDED.name):
        return model
    model = replace(model.copy(), task=CONNECT4.task(observation))
    cast(Tower, model.network.body).stem.add_inputs(len(SIDED.planes) - len(PLANES.planes))
    return model


CONNECT4 = Game(
    tasks=_tasks(board.CONNECT4, {PLANES: "tower", SIDED: "tower", SIGNED: "stack-2-3"}),
    presets={"default": replace(DEFAULT, observation=SIDED.name), "classic": CLASSIC},
    begin=_begin,
    adapt=_show_side,
)
OTHELLO = Game(
    tasks=_tasks(board.OTHELLO, {PLANES: "tower", HISTORY: "stack-3-5"}),
    presets={
        "default": replace(DEFAULT, discount=1.0, reward="margin", lopsided=0.25),
        "classic": replace(CLASSIC, observation=HISTORY.name, dueling=True, opponent="champion", reward="flips"),
    },
    begin=_begin,
)
