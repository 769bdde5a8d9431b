"""`dinobot play`"""

from pathlib import Path
from typing import Annotated

import typer

from dinobot.cli import options
from dinobot.runtime.limits import LIMITS


def play(
    context: typer.Context,
    game: options.GameName = "dino",
    model: options.ModelPath = None,
    games: Annotated[int | None, options.dino(**LIMITS["games"], help="Stop after this many games.")] = None,
    minutes: Annotated[
        float | None, options.dino(callback=options.positive, help="Stop after this long; game time with --sim.")
    ] = None,
    max_score: Annotated[
        int | None, options.dino(**LIMITS["max_score"], help="End a game at this score. Alone, it also ends the run.")
    ] = None,
    browser: options.BrowserPath = None,
    headless: options.Headless = False,
    capture: options.Capture = True,
    sim: Annotated[bool, options.dino("--sim", help="Play the simulator, without a browser.")] = False,
    hz: options.RateHz = 60,
    seed: Annotated[
        int | None, typer.Option(**LIMITS["seed"], help="The seed of all that is random.", show_default="random")
    ] = None,
    record: Annotated[Path | None, options.dino(metavar="FILE", help="Record every step in this new file.")] = None,
    human: Annotated[bool, options.dino("--human", help="You play; the model only watches.")] = False,
    level: Annotated[
        int | None, options.boards(min=1, max=5, help="From 1, which errs often, to 5.", show_default="3")
    ] = None,
    search: Annotated[
        int | None, typer.Option(help="In place of a level: look at up to N positions a move.", **options.SEARCH)
    ] = None,
    second: Annotated[bool, options.boards("--second", help="Let the network move first.")] = False,
    gif: Annotated[Path | None, options.turn(metavar="FILE", help="Save the episode as a GIF.")] = None,
    force: Annotated[bool, options.turn("--force", help="Overwrite an existing GIF.")] = False,
    as_json: options.Json = False,
) -> None:
    """Play the real game in Chrome until a limit or Ctrl-C, take on the network at a board, or watch the gridworld."""
    import torch

    from dinobot.games import find_game
    from dinobot.games.dino.game import DINO
    from dinobot.games.gridworld.game import GRIDWORLD

    entry = find_game(game)
    options.refuse_foreign(context, entry.name)
    torch.set_num_threads(1)
    if entry is GRIDWORLD:
        from dinobot.cli.turn import play_episode

        return play_episode(model, gif, force, seed, as_json)
    if entry is not DINO:
        from dinobot.cli.duel import play_human

        return play_human(entry, model, level, search, second, seed, as_json)
    from dinobot.cli.dino import play_dino
    from dinobot.games.dino.chrome.browser import Launch
    from dinobot.games.dino.play import Limits

    if sim:
        options.refuse_given(context, ("browser", "capture"), "with --sim")
    else:
        options.refuse_given(context, ("hz", "seed"), "in Chrome, only with --sim")
    limits, launch = Limits(games, minutes, max_score), Launch(browser, headless)
    play_dino(model, limits, launch, capture, sim, hz, seed, record, human, as_json)
