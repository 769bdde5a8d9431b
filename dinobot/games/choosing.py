"""From what a user gives, as names, paths and functions, to the game, the player and the settings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dinobot.games import DEFAULT_GAME, GAMES, find_game, listed_game, table_name
from dinobot.games.functions import is_function, is_model
from dinobot.games.game import Game
from dinobot.rl.settings import PARTS
from dinobot.runtime.code import Code, as_part
from dinobot.runtime.console import output
from dinobot.runtime.errors import DinobotError
from dinobot.runtime.options import spell
from dinobot.runtime.parts import Part


def game_with_code(name: str, code: Any) -> Game:
    """Return the named game with the user's code. The code is run first, since it may register the game."""
    if not table_name(name):
        find_game(name)  # which says what the games are
    loaded = Code.of(code)
    return find_game(name).with_code(loaded)


def find_player(given: Any, model: Path | None, code: Any, policy: Any = None) -> tuple[Game, Any]:
    """Return the game and the player that a function's first argument means. A game's name alone has no player."""
    if not (table_name(given) or is_model(given) or is_function(given)):
        others = "" if output.is_command else "; or a function, or a model from load_model"
        raise DinobotError(f"There is no game {given!r}. Give {' or '.join(GAMES)}{others}.")
    if policy is not None and (model or not table_name(given)):
        raise DinobotError(f"{spell('policy')} is a player, and so is the model. Give one of them.")
    if not table_name(given):
        if model:
            raise DinobotError("A player is given, and a model too. With model=..., give the game's name first.")
        return game_with_code(given.task.game if is_model(given) else DEFAULT_GAME, code), given
    game = game_with_code(given, code)
    if policy is None:
        return game, game.load_model(model) if model else None
    if not game.plays_functions:
        able = " and ".join(name for name in GAMES if listed_game(name).plays_functions)
        raise DinobotError(f"{spell('policy')} is for {able}, not {game.name}. Leave it out.")
    if not (isinstance(policy, str) or is_function(policy)):
        raise DinobotError(f"policy cannot be a {type(policy).__name__}. Give a function, or its name in your code.")
    return game, game.code.choose("policy", policy, ()) if isinstance(policy, str) else policy


def name_parts(game: Game, settings: Mapping[str, Any]) -> tuple[Game, dict[str, Any]]:
    """Return the settings with each part under its exact name, and the game with the functions among them.

    A setting may have a list of values, as in a sweep.
    """
    parts = list[Part]()

    def name_of(kind: str, value: Any) -> Any:
        if isinstance(value, list):
            return [name_of(kind, each) for each in value]
        code = game.code.adding([as_part(value)]) if callable(value) else game.code
        chosen = code.choose(kind, value.__name__ if callable(value) else str(value), game.built_in(kind))
        parts.extend([chosen] if isinstance(chosen, Part) else [])
        return chosen.name if isinstance(chosen, Part) else chosen

    named = {name: name_of(name, value) if name in PARTS else value for name, value in settings.items()}
    return game.with_code(game.code.adding(parts)), named
