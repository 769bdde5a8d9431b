"""The `dinobot` command."""

import gc
import io
import os
import signal
import sys
from typing import Annotated

import typer

from dinobot import __version__
from dinobot.cli import analyse, doctor, evaluate, maps, play, replay, sweep, train
from dinobot.errors import DinobotError, from_system, plain_interrupts

app = typer.Typer(pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]})
app.command("play")(play.play)
app.command("train")(train.train)
app.command("sweep")(sweep.sweep)
app.command("eval")(evaluate.evaluate)
app.command("analyse")(analyse.analyse)
app.command("replay")(replay.replay)
app.command("maps")(maps.maps)
app.command("doctor")(doctor.doctor)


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


def run(arguments: list[str]) -> int:
    """Run a command line and return its exit status. What the user can put right is one line on standard error."""
    try:
        with plain_interrupts():
            return app(arguments, prog_name="dinobot", standalone_mode=False) or 0
    except typer.TyperException as error:
        message, status = f"{error.format_message().rstrip('.')}. See --help.".replace("?.", "?"), 2
    except DinobotError as error:
        message, status = str(error), 1
    except OSError as error:
        message, status = str(from_system(error)), 1
    except (KeyboardInterrupt, typer.Abort):
        return 130
    print("dinobot:", *message.splitlines(), file=sys.stderr)
    return status


def main() -> None:
    # By default torch's threads spin while they wait, which is ten times slower on a machine that has other work.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    gc.set_threshold(50_000)  # by default, loading torch sets off collection after collection
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a legacy console cannot show every file name
    # A polite kill and a closed terminal get the same orderly end as Ctrl-C.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    status = run(sys.argv[1:])
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # torch takes a moment to unload, and Ctrl-C then prints a traceback
    gc.freeze()  # no collection on the way out
    sys.exit(status)
