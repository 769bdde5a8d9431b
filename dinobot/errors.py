"""The error that users see, and common causes of it."""

import importlib.util
from collections.abc import Collection, Iterator
from contextlib import contextmanager


class DinobotError(Exception):
    """Something that the user can put right. The message is one line that names the cause and the remedy."""


def from_system(error: OSError) -> DinobotError:
    cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or error
    return DinobotError(f"{cause}. Check the path, its permissions and the free space.")


@contextmanager
def plain_interrupts() -> Iterator[None]:
    """Ctrl-C while Numba hands back a result arrives wrapped in SystemErrors. This unwraps it."""
    try:
        yield
    except SystemError as error:
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):
            raise cause from None
        raise


def need_extra(extra: str, purpose: str) -> None:
    """Each extra is named after the module that it installs."""
    if not importlib.util.find_spec(extra):
        raise DinobotError(f'{purpose} needs the extra {extra}. In the clone, run: pip install ".[{extra}]"')


def one_of(name: str, value: object, choices: Collection[object]) -> None:
    if value not in choices:
        raise DinobotError(f"There is no {name} {value!r}. Give {' or '.join(map(str, choices))}.")
