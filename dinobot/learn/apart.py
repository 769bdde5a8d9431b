"""Acting in a process of its own, for a game that runs in real time and cannot wait for an update."""

import multiprocessing
import os
import queue
import signal
import sys
import threading
from collections.abc import Callable, Generator
from contextlib import closing

import gymnasium as gym
import torch

from dinobot.errors import DinobotError
from dinobot.learn.actor import Played, act
from dinobot.learn.model import Model
from dinobot.learn.settings import Settings


def act_apart(
    make_game: Callable[[], gym.Env], model: Model, settings: Settings, seed: int
) -> Generator[Played, None, None]:
    """Yield the rounds of one game, which goes on however slowly they are taken. It sees every change to `model`."""
    model.network.cpu().share_memory()
    context = torch.multiprocessing.get_context("spawn")  # the one way that all systems have
    rounds = context.Queue()
    process = context.Process(target=_act, args=(make_game, model, settings, seed, rounds), daemon=True)
    process.start()
    try:
        while True:
            try:
                played = rounds.get(timeout=0.5)
            except queue.Empty:
                if process.is_alive():
                    continue
                raise DinobotError("The process that plays the game died. Run the same command to resume.") from None
            if isinstance(played, str):
                raise DinobotError(played)
            yield played
    finally:
        process.terminate()
        process.join()


def _act(
    make_game: Callable[[], gym.Env], model: Model, settings: Settings, seed: int, rounds: multiprocessing.Queue
) -> None:
    def leave(*_: object) -> None:
        rounds.cancel_join_thread()  # nobody will read what is left
        sys.exit()

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, leave)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    torch.set_num_threads(1)
    try:
        with closing(gym.vector.SyncVectorEnv([make_game])) as games:
            for played in act(games, model, settings, seed):
                rounds.put(played)
    except DinobotError as error:
        rounds.put(str(error))


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
