"""Running a function when a library is first imported, without importing that library now."""

import importlib
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType


def when_imported(library: str, callback: Callable[[ModuleType], None]) -> None:
    """Call back with the library once it has been imported, which may be at once."""
    found = PathFinder.find_spec(library)
    if library in sys.modules or not (found and isinstance(found.loader, SourceFileLoader)):
        return callback(importlib.import_module(library))  # it is loaded already, or installed in some unusual way

    class Loader(SourceFileLoader):
        def exec_module(self, module: ModuleType) -> None:
            super().exec_module(module)
            callback(module)

    class Finder:
        def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
            spec = PathFinder.find_spec(name) if name == library else None
            if spec and spec.origin:
                spec.loader = Loader(name, spec.origin)
            return spec

    sys.meta_path.insert(0, Finder())
