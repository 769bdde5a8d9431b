"""`dinobot train`"""

import time
import tomllib
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from dinobot.cli import options
from dinobot.errors import DinobotError

LIVE_MINUTES = 10


def train(
    context: typer.Context,
    game: options.GameName = "dino",
    minutes: Annotated[
        float | None, typer.Option(callback=options.positive, help="The run's total time.", show_default="1; live, 10")
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="The run's total steps.")] = None,
    episodes: Annotated[
        int | None, options.turn(min=1, help="The run's total episodes, of 200 steps.", show_default="4,000")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="The run folder. The same one again resumes.", show_default="a new one in runs/")
    ] = None,
    seed: options.Seed = 0,
    preset: Annotated[
        str | None, typer.Option(help="The settings to start from: default, classic, live or network.")
    ] = None,
    config: Annotated[Path | None, typer.Option(help="A TOML file of settings.")] = None,
    changes: Annotated[list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Change a setting.")] = None,
    model: Annotated[Path | None, typer.Option(help="Start from this model file or run folder.")] = None,
    device: Annotated[str, typer.Option(help="cpu, cuda, cuda:N or mps.")] = "cpu",
    threads: options.Threads = 2,
    live: Annotated[bool, options.dino("--live", help="Learn on the real game in Chrome.")] = False,
    browser: options.BrowserPath = None,
    headless: options.Headless = False,
    capture: options.Capture = True,
    as_json: options.Json = False,
) -> None:
    """Train a model. Dino is learned on the simulator, unless --live is given."""
    from dinobot.cli.output import Status, clock, command, per_crash, report, say, say_model
    from dinobot.games import find_game
    from dinobot.learn.run import Budget
    from dinobot.rates import Rate
    from dinobot.training import Plan, first_settings, open_run
    from dinobot.turn.rules import STEPS as EPISODE_STEPS

    entry = find_game(game)
    options.refuse_foreign(context, entry.name)
    start = entry.load_model(model) if model else None
    settings = first_settings(entry, preset, live, out, start).changed(_read_changes(config, changes or []))
    steps = min(filter(None, (steps, episodes and episodes * EPISODE_STEPS)), default=None)
    budget = Budget(minutes, steps) if minutes or steps else Budget(LIVE_MINUTES) if live else entry.budget
    real_game = None
    if live:
        from dinobot.live.browser import Launch, find_browser
        from dinobot.live.env import ChromeDino

        find_browser(browser)
        real_game = partial(ChromeDino, Launch(browser, headless), capture, notify=say)
    plan = Plan(entry, settings, seed, start, real_game, device, threads)

    with open_run(plan, out) as run, Status() as status:
        history, began_at = run.history, time.monotonic()
        first_steps, first_spent = history.steps, budget.spent(history.seconds, history.steps)

        def progress() -> str:
            seconds, spent = time.monotonic() - began_at, budget.spent(history.seconds, history.steps)
            left = clock(seconds * (1 - spent) / max(spent - first_spent, 1e-9))
            check = history.checks[-1] if history.checks else None
            score = per_crash(Rate(check["score"], check["score_low"], None)) if check else "?"
            speed = (history.steps - first_steps) / seconds
            return f"{history.steps:,} steps, {speed:,.0f} a second, {score} {run.judge.measure}, {left} left"

        if model:
            say_model(entry.model_path(model), shipped=False)
        say(f"Resuming {run.path} at {history.steps:,} steps." if history.steps else f"Training in {run.path}.")
        try:
            with closing(run.train(budget)) as rounds:
                for _ in rounds:
                    status.show(progress)
        except KeyboardInterrupt:
            say(f"Stopped at {history.steps:,} steps. To go on, repeat the command with {command('--out', run.path)}")
            raise
    best = entry.model_path(run.path)
    report(
        as_json,
        {"model": str(best), "steps": history.steps, "seconds": round(history.seconds, 2)},
        f"Trained for {history.steps:,} steps in {clock(history.seconds)}. The best model is {best}.",
        f"Play it with: {command('dinobot', 'play', entry.name, '--model', run.path)}",
    )


def _read_changes(config: Path | None, changes: list[str]) -> dict[str, Any]:
    try:
        found = tomllib.loads(config.read_text(encoding="utf-8-sig")) if config else {}
    except UnicodeDecodeError:
        raise DinobotError(f"{config} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise DinobotError(
            f'{config} is not TOML: {error}. Write lines such as batch = 128 or loss = "huber".'
        ) from None
    for change in changes:
        name, equals, value = change.partition("=")
        if not equals:
            raise DinobotError(f"--set {change} has no value. Write --set NAME=VALUE.")
        found.pop(name, None)  # so that it comes last, and wins over another spelling in the file
        found[name] = value
    return found
