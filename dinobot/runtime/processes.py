"""Starting helper processes, and ending them."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

# Popen arguments that put a child out of reach of the terminal's Ctrl-C, so that we can shut things down in order.
# On Windows that takes CREATE_NO_WINDOW and CREATE_NEW_PROCESS_GROUP.
DETACHED: dict[str, Any] = {"start_new_session": True, "creationflags": 0x08000200 if sys.platform == "win32" else 0}


def follow_parent() -> None:
    """Make a child of `multiprocessing` leave Ctrl-C to its parent, end in order when told to, and die with it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, _leave)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _leave(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a second one must not cut the clearing up short
    sys.exit()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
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
