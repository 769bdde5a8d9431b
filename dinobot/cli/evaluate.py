"""`dinobot eval`"""

import time
from typing import Annotated

import typer

from dinobot.cli import options


def evaluate(
    game: options.GameName = "dino",
    model: options.ModelPath = None,
    points: Annotated[int, typer.Option(min=1, max=10**10, help="Play until the games total this.")] = 1_000_000,
    hz: options.RateHz = 60,
    seed: options.Seed = 0,
    threads: options.Threads = 2,
    as_json: options.Json = False,
) -> None:
    """Measure a model's points per crash on the simulator, from a normal start and under live timing."""
    import torch

    from dinobot.cli.output import Status, counted, per_crash, report, say_model
    from dinobot.dino import evaluate as dino
    from dinobot.games import find_game
    from dinobot.rates import per_event

    entry = find_game(game)
    policy = entry.load_model(model).act
    say_model(entry.model_path(model), shipped=model is None)
    torch.set_num_threads(threads)
    began_at, tally = time.monotonic(), dino.Tally()

    def progress() -> str:
        return f"{tally.points:,} points, {counted(tally.crashes, 'crash', 'crashes')}"

    with Status() as status:
        for _ in dino.evaluate(policy, tally, points, seed, hz):
            status.show(lambda: f"{progress()} ({min(tally.points / points, 1):.0%})")
    rate, seconds = per_event(tally.points, tally.crashes), time.monotonic() - began_at
    result = {
        "points": tally.points,
        "crashes": tally.crashes,
        "games": tally.games,
        "points_per_crash": rate.value,
        "points_per_crash_low": rate.low,
        "key_downs_per_second": round(tally.key_downs_per_second, 2),
        "seconds": round(seconds, 2),
    }
    bound = "with 95% confidence" if rate.value is None else f"at least {rate.low:,.0f} with 95% confidence"
    report(
        as_json,
        result,
        f"{counted(tally.games, 'game')} at {hz} Hz: {progress()}.",
        f"Points per crash: {per_crash(rate)} ({bound}).",
    )
