"""The error that users see, and common causes of it."""

import errno
import importlib.util
import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any


class DinobotError(Exception):
    """Something that the user can put right. The message is one line that names the cause and the remedy."""

    exit_status = 1

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message)
        self.result = result  # what had been achieved before the error, such as the games played so far


class OptionError(DinobotError):
    """An option has a value that it cannot have."""

    exit_status = 2


class DinobotWarning(UserWarning):
    """Something that the user should know, though the work goes on. The commands print it as one line."""


def warn(message: str) -> None:
    """Give a DinobotWarning."""
    warnings.warn(message, DinobotWarning, stacklevel=2)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn what the system refuses (a path, disk space, memory) into a DinobotError."""
    try:
        yield
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or error
        raise DinobotError(f"{cause}. Check the path, its permissions and the free space.") from error
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not re.search("can't allocate memory|out of memory", str(error)):
            raise  # torch has no error of its own for this
        raise DinobotError(
            "The memory ran out. Close other programs, or set a smaller buffer, batch or width."
        ) from None


def need_extra(extra: str, purpose: str, *others: str) -> None:
    """Refuse to go on without this optional dependency. An extra installs the module of its name, and any `others`."""
    if not all(map(importlib.util.find_spec, (extra, *others))):
        raise DinobotError(f'{purpose} needs the extra {extra}. In the clone, run: pip install ".[{extra}]"')


def one_of(name: str, value: Any, choices: Collection[Any]) -> Any:
    """Return the choice that the value names, whatever its letter case, or say what the choices are."""
    wanted = value.strip().lower() if isinstance(value, str) else value
    if wanted not in list(choices):
        raise DinobotError(f"There is no {name} {value!r}. Give {' or '.join(map(str, choices))}.")
    return wanted


@contextmanager
def quiet_closed_pipe() -> Iterator[None]:
    """Leave the block quietly if it writes to a pipe whose reader has gone. Windows calls that an invalid argument."""
    try:
        yield
    except OSError as error:
        if not isinstance(error, BrokenPipeError) and (error.errno != errno.EINVAL or error.filename):
            raise
