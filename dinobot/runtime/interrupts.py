"""Making Ctrl-C end things in order, wherever it lands."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

# A polite kill and a closed terminal get the same orderly end as Ctrl-C.
SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def catch_signals() -> None:
    """Turn each of the signals into a KeyboardInterrupt, which is raised where it can do no harm."""
    for number in SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)
    sys.unraisablehook = _raise_again


def _interrupt(number: int, frame: FrameType | None) -> None:
    """Raise KeyboardInterrupt, or put the signal off while a module is being imported or Numba is inside LLVM."""
    # An interrupted import leaves a library half loaded, and some then abort, or raise another error in its place.
    # If llvmlite is interrupted as it hands an object over to LLVM, both free that object, and the process aborts.
    while frame:
        is_importing = frame.f_code.co_filename.startswith("<frozen importlib")
        if is_importing or frame.f_globals.get("__package__") == "llvmlite.binding":
            return _signal_soon(number)
        frame = frame.f_back
    raise KeyboardInterrupt


def _raise_again(unraisable: Any) -> None:
    """Send Ctrl-C again if it was lost. Python drops an exception in a finaliser or in a callback from C."""
    if isinstance(unraisable.exc_value, KeyboardInterrupt):
        _signal_soon(signal.SIGTERM)
    else:
        sys.__unraisablehook__(unraisable)


def _signal_soon(number: int) -> None:
    timer = threading.Timer(0.02, signal.raise_signal, [number])
    timer.daemon = True
    timer.start()


def ignore_signals() -> None:
    for number in SIGNALS:
        signal.signal(number, signal.SIG_IGN)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold back the signals until the block is over. This is for a short job that must not be left half done."""
    if threading.current_thread() is not threading.main_thread():  # no signal reaches the other threads
        yield
        return
    held: list[int] = []
    handlers = {number: signal.signal(number, lambda number, _: held.append(number)) for number in SIGNALS}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if held:
            signal.raise_signal(held[0])


@contextmanager
def plain_interrupts() -> Iterator[None]:
    """Unwrap a KeyboardInterrupt that arrives inside SystemErrors, as it does while Numba hands back a result."""
    try:
        yield
    except SystemError as error:
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt | SystemExit):
            raise cause from None
        raise
