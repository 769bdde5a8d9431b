"""A DQN that plays Chrome's Dino game by looking at the screen and pressing keys.

Importing this registers its Gymnasium environments. The functions of `dinobot.api` load on first use, as torch is slow.
"""

import importlib
from typing import TYPE_CHECKING, Any

from dinobot.registry import register
from dinobot.runtime.errors import DinobotError, DinobotWarning

if TYPE_CHECKING:
    from dinobot.api import board_env, evaluate, load_model, play, read_recording, train

__version__ = "0.5.0"
__all__ = ["DinobotError", "DinobotWarning", "board_env", "evaluate", "load_model", "play", "read_recording", "train"]

register()


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'dinobot' has no attribute {name!r}")
    return getattr(importlib.import_module("dinobot.api"), name)
