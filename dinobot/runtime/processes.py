"""Starting helper processes, and ending them."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from types import ModuleType
from typing import Any

# Popen arguments that put a child out of reach of the terminal's Ctrl-C, so that we can shut things down in order.
# On Windows that takes CREATE_NO_WINDOW and CREATE_NEW_PROCESS_GROUP.
DETACHED: dict[str, Any] = {"start_new_session": True, "creationflags": 0x08000200 if sys.platform == "win32" else 0}
SPAWN = multiprocessing.get_context("spawn")  # the one way to start a process that all systems have


class Child:
    """A function that runs in a process of its own. It leaves Ctrl-C to us, and dies with us.

    `stop` makes the function raise SystemExit, so that it can clear up. It is told through a pipe, because on Windows
    `terminate` is a hard kill.
    """

    def __init__(self, function: Callable[..., None], *arguments: Any) -> None:
        theirs, self._pipe = SPAWN.Pipe(duplex=False)
        self.process = SPAWN.Process(target=_run, args=(theirs, function, arguments), daemon=True)
        # A spawned process would run the user's script again, to find its functions. Ours are sent along whole.
        script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            self.process.start()
        finally:
            sys.modules["__main__"] = script
        theirs.close()

    def stop(self) -> None:
        """Ask it to end, without waiting."""
        with suppress(OSError):  # it has ended already
            self._pipe.send("stop")


def _run(pipe: Any, function: Callable[..., None], arguments: tuple) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, _leave)
    threading.Thread(target=_listen, args=(pipe,), daemon=True).start()
    function(*arguments)


def _leave(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a second one must not cut the clearing up short
    sys.exit()


def _listen(pipe: Any) -> None:
    """Pass each request to stop on to the main thread. When the pipe closes, the parent is gone."""
    with suppress(EOFError, OSError):
        while pipe.recv():
            signal.raise_signal(signal.SIGTERM)
    os._exit(1)


@contextmanager
def environment(changes: Mapping[str, str | None]) -> Iterator[None]:
    """Change environment variables for the length of the block. None removes one."""

    def apply(values: Mapping[str, str | None]) -> None:
        for name, value in values.items():
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value

    before = {name: os.environ.get(name) for name in changes}
    apply(changes)
    try:
        yield
    finally:
        apply(before)
