"""The table of games."""

import os
import pkgutil
from types import ModuleType
from typing import TYPE_CHECKING, Any

from dinobot.runtime.errors import DinobotError

if TYPE_CHECKING:
    from dinobot.games.game import Game

# Each game's name, and where its `Game` object is.
GAMES = {
    "dino": "dinobot.games.dino.game:DINO",
    "connect4": "dinobot.games.boards.game:CONNECT4",
    "othello": "dinobot.games.boards.game:OTHELLO",
    "treacherous-turn": "dinobot.games.gridworld.game:GRIDWORLD",
    "gym:ID": "dinobot.games.gym.game:GYM",  # a family of games, one for each ID
}
DEFAULT_GAME = next(iter(GAMES))


def table_name(name: object) -> str | None:
    """Return the name in the table that this one stands for, whatever its letter case, if there is one."""
    family, colon, _ = str(name).strip().lower().partition(":")
    return found if isinstance(name, str) and (found := family + ":ID" * bool(colon)) in GAMES else None


def listed_game(name: str) -> Game:
    """Return the object that the table has under this name. That of a family stands for all its games."""
    return pkgutil.resolve_name(GAMES[name])


def find_game(name: str) -> Game:
    """Return the game that the user has named."""
    if isinstance(name, os.PathLike):
        raise DinobotError(f"The first argument names the game, and {name} is a path. Give it as path=... or out=...")
    if not (found := table_name(name)):
        raise DinobotError(f"There is no game {name!r}. Give {' or '.join(GAMES)}.")
    game: Any = listed_game(found)
    return game.member(name.partition(":")[2].strip()) if ":" in found else game


def register_environments(gymnasium: ModuleType) -> None:
    """Register with Gymnasium the `ENVIRONMENTS` in the `__init__.py` of each game's folder, where it has any."""
    for folder in dict.fromkeys(place.rpartition(".")[0] for place in GAMES.values()):
        for name, spec in getattr(pkgutil.resolve_name(folder), "ENVIRONMENTS", {}).items():
            gymnasium.register(f"dinobot/{name}", **spec)
