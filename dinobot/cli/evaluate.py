"""`dinobot eval`"""

import time
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dinobot.cli import options

if TYPE_CHECKING:
    from dinobot.dino.crashes import Crash


def evaluate(
    game: options.GameName = "dino",
    model: options.ModelPath = None,
    points: Annotated[int, typer.Option(min=1, max=10**10, help="Play until the games total this.")] = 1_000_000,
    hz: options.RateHz = 60,
    explain: Annotated[
        bool, typer.Option("--explain", help="Say what the first 100 crashes were, and until when avoidable.")
    ] = False,
    seed: options.Seed = 0,
    threads: options.Threads = 2,
    as_json: options.Json = False,
) -> None:
    """Measure a model's points per crash on the simulator, from a normal start and under live timing."""
    import torch

    from dinobot.cli.output import Status, counted, per_crash, report, say_model
    from dinobot.dino import evaluate as dino
    from dinobot.dino.crashes import Witness
    from dinobot.dino.lens import LENSES
    from dinobot.games import find_game
    from dinobot.rates import per_event

    entry = find_game(game)
    player = entry.load_model(model)
    say_model(entry.model_path(model), shipped=model is None)
    torch.set_num_threads(threads)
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
