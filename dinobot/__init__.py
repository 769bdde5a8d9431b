"""A DQN that plays Chrome's Dino game by looking at the screen and pressing keys.

Importing this package registers its Gymnasium environments. The functions of `dinobot.api` are loaded on first use.
"""

import importlib
from typing import TYPE_CHECKING, Any

from dinobot.games import register_environments
from dinobot.runtime.errors import DinobotError, DinobotWarning
from dinobot.runtime.imports import when_imported

if TYPE_CHECKING:
    from dinobot.api import *  # noqa: F403

__version__ = "0.12.0"
_FUNCTIONS = "analyse board_env doctor evaluate export load_model maps play read_recording replay sweep train view"
__all__ = ["DinobotError", "DinobotWarning", *_FUNCTIONS.split()]

when_imported("gymnasium", register_environments)  # importing it here would make --help over half as slow again


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'dinobot' has no attribute {name!r}")
    return getattr(importlib.import_module("dinobot.api"), name)
