"""The Python interface. Its results are the dictionaries that the commands print with `--json`."""

import math
import secrets
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from dinobot.runtime.errors import DinobotError, need_extra, one_of, plain_errors
from dinobot.runtime.limits import LIMITS, MAX_MINUTES

if TYPE_CHECKING:
    from dinobot.recording.file import Recording
    from dinobot.rl.model import Model
    from dinobot.rl.table import QTable

Place = str | PathLike[str]
Policy = Callable[[np.ndarray], Any]  # one observation of `dinobot/Dino-v0` to one action


@contextmanager
def _one_torch_thread() -> Iterator[None]:
    """For batches this small more gain little, and on a busy machine they cost much. The caller gets its own back."""
    import torch

    theirs = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(theirs)


def load_model(game: str = "dino", path: Place | None = None) -> "Model | QTable":
    """The model in a file or a run folder, or else the shipped one."""
    from dinobot.games import find_game

    return find_game(game).load_model(_path(path))


@plain_errors()
@_one_torch_thread()
def train(
    game: str = "dino",
    *,
    out: Place | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int | None = 0,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    device: str = "cpu",
    threads: int = 2,
) -> dict[str, Any]:
    """Train in the run folder `out`, or resume there. Return the best `model`'s path, `steps` and `seconds`."""
    from dinobot.experiment.training import budget_for, choose_settings, open_run
    from dinobot.games import find_game
    from dinobot.games.game import Plan

    _check_minutes(minutes)
    _check_counts(steps=steps, seed=seed, threads=threads)
    entry = find_game(game)
    if not isinstance(settings, Mapping | None):
        raise DinobotError(f'settings cannot be {settings!r}. Give a dictionary, such as {{"batch": 128}}.')
    chosen, _ = choose_settings(entry, preset, settings or {}, _path(out))
    with open_run(Plan(entry, chosen, _seed(seed), device=str(device), threads=threads or 2), _path(out)) as run:
        deque(run.train(budget_for(entry, minutes, steps)), maxlen=0)
    return run.summary()


@plain_errors()
@_one_torch_thread()
def evaluate(
    player: "Model | QTable | Policy",
    *,
    points: int | None = None,
    hz: int | None = None,
    batched: bool | None = None,
    against: "Place | Model | None" = None,
    games: int | None = None,
    opening: int | None = None,
    search: int | None = None,
    explain: bool | None = None,
    seed: int | None = 0,
) -> dict[str, Any]:
    """Measure a model at its own game, or any policy at Dino. A `batched` policy takes many observations at once."""
    from dinobot import evaluation
    from dinobot.games.boards.player import SearchPlayer
    from dinobot.games.dino.sim.preprocessing import INK, PREPROCESSORS
    from dinobot.games.gridworld.plans import Agent
    from dinobot.games.gridworld.review import review

    _check_counts(points=points, hz=hz, games=games, opening=opening, search=search, seed=seed)
    game = "dino" if callable(player) else _check_model(player).task.game
    if game != "dino":
        _refuse(f"for {game}", points=points, hz=hz)
    if game in ("dino", "treacherous-turn"):
        _refuse(f"for {game}", against=against, games=games, opening=opening, search=search)
    model: Any = player
    if callable(player):
        policy, preprocessor = _batch_policy(player, bool(batched)), INK
    else:
        _refuse("for a model, only for a function", batched=batched or None)
        if game == "treacherous-turn":
            return review(Agent(model), bool(explain))
        if game != "dino":
            _refuse(f"for {game}", explain=explain or None)
            player = SearchPlayer(model, search or 0)
            opponent = evaluation.find_opponent(player, "random" if against is None else against)
            return evaluation.prepare_match(player, opponent, games or 200, opening, _seed(seed))()
        policy, preprocessor = model.act, PREPROCESSORS[model.task.observation]
    return evaluation.count_crashes(policy, preprocessor, points or 1_000_000, hz or 60, _seed(seed), bool(explain))


@plain_errors()
@_one_torch_thread()
def play(
    player: "Model | Policy",
    *,
    games: int = 1,
    minutes: float | None = None,
    max_score: int | None = None,
    sim: bool = False,
    headless: bool = False,
    seed: int | None = None,
) -> dict[str, Any]:
    """Play Dino in Chrome, or on the simulator. A player that never crashes needs `minutes` or `max_score`."""
    from dinobot.games.dino import play as dino
    from dinobot.games.dino.scoreboard import Scoreboard
    from dinobot.games.dino.sim.env import DinoGame, SimulatedDino
    from dinobot.games.dino.sim.keys import ACTION_NAMES
    from dinobot.games.dino.sim.preprocessing import INK, PREPROCESSORS

    _check_minutes(minutes)
    _check_counts(games=games, max_score=max_score, seed=seed)
    if not sim:
        _refuse("in Chrome, only with sim=True", seed=seed)
    decide: dino.Policy
    if callable(player):
        act, no_values, preprocessor = _batch_policy(player, False), np.zeros((1, len(ACTION_NAMES))), INK
        decide = lambda observations: (act(observations), no_values)  # noqa: E731
    elif _check_model(player).task.game == "dino":
        decide, preprocessor = player.decide, PREPROCESSORS[player.task.observation]
    else:
        raise DinobotError(f"That model plays {player.task.game}. Pass one for dino, or use evaluate.")
    game: DinoGame = SimulatedDino(preprocessor=preprocessor)
    if not sim:
        from dinobot.games.dino.chrome.browser import Launch
        from dinobot.games.dino.chrome.env import ChromeDino

        game = ChromeDino(Launch(headless=headless), preprocessor=preprocessor)
    board = Scoreboard()
    with closing(game):
        for step in dino.play(game, decide, dino.Limits(games, minutes, max_score), seed):
            board.add(step)
    return board.summary()


def read_recording(path: Place) -> "Recording":
    from dinobot.recording.file import Recording

    return Recording(Path(path))


def board_env(game: str, render_mode: str | None = None, observation: str | None = None) -> Any:
    """`connect4` or `othello` as a PettingZoo AEC environment. A model needs its own `observation` there."""
    need_extra("pettingzoo", "board_env")
    from pettingzoo.utils import OrderEnforcingWrapper

    from dinobot.games.boards.board import BOARDS
    from dinobot.games.boards.encodings import ENCODINGS
    from dinobot.games.boards.pettingzoo_env import BoardEnv

    encoding = None if observation is None else ENCODINGS[one_of("board observation", observation, ENCODINGS)]
    return OrderEnforcingWrapper(BoardEnv(BOARDS[one_of("board game", game, BOARDS)], render_mode, encoding))


def _path(place: Place | None) -> Path | None:
    if not isinstance(place, str | PathLike | None):
        raise DinobotError(f"A {type(place).__name__} is not a path. Give the name of a file or a folder.")
    return None if place is None else Path(place)


def _seed(seed: int | None) -> int:
    """None asks for a random seed, as it does in NumPy and Gymnasium."""
    return secrets.randbits(32) if seed is None else int(seed)


def _refuse(when: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise DinobotError(f"{name} has no effect {when}. Leave it out.")


def _batch_policy(policy: Policy, batched: bool) -> Callable[[np.ndarray], np.ndarray]:
    """Compiled code does not check the actions that it is given."""

    def act(observations: np.ndarray) -> np.ndarray:
        answer = policy(observations) if batched else [policy(observation) for observation in observations]
        try:
            actions = np.array(answer, np.float64).reshape(len(observations))
        except (TypeError, ValueError):
            actions = np.array([np.nan])
        if not ((actions == 0) | (actions == 1) | (actions == 2)).all():
            raise DinobotError("A policy must give one action for each observation: 0 nothing, 1 jump or 2 duck.")
        return actions.astype(np.int64)

    return act


def _check_model(player: Any) -> Any:
    if not hasattr(player, "task"):
        raise DinobotError(f"A {type(player).__name__} cannot play. Pass a function, or a model from load_model.")
    return player


def _check_minutes(minutes: float | None) -> None:
    if minutes is not None and not (isinstance(minutes, Real) and 0 < minutes <= MAX_MINUTES):
        raise DinobotError(f"minutes cannot be {minutes!r}. Give a positive number up to {MAX_MINUTES:,}.")


def _check_counts(**counts: int | None) -> None:
    for name, value in counts.items():
        low, high = LIMITS[name]["min"], LIMITS[name].get("max", math.inf)
        if value is not None and not (isinstance(value, Integral) and low <= value <= high):
            reach = f"from {low} to {high:,}" if high < math.inf else f"of {low} or more"
            raise DinobotError(f"{name} cannot be {value!r}. Give a whole number {reach}.")
