"""Acting in a process of its own, for a game that runs in real time and cannot wait for an update."""

import multiprocessing
import queue
from collections.abc import Callable, Generator
from contextlib import closing

import cloudpickle
import gymnasium as gym
import torch

from dinobot.rl.actor import Experience, act
from dinobot.rl.model import Model
from dinobot.rl.settings import Settings
from dinobot.runtime.errors import DinobotError
from dinobot.runtime.processes import SPAWN, Child


def act_in_process(
    make_game: Callable[[], gym.Env], model: Model, settings: Settings, seed: int
) -> Generator[Experience]:
    """Yield the rounds of one game, which goes on however slowly they are taken. It sees every change to `model`."""
    weights = [each.detach() for each in model.network.cpu().share_memory().floats()]
    rounds = SPAWN.Queue()
    child = Child(_act, cloudpickle.dumps((make_game, model.copy(), settings)), weights, seed, rounds)
    try:
        while True:
            try:
                played = rounds.get(timeout=0.5)
            except queue.Empty:
                if child.process.is_alive():
                    continue
                raise DinobotError("The process that plays the game died. Run the same command to resume.") from None
            if isinstance(played, str):
                raise DinobotError(played)
            yield played
    finally:
        child.stop()
        child.process.join()


def _act(pickled: bytes, weights: list[torch.Tensor], seed: int, rounds: multiprocessing.Queue) -> None:
    """Play in the child process, and put each round into the queue. An error is put there as its message.

    Only cloudpickle can carry a user's own functions, and only torch's pickling shares memory, so they come apart.
    """
    torch.set_num_threads(1)
    make_game, model, settings = cloudpickle.loads(pickled)
    for own, shared in zip(model.network.floats(), weights, strict=True):
        own.data = shared
    try:
        with closing(gym.vector.SyncVectorEnv([make_game])) as games:
            for played in act(games, model, settings, seed):
                rounds.put(played)
    except DinobotError as error:
        rounds.put(str(error))
    except SystemExit:
        rounds.cancel_join_thread()  # nobody will read what is left
