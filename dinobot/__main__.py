"""The start of the `dinobot` command. It takes over Ctrl-C before it loads anything slow."""

import gc
import io
import os
import sys

from dinobot.runtime.interrupts import catch_signals, ignore_signals


def main() -> None:
    """Set up the process, run the command line, and exit with its status."""
    status = 130
    try:
        catch_signals()
        # By default torch's threads spin while they wait, which is ten times slower on a machine that has other work.
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
        gc.set_threshold(50_000)  # by default, loading torch sets off collection after collection
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")  # a legacy console cannot show every file name
        from dinobot.cli.main import run

        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        pass
    ignore_signals()  # torch takes a moment to unload, and Ctrl-C would then print a traceback
    # A collection on the way out takes a moment. But Triton, which a CUDA build of torch loads, complains without one.
    if "triton" not in sys.modules:
        gc.freeze()
    sys.exit(status)


if __name__ == "__main__":
    main()
