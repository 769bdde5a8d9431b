"""The table of games."""

import os
import pkgutil
from typing import TYPE_CHECKING

from dinobot.runtime.errors import DinobotError, one_of

if TYPE_CHECKING:
    from dinobot.games.game import Game

# Each name, and where its `Game` is. A game is imported only when it is asked for. The first is the default.
GAMES = {
    "dino": "dinobot.games.dino.game:DINO",
    "connect4": "dinobot.games.boards.game:CONNECT4",
    "othello": "dinobot.games.boards.game:OTHELLO",
    "treacherous-turn": "dinobot.games.gridworld.game:GRIDWORLD",
}


def find_game(name: str) -> "Game":
    if isinstance(name, os.PathLike):
        raise DinobotError(f"The first argument names the game, and {name} is a path. Give it as path=... or out=...")
    return pkgutil.resolve_name(GAMES[one_of("game", name, GAMES)])
