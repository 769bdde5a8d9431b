"""`dinobot play`"""

from contextlib import ExitStack, closing, suppress
from typing import TYPE_CHECKING, Annotated

import typer

from dinobot.cli import options
from dinobot.errors import DinobotError

if TYPE_CHECKING:
    from dinobot.dino.play import Limits
    from dinobot.dino.scoreboard import Scoreboard


def play(
    game: options.GameName = "dino",
    model: options.ModelPath = None,
    games: Annotated[int | None, typer.Option(min=1, help="Stop after this many games.")] = None,
    minutes: Annotated[
        float | None, typer.Option(callback=options.positive, help="Stop after this long; game time with --sim.")
    ] = None,
    max_score: Annotated[
        int | None, typer.Option(min=1, help="End a game at this score. Alone, it also ends the run.")
    ] = None,
    browser: options.BrowserPath = None,
    headless: options.Headless = False,
    capture: options.Capture = True,
    sim: Annotated[bool, typer.Option("--sim", help="Play the simulator, without a browser.")] = False,
    hz: options.RateHz = 60,
    seed: Annotated[int | None, typer.Option(min=0, help="The simulator's seed.", show_default="random")] = None,
    as_json: options.Json = False,
) -> None:
    """Play the real game in Chrome, until a limit or Ctrl-C."""
    import numpy as np
    import torch

    from dinobot.cli.output import Status, say, say_model
    from dinobot.dino import play as dino
    from dinobot.dino.env import DinoGame, SimulatedDino
    from dinobot.dino.scoreboard import Scoreboard
    from dinobot.dino.timing import Conditions
    from dinobot.games import find_game
    from dinobot.live.browser import Launch
    from dinobot.live.env import ChromeDino

    entry = find_game(game)
    player = entry.load_model(model)
    torch.set_num_threads(1)
    limits, board = dino.Limits(games, minutes, max_score), Scoreboard()
    env: DinoGame
    if sim:
        env = SimulatedDino(Conditions(np.array([float(hz)])))
    else:
        env = ChromeDino(Launch(browser, headless), capture, notify=say)
    try:
        with suppress(KeyboardInterrupt), closing(env), Status() as status:
            env.open()
            say_model(entry.model_path(model), shipped=model is None)
            say(_describe(limits, env.setup))
            for step in dino.play(env, player.decide, limits, seed):
                board.add(step)
                status.show(lambda: _progress(board))
                if step.crashed:
                    say(f"Game {step.game + 1} crashed at {step.score:,}.")
    except DinobotError:
        if board.games:
            _report(board, as_json)
        raise
    _report(board, as_json)


def _describe(limits: "Limits", setup: dict) -> str:
    from dinobot.cli.output import counted

    ends = [counted(limits.games, "game")] if limits.games else []
    ends += [f"{limits.minutes:g} min"] if limits.minutes else []
    ends += [f"a score of {limits.max_score:,}"] if limits.score_ends_run else []
    each = f" Each game ends at {limits.max_score:,}." if limits.max_score and not limits.score_ends_run else ""
    hidden = ", out of sight" if setup.get("display", "desktop") != "desktop" else ""
    return f"Playing in {setup['browser']} at {setup['rate_hz']} Hz{hidden}, until {' or '.join([*ends, 'Ctrl-C'])}.{each}"


def _progress(board: "Scoreboard") -> str:
    reaction = f", reaction {median:.1f} ms" if (median := board.reaction_ms(0.5)) else ""
    return f"Game {len(board.games)}: score {board.games[-1]['score']:,}, best {board.best:,}{reaction}"


def _report(board: "Scoreboard", as_json: bool) -> None:
    from dinobot.cli.output import game_lines, report, say

    for complaint in board.complaints():
        say(complaint)
    summary = board.summary()
    lines = game_lines(board.games)
    if reaction := summary.get("reaction_ms"):
        lines.append(f"Reaction: median {reaction['median']:.1f} ms, 99th percentile {reaction['p99']:.1f} ms.")
    report(as_json, summary, *lines)
