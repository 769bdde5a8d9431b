"""The table of games, which joins each to the learner."""

from dinobot.errors import one_of
from dinobot.games.boards import CONNECT4, OTHELLO
from dinobot.games.dino import DINO
from dinobot.games.game import Game
from dinobot.games.turn import TURN

GAMES = {game.name: game for game in (DINO, CONNECT4, OTHELLO, TURN)}


def find_game(name: str) -> Game:
    one_of("game", name.lower(), GAMES)
    return GAMES[name.lower()]
