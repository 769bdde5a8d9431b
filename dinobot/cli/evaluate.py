"""`dinobot eval`"""

import time
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dinobot.cli import options

if TYPE_CHECKING:
    from dinobot.dino.crashes import Crash
    from dinobot.learn.model import Model


def evaluate(
    context: typer.Context,
    game: options.GameName = "dino",
    model: options.ModelPath = None,
    points: Annotated[int, options.dino(min=1, max=10**10, help="Play until the games total this.")] = 1_000_000,
    hz: options.RateHz = 60,
    explain: Annotated[
        bool,
        typer.Option(
            "--explain",
            help="Say why it crashed, or why it keeps a wasted step.",
            rich_help_panel=options.DINO_AND_TURN,
        ),
    ] = False,
    against: Annotated[
        str, options.boards(metavar="WHO", help="random, win-or-block, mcts, mcts:ROLLOUTS, shipped, or a model.")
    ] = "random",
    games: Annotated[int, options.boards(min=1, max=10**6, help="Games to play, colours alternating.")] = 200,
    opening: Annotated[
        int | None,
        options.boards(min=0, max=30, help="Random moves before each pair of games.", show_default="0; for a model, 4"),
    ] = None,
    search: options.Search = 0,
    seed: options.Seed = 0,
    threads: options.Threads = 2,
    as_json: options.Json = False,
) -> None:
    """Measure a model: Dino's points per crash on the simulator, a match at a board game, or the gridworld's plans."""
    import numpy as np
    import torch

    from dinobot.boards.thinker import Thinker
    from dinobot.cli.match import find_rival, show_match
    from dinobot.cli.output import say_model
    from dinobot.cli.turn import show_plans
    from dinobot.games import DINO, TURN, find_game
    from dinobot.turn.plans import Agent

    entry = find_game(game)
    options.refuse_foreign(context, entry.name)
    player = entry.load_model(model)
    torch.set_num_threads(threads)
    if entry is DINO:
        measure = partial(_count_crashes, player, points, hz, explain, seed)
    elif entry is TURN:
        measure = partial(show_plans, Agent(player), explain)
    else:
        thinker, random = Thinker(player, search), np.random.default_rng([seed, *b"eval"])
        rival = find_rival(entry, thinker, against, random)
        measure = partial(show_match, thinker, rival, against, games, opening, random)
    say_model(entry.model_path(model), shipped=model is None)
    measure(as_json)


def _count_crashes(player: "Model", points: int, hz: int, explain: bool, seed: int, as_json: bool) -> None:
    from dinobot.cli.output import Status, counted, per_crash, report
    from dinobot.dino import evaluate as dino
    from dinobot.dino.crashes import Witness
    from dinobot.dino.lens import LENSES
    from dinobot.rates import per_event

    began_at, tally, witness = time.monotonic(), dino.Tally(), Witness() if explain else None

    def progress() -> str:
        return f"{tally.points:,} points, {counted(tally.crashes, 'crash', 'crashes')}"

    with Status() as status:
        for _ in dino.evaluate(player.act, tally, points, seed, hz, LENSES[player.task.observation], witness):
            status.show(lambda: f"{progress()} ({min(tally.points / points, 1):.0%})")
    rate, seconds = per_event(tally.points, tally.crashes), time.monotonic() - began_at
    result: dict[str, Any] = {
        "points": tally.points,
        "crashes": tally.crashes,
        "games": tally.games,
        "points_per_crash": rate.value,
        "points_per_crash_low": rate.low,
        "key_downs_per_second": round(tally.key_downs / tally.seconds, 2),
        "idle_key_downs_per_second": round(tally.idle_key_downs / tally.seconds, 3),
        "seconds": round(seconds, 2),
    }
    if witness:
        result["explained"] = [crash._asdict() for crash in witness.crashes]
    bound = "with 95% confidence" if rate.value is None else f"at least {rate.low:,.0f} with 95% confidence"
    report(
        as_json,
        result,
        *map(_describe, witness.crashes if witness else ()),
        f"{counted(tally.games, 'game')} at {hz} Hz: {progress()}.",
        f"Points per crash: {per_crash(rate)} ({bound}).",
    )


def _describe(crash: "Crash") -> str:
    until = crash.avoidable_until_ms
    verdict = "No keys would have avoided it" if until is None else f"Avoidable until {until} ms before"
    circumstances = f"speed {crash.speed:g}, keys {crash.delay_ms} ms late"
    return f"At {crash.score:,}: {crash.obstacle}, hit while {crash.dino} ({circumstances}). {verdict}."
