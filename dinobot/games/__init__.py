"""The table of games."""

import os
import pkgutil
from types import ModuleType
from typing import TYPE_CHECKING

from dinobot.runtime.errors import DinobotError, one_of

if TYPE_CHECKING:
    from dinobot.games.game import Game

# Each game's name, and where its `Game` object is.
GAMES = {
    "dino": "dinobot.games.dino.game:DINO",
    "connect4": "dinobot.games.boards.game:CONNECT4",
    "othello": "dinobot.games.boards.game:OTHELLO",
    "treacherous-turn": "dinobot.games.gridworld.game:GRIDWORLD",
}
DEFAULT_GAME = next(iter(GAMES))


def find_game(name: str) -> "Game":
    """Return the game with this name, whatever its letter case."""
    if isinstance(name, os.PathLike):
        raise DinobotError(f"The first argument names the game, and {name} is a path. Give it as path=... or out=...")
    return pkgutil.resolve_name(GAMES[one_of("game", name, GAMES)])


def register_environments(gymnasium: ModuleType) -> None:
    """Register with Gymnasium the `ENVIRONMENTS` in the `__init__.py` of each game's folder, where it has any."""
    for folder in dict.fromkeys(place.rpartition(".")[0] for place in GAMES.values()):
        for name, spec in getattr(pkgutil.resolve_name(folder), "ENVIRONMENTS", {}).items():
            gymnasium.register(f"dinobot/{name}", **spec)
