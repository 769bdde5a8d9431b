"""The base of every function's result."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any, dataclass_transform

from dinobot.runtime.notebook import bundle


def optional() -> Any:
    """Declare a field that is a key of the dictionary only when it has a value."""
    return field(default=None, metadata={"optional": True})


@dataclass_transform()
class Result(dict[str, Any]):
    """A result has typed fields, prints as its command does, and is the dictionary that `--json` prints.

    A subclass is a dataclass. A field whose name begins with `_` serves the text alone, and is no key.
    """

    exit_status = 0

    def __init_subclass__(cls) -> None:
        dataclass(cls, eq=False, repr=False)

    def __post_init__(self) -> None:
        for entry in fields(self):  # type: ignore[arg-type]
            value = getattr(self, entry.name)
            if not entry.name.startswith("_") and not (value is None and entry.metadata):
                self[entry.name] = value

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def lines(self) -> Iterable[str]:
        """Return the result as text, line by line."""
        return (f"{name}: {value}" for name, value in self.items())

    def png(self) -> bytes | None:
        """Return the PNG that a notebook shows under the text, if the result has one."""
        return None

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        """Let IPython show the text, where it would show a dictionary."""
        printer.text(str(self))

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        return bundle(str(self), self.png())

    def view(self) -> None:
        """Open the result in the browser, if it has a page. A command does this after it has printed the text."""
