"""`dinobot train`"""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dinobot.cli import options
from dinobot.runtime.errors import need_extra
from dinobot.runtime.interrupts import plain_interrupts

if TYPE_CHECKING:
    from dinobot.experiment.run import Run

LIVE_MINUTES = 10


def train(
    context: typer.Context,
    game: options.GameName = "dino",
    minutes: options.Minutes = None,
    steps: options.Steps = None,
    episodes: options.Episodes = None,
    out: Annotated[
        Path | None, typer.Option(help="The run folder. The same one again resumes.", show_default="a new one in runs/")
    ] = None,
    seed: options.Seed = 0,
    preset: options.Preset = None,
    config: options.Config = None,
    changes: Annotated[list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Change a setting.")] = None,
    model: Annotated[Path | None, typer.Option(help="Start from this model file or run folder.")] = None,
    device: Annotated[str, typer.Option(help="cpu, cuda, cuda:N or mps.")] = "cpu",
    threads: options.Threads = 2,
    tensorboard: Annotated[bool, typer.Option("--tensorboard", help="Also log for TensorBoard.")] = False,
    live: Annotated[bool, options.dino("--live", help="Learn on the real game in Chrome.")] = False,
    browser: options.BrowserPath = None,
    headless: options.Headless = False,
    capture: options.Capture = True,
    as_json: options.Json = False,
) -> None:
    """Train a model. Dino is learned on the simulator, unless --live is given."""
    from dinobot.cli.output import Status, clock, command, per_crash, report, say, say_model
    from dinobot.cli.settings import read_config, split_changes
    from dinobot.experiment.checks import score_of
    from dinobot.experiment.tensorboard import Dashboard
    from dinobot.experiment.training import budget_for, choose_settings, open_run
    from dinobot.games import find_game
    from dinobot.games.dino.game import DINO
    from dinobot.games.game import Plan
    from dinobot.rl.settings import by_name

    entry = find_game(game)
    options.refuse_foreign(context, entry.name)
    if not live:
        options.refuse_given(context, ("browser", "headless", "capture"), "without --live")
    start = entry.load_model(model) if model else None
    given = read_config(config) | by_name(split_changes(changes))
    settings, start = choose_settings(entry, preset, given, out, live, start)
    budget = budget_for(entry, minutes or (LIVE_MINUTES if live and not steps else None), steps, episodes)
    if tensorboard:
        need_extra("tensorboard", "--tensorboard")
    real_game = None
    if live:
        from dinobot.games.dino.chrome.browser import Launch, find_browser
        from dinobot.games.dino.chrome.env import ChromeDino

        find_browser(browser)
        real_game = partial(ChromeDino, Launch(browser, headless), capture, notify=say)
    plan = Plan(entry, settings, seed, start, real_game, device, threads)

    with open_run(plan, out) as run, Status() as status:
        history, first_steps, first_seconds = run.history, run.history.steps, run.history.seconds
        first_spent = budget.spent(first_seconds, first_steps)

        def progress() -> str:
            seconds, spent = max(history.seconds - first_seconds, 1e-3), budget.spent(history.seconds, history.steps)
            left = clock(seconds * (1 - spent) / max(spent - first_spent, 1e-9))
            check = history.checks[-1] if history.checks else None
            score = per_crash(score_of(check)) if check else "?"
            speed = (history.steps - first_steps) / seconds
            return f"{history.steps:,} steps, {speed:,.0f} a second, {score} {run.evaluator.measure}, {left} left"

        if model:
            say_model(entry.model_path(model), shipped=False)
        say(f"Resuming {run.path} at {history.steps:,} steps." if history.steps else f"Training in {run.path}.")
        try:
            with plain_interrupts(), ExitStack() as stack:
                if tensorboard:
                    dashboard = stack.enter_context(closing(Dashboard(run.path / "tensorboard", history)))
                for _ in stack.enter_context(closing(run.train(budget))):
                    status.show(progress)
                    if tensorboard:
                        dashboard.update()
        except KeyboardInterrupt:
            say(f"Stopped at {history.steps:,} steps. To go on, repeat the command with {command('--out', run.path)}")
            raise
    summary, named = run.summary(), [] if entry is DINO else [entry.name]
    which = "last" if run.evaluator.keep_last else "best"
    report(
        as_json,
        summary,
        f"Trained for {history.steps:,} steps in {clock(history.seconds)}. The {which} model is {summary['model']}.",
        *_origin_lines(run),
        f"Play it with: {command('dinobot', 'play', *named, '--model', run.path)}",
    )


def _origin_lines(run: "Run") -> Iterator[str]:
    """Say so if the best model is not the newest, and where the last sitting's model went."""
    steps = next(check["steps"] for check in reversed(run.history.checks) if check["kept"])
    if steps < run.history.steps:
        yield f"It is {f'the one from {steps:,} steps' if steps else 'the starting model'}: no later one beat it."
    if run.earlier:
        yield f"The model from before this sitting is kept as {run.earlier}."
