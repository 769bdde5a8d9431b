"""The code that a user hands over, as Python files or as functions. No other code is ever run or imported by name."""

import inspect
import linecache
import pkgutil
import sys
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any

from dinobot.runtime.errors import DinobotError
from dinobot.runtime.parts import Part, blaming

being_loaded: list[Path] = []  # the files whose top-level statements are running now


@dataclass(frozen=True)
class Code:
    """The user's functions, and the files that they came from."""

    parts: tuple[Part, ...] = ()
    files: tuple[Path, ...] = ()

    @classmethod
    def of(cls, given: Any) -> Code:
        """Return the code in a path, a function, or a list of those. Each file is run."""
        parts, files = list[Part](), list[Path]()
        for each in () if given is None else given if isinstance(given, list | tuple) else [given]:
            if isinstance(each, str | PathLike):
                files.append(Path(each))
                parts += _run_file(files[-1])
            else:
                parts.append(as_part(each))
        return cls((), tuple(files)).adding(parts)

    def adding(self, parts: Iterable[Part]) -> Code:
        """Return this code with these parts too."""
        distinct = {(part.name, id(part.function)): part for part in (*parts, *self.parts)}
        return Code(tuple(distinct.values()), self.files)

    def over(self, other: Code) -> Code:
        """Return this code, and of the other only the parts whose names are free."""
        return self.adding(part for part in other.parts if not any(part.name == own.name for own in self.parts))

    def find(self, name: str) -> Part | None:
        """Return the part with this name. Letter case matters only where it tells two parts apart."""
        exact = [part for part in self.parts if part.name == name]
        found = exact or [part for part in self.parts if part.name.lower() == name.lower()]
        if len(found) > 1:
            raise DinobotError(f"Your code has {len(found)} functions called {name}. Give each a name of its own.")
        return found[0] if found else None

    def choose(self, kind: str, name: str, built_in: Collection[str]) -> str | Part:
        """Return the built-in name or the part that a user means by this name, or say what the choices are."""
        name = name.strip()
        if name.lower() in built_in:
            if any(part.name == name for part in self.parts):
                raise DinobotError(f"{name} is both a built-in {kind} and a function of yours. Rename your function.")
            return name.lower()
        if part := self.find(name):
            return part
        choices = f"{' or '.join(built_in)}, or " if built_in else ""
        where = f"of {' or '.join(map(str, self.files))}" if self.files else f"of your own, with {CODE_OPTION}"
        raise DinobotError(f"There is no {kind} {name!r}. Give {choices}a function {where}.")


CODE_OPTION = "--code FILE.py (in Python, code=...)"


def as_part(function: Any) -> Part:
    """Return a function that is given in Python as a part. It needs a name, by which files will refer to it."""
    if isinstance(function, Part):
        return function
    name = getattr(function, "__name__", "")
    if not (callable(function) and name.isidentifier()):
        what = "A lambda" if name == "<lambda>" else f"An object of type {type(function).__name__}"
        raise DinobotError(f"{what} cannot be a part, since files refer to parts by name. Give a function made by def.")
    return Part(name, function)


def _run_file(path: Path) -> list[Part]:
    """Run a Python file as a module, and return all that can be called in it."""
    if not path.is_file():
        raise DinobotError(f"There is no code file {path}. Give the path of a Python file.")
    if path.suffix.lower() == ".ipynb":
        raise DinobotError(f"{path} is a notebook. Copy its functions into a .py file, and give that.")
    if b"\0" in (source := path.read_bytes()):
        raise DinobotError(f"{path} is not UTF-8 text. Give a Python file that is saved as UTF-8.")
    linecache.checkcache(str(path))
    with _as_module(path) as module, blaming("the file"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*Overriding environment")  # the same file may be given again
        exec(compile(source, str(path), "exec"), vars(module))
        _resolve_entry_points(path.resolve().parent, module)
    return [
        Part(name, value)
        for name, value in vars(module).items()
        if not name.startswith("__") and (callable(value) or inspect.ismethod(getattr(value, "predict", None)))
    ]


@contextmanager
def _as_module(path: Path) -> Iterator[ModuleType]:
    """Yield an empty module for a file, which can import the modules beside it.

    All of these are forgotten afterwards. So two students' `helpers.py` never mix, and their functions are sent to
    worker processes whole, not by name.
    """
    folder, known = path.resolve().parent, set(sys.modules)
    is_free = path.stem.isidentifier() and path.stem not in known and not _is_elsewhere(path.stem, folder)
    module = ModuleType(path.stem if is_free else "your_code")
    module.__file__, sys.modules[module.__name__] = str(path), module
    sys.path.append(str(folder))
    being_loaded.append(path)
    try:
        yield module
    finally:
        being_loaded.pop()
        sys.path.remove(str(folder))
        new = set(sys.modules) - known
        own = {name for name in new if _lies_in(folder, name, getattr(sys.modules[name], "__file__", None))}
        for name in new:
            if name == module.__name__ or name.partition(".")[0] in own:
                del sys.modules[name]


def _lies_in(folder: Path, name: str, file: str | None) -> bool:
    """Whether the module with this name and file is a module or a package directly in the folder."""
    return file is not None and Path(file).resolve() in (folder / f"{name}.py", folder / name / "__init__.py")


def _is_elsewhere(name: str, folder: Path) -> bool:
    """Whether this is the name of a module that Python would import from another folder."""
    return bool((spec := find_spec(name)) and not _lies_in(folder, name, spec.origin))


def _resolve_entry_points(folder: Path, module: ModuleType) -> None:
    """Replace a Gymnasium entry point such as "mine:MyEnv" by its class, while the user's modules can be found."""
    for spec in list(getattr(sys.modules.get("gymnasium"), "registry", {}).values()):
        if isinstance(spec.entry_point, str):
            name = spec.entry_point.partition(":")[0]
            if name == module.__name__ or (folder / f"{name}.py").is_file():
                spec.entry_point = pkgutil.resolve_name(spec.entry_point)
