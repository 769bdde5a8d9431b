"""The `dinobot` command."""

import sys
import warnings
from typing import Annotated, Any

import typer

from dinobot import __version__
from dinobot.cli.commands import FUNCTIONS, Group, add_command
from dinobot.runtime.errors import DinobotError, DinobotWarning, plain_errors

app = typer.Typer(cls=Group, pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]})
for name in FUNCTIONS:
    add_command(app, name)


@app.callback(invoke_without_command=True)
def overview(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    """A neural network that plays Chrome's Dino game by looking at the screen and pressing keys.

    The same learner plays Connect 4, Othello and Gymnasium's environments, and a Q-table a gridworld.
    """
    if version or not context.invoked_subcommand:
        print(f"dinobot {__version__}" if version else context.get_help())
        raise typer.Exit


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    """Print a warning as a plain line, without Python's file and line number."""
    print(message, file=sys.stderr)


def run(arguments: list[str]) -> int:
    """Run a command line and return its exit status. What the user can put right is one line on standard error."""
    try:
        with plain_errors(), warnings.catch_warnings(action="always", category=DinobotWarning):
            warnings.showwarning = _show_warning
            return app(arguments, prog_name="dinobot", standalone_mode=False) or 0
    except typer.TyperException as error:
        message, status = f"{error.format_message().rstrip('.')}. See --help.".replace("?.", "?"), 2
    except DinobotError as error:
        message, status = str(error), error.exit_status
    except KeyboardInterrupt, typer.Abort:
        return 130
    print("dinobot:", *message.splitlines(), file=sys.stderr)
    return status
