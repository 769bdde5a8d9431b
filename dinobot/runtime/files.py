"""Writing files so that no kill, and no slip of the user's, loses one."""

import os
import secrets
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from dinobot.runtime.errors import DinobotError

PARTIAL = ".partial-"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write to, which takes the place of `path` once it is whole."""
    scratch = path.with_name(f"{PARTIAL}{secrets.token_hex(6)}{path.suffix}")  # each writer has its own
    try:
        yield scratch
        with scratch.open("r+b") as file:
            os.fsync(file.fileno())
        _replace(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)


def _replace(source: Path, target: Path) -> None:
    # Windows refuses to replace a file that a viewer or a virus scanner has open, usually for a moment.
    for pause_s in (0.05, 0.2, 0.5, 1, 2):
        try:
            source.replace(target)
            return
        except PermissionError:
            time.sleep(pause_s)
    raise DinobotError(f"Cannot replace {target}. Close the program that has it open, and try again.")


def write_whole(path: Path, content: bytes) -> None:
    """Write a file atomically."""
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def data_folder() -> Path:
    """Return the folder for files that the user did not name."""
    return Path(os.environ.get("DINOBOT_DATA") or platformdirs.user_data_path("dinobot", appauthor=False))


def check_output(path: Path, force: bool, sources: Iterable[Path | None] = ()) -> None:
    """Refuse, before any work is done, a result file that cannot or should not be written."""
    if path.is_dir():
        raise DinobotError(f"{path} is a folder. Give a file name.")
    if any(source and _is_same(path, source) for source in sources):
        raise DinobotError(f"{path} is also this command's input, or another of its results. Choose another name.")
    if path.exists() and not force:
        raise DinobotError(f"{path} already exists. Choose another name, or pass --force to overwrite it.")
    if not path.parent.is_dir():
        raise DinobotError(f"There is no folder {path.parent}. Create it, or choose another place.")


def _is_same(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()
