"""A run folder: settings, metrics, a learning curve, the best model, snapshots and a checkpoint."""

import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock

from dinobot.experiment.migrations import upgrade_settings
from dinobot.rl import tensorfile
from dinobot.runtime.errors import DinobotError
from dinobot.runtime.files import PARTIAL, write_whole

FORMAT = 1
SETTINGS, METRICS, CURVE = "settings.json", "metrics.jsonl", "curve.png"
MODEL, CHECKPOINT, LOCK = "model.safetensors", "checkpoint.safetensors", ".lock"
EARLIER = "earlier"  # the folder for the models of earlier sittings
SNAPSHOTS, PROGRESS = "snapshots", "progress.jsonl"  # see snapshots.py
EXPERIENCE = "experience"  # see experience.py
# In the order of writing: a folder with a model must have a checkpoint.
FILES = (SETTINGS, METRICS, CURVE, CHECKPOINT, MODEL)
TEXT = "_text"  # ends the key of the hash of a user's function, as in reward_text
ANOTHER = "Give --out a new or empty folder."


def new_folder(parent: Path, game: str) -> Path:
    """Make a folder that is named after the game and the time, and return its path."""
    parent.mkdir(parents=True, exist_ok=True)
    name, number = re.sub(r"[^\w.-]", "-", game) + time.strftime("-%Y%m%d-%H%M%S"), 1
    while True:
        path = parent / (name if number == 1 else f"{name}-{number}")
        try:
            path.mkdir()
        except FileExistsError:
            number += 1
        else:
            return path


@contextmanager
def claim(path: Path, settings: dict[str, Any]) -> Iterator[None]:
    """Hold the folder for one run. It must be new, empty, or an earlier part of the run with these settings."""
    if path.exists() and not path.is_dir():
        raise DinobotError(f"{path} is a file. {ANOTHER}")
    check_contents(path, settings)  # before the lock, which would leave a file in a stranger's folder
    path.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(path / LOCK).acquire(blocking=False)
    except filelock.Timeout:
        raise DinobotError(f"Another run is training in {path}. Wait for it, or give --out another folder.") from None
    with held:
        check_contents(path, settings)
        for folder in (path, path / EARLIER, path / SNAPSHOTS, path / EXPERIENCE):  # any other may be another run's
            for scratch in folder.glob(f"{PARTIAL}*"):  # what a kill left
                scratch.unlink()
        if not (path / SETTINGS).exists():
            write_whole(path / SETTINGS, json.dumps({"format": FORMAT, **settings}, indent=2).encode() + b"\n")
        yield


def stored_settings(path: Path) -> dict[str, Any]:
    """Return the settings of the run in this folder. There are none if it is new or empty."""
    # Hidden files are ours, or a file manager's.
    if not any(not entry.name.startswith(".") for entry in path.glob("*")):
        return {}
    try:
        stored = json.loads((path / SETTINGS).read_text(encoding="utf-8-sig"))
        newer, _ = stored["format"] > FORMAT, stored["game"]
    except FileNotFoundError, ValueError, KeyError, TypeError:
        if (path / CHECKPOINT).exists():
            remedy = f"Undo any edit, or go on from its model in a new folder: dinobot train --model {path}"
            raise DinobotError(f"{path / SETTINGS} is damaged or missing. {remedy}") from None
        raise DinobotError(f"{path} holds something other than a dinobot run. {ANOTHER}") from None
    if newer:
        raise DinobotError(f"{path} has format {stored['format']}, from a newer dinobot. Upgrade dinobot.")
    return upgrade_settings(stored)


def check_contents(path: Path, settings: dict[str, Any]) -> None:
    """Refuse a folder that holds a run with other settings."""
    stored = stored_settings(path) or settings
    differing = {name: new for name, new in settings.items() if stored.get(name) != new}
    if differences := [f"{name}={stored.get(name)}, not {new}" for name, new in differing.items() if TEXT not in name]:
        raise DinobotError(
            f"The run in {path} has other settings ({'; '.join(differences[:3])}). "
            "Repeat its settings to resume it, or give --out another folder."
        )
    for kind in (name.removesuffix(TEXT) for name in differing if name in stored):
        raise DinobotError(
            f"The run in {path} was trained with another version of the {kind} {settings[kind]}. "
            "Undo the edit to resume it, or give --out another folder."
        )


def save_checkpoint(path: Path, state: tensorfile.Arrays, history: dict[str, Any]) -> None:
    write_whole(path / CHECKPOINT, tensorfile.pack("checkpoint", state, history))


def restore_checkpoint(
    path: Path, settings: dict[str, Any], set_state: Callable[[tensorfile.Arrays], None]
) -> dict[str, Any] | None:
    """Hand the checkpoint's arrays to `set_state`, and return its header. Return None if there is no checkpoint yet."""
    file, remedy = path / CHECKPOINT, f"Go on from its model in a new folder: dinobot train --model {path}"
    if not file.exists():
        if (path / MODEL).exists():
            raise DinobotError(f"{path} has a model but no checkpoint. {remedy}")
        return None
    arrays, header = tensorfile.unpack("checkpoint", file.read_bytes(), str(file), remedy)
    for name, value in upgrade_settings(header["settings"]).items() if "settings" in header else ():
        if settings.get(name, value) != value:
            raise DinobotError(f"{path / SETTINGS} was edited: the run has {name}={value}. Put that back. Or: {remedy}")
    try:
        set_state(arrays)
    except LookupError, RuntimeError, ValueError:
        raise DinobotError(f"{path / SETTINGS} does not fit the checkpoint. Undo any edit. Or: {remedy}") from None
    return header


def keep_earlier_model(path: Path, steps: int) -> Path | None:
    """Copy the model that a sitting left after so many steps, before it is replaced. Return the copy's path."""
    copy = path / EARLIER / f"model-{steps}.safetensors"
    if not copy.exists() and (path / MODEL).exists():
        copy.parent.mkdir(exist_ok=True)
        write_whole(copy, (path / MODEL).read_bytes())
    return copy if copy.exists() else None


def read_lines(file: Path, keys: set[str]) -> list[dict[str, Any]]:
    """Return the objects in a JSON Lines file, which all have these keys. A missing or damaged file has none."""
    try:
        rows = [json.loads(line) for line in file.read_text("utf-8-sig").splitlines() if line.strip()]
        return rows if all(keys <= row.keys() for row in rows) else []
    except OSError, ValueError, AttributeError:
        return []


def write_lines(file: Path, rows: list[dict[str, Any]]) -> None:
    write_whole(file, "".join(json.dumps(row) + "\n" for row in rows).encode())


def load_metrics(path: Path) -> list[dict[str, Any]]:
    """Return the checks in the run's metrics file."""
    return read_lines(path / METRICS, {"steps", "seconds", "score", "score_low", "score_high", "kept"})
