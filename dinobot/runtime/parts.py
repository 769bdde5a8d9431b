"""A user's function as a part of dinobot, and reporting its mistakes with the user's own line."""

import ast
import hashlib
import inspect
import linecache
import sysconfig
import textwrap
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from dinobot.runtime.errors import DinobotError

# Where code that is not the user's lies: dinobot, the standard library and installed packages.
LIBRARIES = [Path(__file__).parent.parent, *(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib"))]


@dataclass(eq=False)
class Part:
    """A user's function or class, and the name by which settings and files refer to it."""

    name: str
    function: Any

    def __call__(self, *arguments: Any) -> Any:
        try:
            return self.function(*arguments)
        except (Exception, SystemExit) as error:
            raise self.failure(error) from error

    def failure(self, error: BaseException) -> DinobotError:
        """Return the error to raise for an exception that this part caused."""
        return failure(self.name, error, self._place)

    def fault(self, what: str) -> DinobotError:
        """Return the error to raise for a wrong result. `what` goes on from the part's name, and gives the remedy."""
        return DinobotError(f"{self._place}{self.name} {what}")

    @cached_property
    def digest(self) -> str | None:
        """A hash of its own text, without layout and comments. It is None where Python has not kept the text."""
        try:
            texts = [ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(each)))) for each in self._functions]
        except OSError, SyntaxError:
            return None
        return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:12] if texts else None

    @property
    def _functions(self) -> list[Any]:
        """The function itself, or the methods of a class."""
        members = vars(self.function).values() if inspect.isclass(self.function) else [self.function]
        return [member for member in members if inspect.isfunction(member)]

    @property
    def _place(self) -> str:
        """Where it is defined, as the opening of a message."""
        codes = [each.__code__ for each in self._functions]
        return _place(codes[0].co_filename, codes[0].co_firstlineno) if codes else ""


def failure(who: str, error: BaseException, fallback_place: str = "") -> DinobotError:
    """Return one line that names an exception, and the last line of the user's own code that led to it."""
    if isinstance(error, DinobotError):
        return DinobotError(str(error))
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if _is_users(frame.filename)]
    place = _place(frames[-1].filename, frames[-1].lineno) if frames else fallback_place
    cause = str(error)
    if isinstance(error, SyntaxError) and error.lineno and error.filename:
        place, cause = _place(error.filename, error.lineno), error.msg
    cause = " ".join(cause.split())[:300].rstrip(".")
    named = f"{type(error).__name__}: {cause}" if cause else type(error).__name__
    return DinobotError(f"{place}{who} failed with {named}. Mend it, and try again.")


@contextmanager
def blaming(who: str) -> Iterator[None]:
    """Turn any exception in a block of the user's code into a DinobotError."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise failure(who, error) from error


def _is_users(filename: str) -> bool:
    path = Path(filename)
    is_library = "site-packages" in path.parts or any(path.is_relative_to(folder) for folder in LIBRARIES)
    return not (is_library or filename.startswith(("<frozen", "<string>")))


def _place(filename: str, line: int | None) -> str:
    """Return a line's place and text. The text matters in a notebook, whose cells have no useful file names."""
    text = linecache.getline(filename, line or 0).strip()[:100]
    return f"{filename}, line {line}{f' (`{text}`)' if text else ''}: "
