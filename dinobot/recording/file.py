"""The recording file: a tar archive that only ever grows. docs/recordings.md describes it."""

import io
import json
import os
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dinobot import __version__
from dinobot.dino.keys import STEP_MS
from dinobot.dino.play import Step
from dinobot.errors import DinobotError
from dinobot.recording import codec

FORMAT = 1
HEADER, MODEL = "dinobot.json", "model.safetensors"
PART_STEPS = 80  # four seconds: all that a kill can cost
STEPS_PER_SECOND = round(1000 / STEP_MS)
CLOSE_CALL_RISK = 0.1
STEP = np.dtype(
    [
        ("game", "<i4"),
        ("time_s", "<f8"),
        ("score", "<i4"),
        ("crashed", "?"),
        ("acted", "?"),
        ("action", "u1"),
        ("values", "<f4", (3,)),
        ("reaction_ms", "<f4"),
        ("late_ms", "<f4"),
        ("from_screen", "?"),
    ]
)
FIELDS = STEP.names or ()
SPOILT = (ValueError, KeyError, TypeError, IndexError, EOFError, tarfile.TarError, zipfile.BadZipFile, zlib.error)


class Part(NamedTuple):
    steps: np.ndarray  # of STEP
    observations: np.ndarray
    pictures: np.ndarray | None


class Mark(NamedTuple):
    step: int
    kind: str  # "crash" or "close call"
    score: int


class Writer:
    """Writes a new file. Each part is on the disk when `add` returns."""

    def __init__(self, path: Path, facts: dict[str, Any], model: bytes) -> None:
        self._file, self._parts = path.open("xb", buffering=0), 0
        header = {"format": FORMAT, "dinobot": __version__, "game": "dino", **facts}
        self._opening = [(HEADER, json.dumps(header, indent=2).encode()), (MODEL, model)]

    def add(self, steps: Sequence[Step]) -> None:
        """Append up to PART_STEPS steps. Only the last part may be shorter."""
        while self._opening:
            self._append(*self._opening.pop(0))
        table = np.array([tuple(getattr(step, name) for name in FIELDS) for step in steps], STEP)
        video = np.frombuffer(codec.encode([step.picture for step in steps if step.picture is not None]), np.uint8)
        content = io.BytesIO()
        np.savez_compressed(content, steps=table, observations=[step.observation for step in steps], video=video)
        self._append(f"parts/{self._parts:06}.npz", content.getvalue(), comment=json.dumps(_summarise(table)))
        self._parts += 1
        os.fsync(self._file.fileno())

    def close(self) -> None:
        with self._file, suppress(OSError):  # the end marker is a courtesy to tar; we read the file without it
            self._file.write(bytes(2 * tarfile.BLOCKSIZE))

    def _append(self, name: str, content: bytes, **notes: str) -> None:
        member = tarfile.TarInfo(name)
        member.size, member.pax_headers = len(content), notes
        left = member.tobuf(tarfile.PAX_FORMAT) + content + bytes(-len(content) % tarfile.BLOCKSIZE)
        while left:
            left = left[self._file.write(left) :]


def _summarise(table: np.ndarray) -> dict[str, Any]:
    """All that the timeline needs, so that opening a recording unpacks no part."""
    ends = table[np.append(np.diff(table["game"]) != 0, True)]
    risky = table["acted"] & (-table["values"][np.arange(len(table)), table["action"]] > CLOSE_CALL_RISK)
    return {
        "steps": len(table),
        "games": ends[["game", "score", "crashed"]].tolist(),
        "marks": [
            (int(index), "crash" if table["crashed"][index] else "close call", int(table["score"][index]))
            for index in np.flatnonzero(table["crashed"] | risky)
        ],
    }


class Recording:
    """A recording, whole or cut short. Iterating yields its steps, with their values as NumPy arrays.

    `header` says what was played on; `games` and `marks` are known without reading any step.
    """

    def __init__(self, path: str | Path) -> None:
        self.path, self.model, self._count = Path(path), b"", 0
        self.games: list[dict[str, Any]] = []
        self.marks: list[Mark] = []
        self._parts: list[tuple[int, int]] = []
        if not self.path.is_file():
            raise DinobotError(f"There is no recording at {path}. Make one with `dinobot play --record FILE`.")
        try:
            with tarfile.open(self.path, "r:") as archive:
                self._index(_whole_members(archive, self.path.stat().st_size))
        except (*SPOILT, StopIteration):
            cause = "is not a dinobot recording, or is damaged" if self.path.stat().st_size else "is empty"
            raise DinobotError(f"{path} {cause}. Make one with `dinobot play --record FILE`.") from None
        if not self._count:
            raise DinobotError(f"{path} was cut off before its first step. Record the game again.")

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Step]:
        return self.steps()

    def steps(self, start: int = 0, stop: int | None = None, pictures: bool = True) -> Iterator[Step]:
        """The steps from `start` up to `stop`, counted as in a slice. Leaving out the pictures is much quicker."""
        wanted = range(len(self))[start:stop]
        for number in parts_of(wanted):
            part = self.part(number, pictures)
            for index, row in enumerate(part.steps):
                if number * PART_STEPS + index in wanted:
                    picture = None if part.pictures is None else part.pictures[index]
                    yield Step(*row.item(), part.observations[index], picture)  # type: ignore[call-arg]

    def part(self, number: int, pictures: bool = True) -> Part:
        content = io.BytesIO(self._read(*self._parts[number]))
        try:
            with np.load(content, allow_pickle=False) as arrays:
                steps = arrays["steps"].astype(STEP, casting="equiv")
                shown = codec.decode(arrays["video"].tobytes(), len(steps)) if pictures else None
                return Part(steps, arrays["observations"], shown)
        except SPOILT:
            seconds = number * PART_STEPS // STEPS_PER_SECOND
            raise DinobotError(f"{self.path} is damaged at {seconds} s. Use --from or --to to pass over it.") from None

    def _read(self, offset: int, size: int) -> bytes:
        with self.path.open("rb") as file:
            file.seek(offset)
            return file.read(size)

    def _index(self, members: Iterator[tarfile.TarInfo]) -> None:
        first = next(members)
        if first.name != HEADER:
            raise ValueError(first.name)
        self.header = json.loads(self._read(first.offset_data, first.size))
        if self.header["format"] > FORMAT:
            raise DinobotError(
                f"{self.path} has format {self.header['format']}, from a newer dinobot. Upgrade dinobot."
            )
        games: dict[int, dict[str, Any]] = {}
        marks = []
        for member in members:
            if member.name == MODEL:
                self.model = self._read(member.offset_data, member.size)
                continue
            summary = json.loads(member.pax_headers["comment"])
            games |= {game: {"score": score, "crashed": crashed} for game, score, crashed in summary["games"]}
            marks += [Mark(self._count + index, kind, score) for index, kind, score in summary["marks"]]
            self._parts.append((member.offset_data, member.size))
            self._count += summary["steps"]
        self.games, self.marks = list(games.values()), _one_mark_an_event(marks)


def parts_of(steps: range) -> range:
    return range(steps.start // PART_STEPS, (steps.stop - 1) // PART_STEPS + 1) if steps else range(0)


def _whole_members(archive: tarfile.TarFile, size: int) -> Iterator[tarfile.TarInfo]:
    with suppress(tarfile.ReadError):  # a cut file ends in the middle of a member
        for member in archive:
            if member.offset_data + member.size <= size:
                yield member


def _one_mark_an_event(marks: list[Mark]) -> list[Mark]:
    """Risky steps within a second of one another are one close call, and those that lead to a crash are none."""
    return [
        mark
        for mark, following in zip(marks, [*marks[1:], None], strict=False)
        if mark.kind == "crash" or not following or following.step - mark.step > STEPS_PER_SECOND
    ]
