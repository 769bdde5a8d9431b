"""`dinobot play`"""

from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dinobot.cli import options
from dinobot.errors import DinobotError
from dinobot.files import check_output
from dinobot.limits import LIMITS

if TYPE_CHECKING:
    from dinobot.dino.play import Limits
    from dinobot.dino.scoreboard import Scoreboard


def play(
    context: typer.Context,
    game: options.GameName = "dino",
    model: options.ModelPath = None,
    games: Annotated[int | None, options.dino(min=1, help="Stop after this many games.")] = None,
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
        int | None, typer.Option(min=0, help="The seed of all that is random.", show_default="random")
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

    from dinobot.games import DINO, TURN, find_game

    entry = find_game(game)
    options.refuse_foreign(context, entry.name)
    torch.set_num_threads(1)
    if entry is TURN:
        from dinobot.cli.turn import play_episode

        return play_episode(model, gif, force, seed, as_json)
    if entry is not DINO:
        from dinobot.cli.duel import play_duel

        return play_duel(entry, model, level, search, second, seed, as_json)

    import numpy as np

    from dinobot.cli.output import Status, command, say, say_model
    from dinobot.cli.watch import can_watch, paced, sketch
    from dinobot.dino import play as dino
    from dinobot.dino.env import DinoGame, SimulatedDino
    from dinobot.dino.lens import LENSES
    from dinobot.dino.scoreboard import Scoreboard
    from dinobot.dino.timing import Conditions
    from dinobot.live.browser import Launch
    from dinobot.live.display import has_screen
    from dinobot.live.env import ChromeDino
    from dinobot.recording.recorder import CrashKeeper, Recorder

    if human and (sim or headless or not has_screen()):
        raise DinobotError("--human needs Chrome on a screen. Run it on a desktop, without --sim or --headless.")
    if record:
        if record.is_file():
            raise DinobotError(
                f"{record} already exists, and a recording never overwrites a file. Choose another name."
            )
        check_output(record, force=False)
    player, path = entry.load_model(model), entry.model_path(model)
    limits, board = dino.Limits(games, minutes, max_score), Scoreboard()
    watching = sim and not (headless or as_json) and can_watch()
    lens = LENSES[player.task.observation]
    env: DinoGame
    if sim:
        env = SimulatedDino(Conditions(np.array([float(hz)])), pictures=watching or record is not None, lens=lens)
    else:
        env = ChromeDino(Launch(browser, headless), capture, human, notify=say, lens=lens)

    def progress() -> str:
        return (
            f"{sketch(step.picture)}\n{_progress(board)}" if watching and step.picture is not None else _progress(board)
        )

    try:
        with suppress(KeyboardInterrupt), ExitStack() as stack:
            stack.enter_context(closing(env)).open()
            facts = {"model": (model or path).resolve().name, "human": human, "setup": env.setup}
            onlookers: list[Scoreboard | Recorder | CrashKeeper] = [board]
            if record:
                onlookers.append(stack.enter_context(closing(Recorder(record, facts, player.to_bytes(), not sim, say))))
            elif not sim:
                onlookers.append(stack.enter_context(closing(CrashKeeper(facts, player.to_bytes(), say))))
            say_model(path, shipped=model is None)
            say(_describe(limits, env.setup) + (" Press Space in its window to start." if human else ""))
            status = stack.enter_context(Status(gap_s=0) if watching else Status())
            steps = dino.play(env, player.decide, limits, seed)
            for step in paced(steps) if watching else steps:
                if step.crashed:
                    say(f"Game {step.game + 1} crashed at {step.score:,}.")
                for onlooker in onlookers:
                    onlooker.add(step)
                status.show(progress)
    except DinobotError:
        if board.games:
            _report(board, as_json)
        raise
    if record and record.exists():
        say(f"Look inside with: {command('dinobot', 'replay', record)}")
    _report(board, as_json)


def _describe(limits: "Limits", setup: dict) -> str:
    from dinobot.cli.output import counted
    from dinobot.dino.timing import PRACTISED_HZ

    ends = [counted(limits.games, "game")] if limits.games else []
    ends += [f"{limits.minutes:g} min"] if limits.minutes else []
    ends += [f"a score of {limits.max_score:,}"] if limits.score_ends_run else []
    each = f" Each game ends at {limits.max_score:,}." if limits.max_score and not limits.score_ends_run else ""
    unusual = "" if setup["rate_hz"] in PRACTISED_HZ else " The shipped model has practised at 30 to 144 Hz only."
    hidden = ", out of sight" if setup.get("display", "desktop") != "desktop" else ""
    until = " or ".join([*ends, "Ctrl-C"])
    return f"Playing in {setup['browser']} at {setup['rate_hz']} Hz{hidden}, until {until}.{each}{unusual}"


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
