"""`dinobot eval`"""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Annotated, Any

import typer

from dinobot.cli import options
from dinobot.runtime.limits import LIMITS


def evaluate(
    context: typer.Context,
    game: options.GameName = "dino",
    model: options.ModelPath = None,
    points: Annotated[int, options.dino(**LIMITS["points"], help="Play until the games total this.")] = 1_000_000,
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
    games: Annotated[int, options.boards(**LIMITS["games"], help="Games to play, colours alternating.")] = 200,
    opening: Annotated[
        int | None,
        options.boards(
            **LIMITS["opening"],
            help="Random moves before each pair of games.",
            show_default="0; for a model, 4 or more",
        ),
    ] = None,
    search: options.Search = 0,
    seed: options.Seed = 0,
    threads: options.Threads = 2,
    ray: Annotated[str | None, typer.Option(rich_help_panel=options.DINO_AND_BOARDS, **options.RAY)] = None,
    as_json: options.Json = False,
) -> None:
    """Measure a model: Dino's points per crash on the simulator, a match at a board game, or the gridworld's plans."""
    import torch

    from dinobot.cli.output import Status, report, say_model
    from dinobot.cli.turn import plan_lines
    from dinobot.evaluation import count_crashes, find_opponent, prepare_match
    from dinobot.experiment.workers import ray_workers
    from dinobot.games import find_game
    from dinobot.games.boards.player import SearchPlayer
    from dinobot.games.dino.game import DINO
    from dinobot.games.dino.sim.preprocessing import PREPROCESSORS
    from dinobot.games.gridworld.game import GRIDWORLD
    from dinobot.games.gridworld.plans import Agent
    from dinobot.games.gridworld.review import review

    entry = find_game(game)
    options.refuse_foreign(context, entry.name)
    player = entry.load_model(model)
    torch.set_num_threads(1)  # more would slow a small network down
    if entry is GRIDWORLD:
        say_model(entry.model_path(model), shipped=model is None)
        result = review(Agent(player), explain)
        return report(as_json, result, *plan_lines(result))
    measure: Callable[..., dict]
    if entry is DINO:
        measure = partial(count_crashes, player.act, PREPROCESSORS[player.task.observation], points, hz, seed, explain)
    else:
        thinker = SearchPlayer(player, search)
        torch.set_num_threads(thinker.useful_threads(games // 2, threads))
        measure = prepare_match(thinker, find_opponent(thinker, against), games, opening, seed)
    with ray_workers(ray) if ray else nullcontext() as workers, Status() as status:
        say_model(entry.model_path(model), shipped=model is None)
        result = measure(status.show, workers)
    report(as_json, result, *(_crash_lines(result, hz) if entry is DINO else _match_lines(result, against)))


def _crash_lines(result: dict[str, Any], hz: int) -> list[str]:
    from dinobot.cli.output import counted, per_crash
    from dinobot.experiment.rates import Rate

    rate = Rate(result["points_per_crash"], result["points_per_crash_low"], None)
    crashes = counted(result["crashes"], "crash", "crashes")
    bound = "with 95% confidence" if rate.value is None else f"at least {rate.low:,.0f} with 95% confidence"
    return [
        *map(_describe, result.get("explained", ())),
        f"{counted(result['games'], 'game')} at {hz} Hz: {result['points']:,} points, {crashes}.",
        f"Points per crash: {per_crash(rate)} ({bound}).",
    ]


def _describe(crash: dict[str, Any]) -> str:
    until = crash["avoidable_until_ms"]
    verdict = "No keys would have avoided it" if until is None else f"Avoidable until {until} ms before"
    told = "At {score:,}: {obstacle}, hit while {dino} (speed {speed:g}, keys {delay_ms} ms late).".format(**crash)
    return f"{told} {verdict}."


def _match_lines(result: dict[str, Any], against: str) -> list[str]:
    from dinobot.cli.output import counted

    counts = (
        counted(result["wins"], "win"),
        counted(result["draws"], "draw"),
        counted(result["losses"], "loss", "losses"),
    )
    if result["elo"] is None:
        rating = "{elo_low:+.0f} or more" if result["wins"] else "{elo_high:+.0f} or less"
    else:
        rating = "{elo:+.0f} ({elo_low:+.0f} to {elo_high:+.0f})"
    return [
        f"{counted(result['games'], 'game')} against {against}: {', '.join(counts)}.",
        ("Score: {score:.1%} (95% interval {score_low:.1%} to {score_high:.1%}). Elo: " + rating + ".").format(
            **result
        ),
        *([f"Mean margin: {result['margin']:+.1f} discs."] if "margin" in result else []),
    ]
