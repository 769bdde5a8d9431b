"""The `dinobot` command."""

import sys
import warnings
from functools import partial
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from dinobot import __version__
from dinobot.cli import analyse, doctor, evaluate, maps, play, replay, sweep, train
from dinobot.runtime.errors import DinobotError, DinobotWarning, plain_errors
from dinobot.runtime.interrupts import plain_interrupts


class Command(TyperCommand):
    """A command that refuses an option given twice. Typer would drop all but the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option in given:
            repeatable = option.multiple or (getattr(option, "is_flag", False) and not option.secondary_opts)
            if given.count(option) > 1 and not (repeatable or ctx.resilient_parsing):
                ctx.fail(f"{'/'.join(option.opts + option.secondary_opts)} is given more than once. Give it once")
        return super().parse_args(ctx, args)


app = typer.Typer(pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]})
command = partial(app.command, cls=Command)
command("play")(play.play)
command("train")(train.train)
command("sweep")(sweep.sweep)
command("eval")(evaluate.evaluate)
command("analyse")(analyse.analyse)
command("replay")(replay.replay)
command("maps")(maps.maps)
command("doctor")(doctor.doctor)


@app.callback(invoke_without_command=True)
def overview(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    """A neural network that plays Chrome's Dino game by looking at the screen and pressing keys.

    The same learner plays Connect 4 and Othello, and a Q-table the treacherous-turn gridworld.
    """
    if version or not context.invoked_subcommand:
        print(f"dinobot {__version__}" if version else context.get_help())
        raise typer.Exit


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(message, file=sys.stderr)


def run(arguments: list[str]) -> int:
    """Run a command line and return its exit status. What the user can put right is one line on standard error."""
    try:
        with plain_errors(), plain_interrupts(), warnings.catch_warnings(action="always", category=DinobotWarning):
            warnings.showwarning = _show_warning
            return app(arguments, prog_name="dinobot", standalone_mode=False) or 0
    except typer.TyperException as error:
        message, status = f"{error.format_message().rstrip('.')}. See --help.".replace("?.", "?"), 2
    except DinobotError as error:
        message, status = str(error), 1
    except (KeyboardInterrupt, typer.Abort):
        return 130
    print("dinobot:", *message.splitlines(), file=sys.stderr)
    return status
