"""The table of games, which joins each to the learner."""

import os

from dinobot.errors import DinobotError, one_of
from dinobot.games.boards import CONNECT4, OTHELLO
from dinobot.games.dino import DINO
from dinobot.games.game import Game
from dinobot.games.turn import TURN

GAMES = {game.name: game for game in (DINO, CONNECT4, OTHELLO, TURN)}


def find_game(name: str) -> Game:
    if isinstance(name, os.PathLike):
        raise DinobotError(f"The first argument names the game, and {name} is a path. Give it as path=... or out=...")
    return GAMES[one_of("game", name, GAMES)]
