"""The recording file: a tar archive that only ever grows. docs/recordings.md describes it."""

import io
import json
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dinobot import __version__
from dinobot.recording import archive, codec
from dinobot.recording.step import STEPS_PER_SECOND, Step
from dinobot.recording.video import video_html
from dinobot.runtime.console import clock, counted
from dinobot.runtime.errors import DinobotError, warn

FORMAT = 1
HEADER, MODEL, PARTS = "dinobot.json", "model.safetensors", "parts/"
PART_STEPS = 80  # four seconds: all that a kill can cost
PART_SECONDS = PART_STEPS // STEPS_PER_SECOND
CLOSE_CALL_RISK = 0.1
SHOWN_STEPS = 60 * STEPS_PER_SECOND  # in a notebook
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
READ_ERRORS = (ValueError, KeyError, TypeError, IndexError, EOFError, tarfile.TarError, zipfile.BadZipFile, zlib.error)


class Part(NamedTuple):
    """Four seconds of a recording. Each field has a row for each step."""

    steps: np.ndarray  # of STEP
    observations: np.ndarray
    pictures: np.ndarray | None


class Mark(NamedTuple):
    """A moment that the viewer's timeline shows."""

    step: int
    kind: str  # "crash" or "close call"
    score: int


class Writer:
    """Writes a new file. Each part is on the disk when `add` returns."""

    def __init__(self, path: Path, facts: dict[str, Any], model: bytes) -> None:
        self.steps = 0  # those that are safely on the disk
        self._path, self._file, self._parts = path, path.open("xb", buffering=0), 0
        header = {"format": FORMAT, "dinobot": __version__, "game": "dino", **facts}
        self._opening = [(HEADER, json.dumps(header, indent=2).encode()), *[(MODEL, model)] * bool(model)]
        self._values = kind_of_values(header)

    def add(self, steps: Sequence[Step]) -> None:
        """Append up to PART_STEPS steps. Only the last part may be shorter."""
        while self._opening:
            self._append(*self._opening.pop(0))
        table = np.array([tuple(getattr(step, name) for name in FIELDS) for step in steps], STEP)
        video = np.frombuffer(codec.encode([step.picture for step in steps if step.picture is not None]), np.uint8)
        content = io.BytesIO()
        np.savez_compressed(content, steps=table, observations=[step.observation for step in steps], video=video)
        summary = json.dumps(_summarise(table, self._values))
        self._append(f"{PARTS}{self._parts:06}.npz", content.getvalue(), comment=summary)
        self._parts += 1
        os.fsync(self._file.fileno())
        self.steps += len(steps)

    def close(self, finished: bool = True) -> None:
        """Close the file, or remove it if it holds no step. The end marker tells readers that no step is missing."""
        with self._file, suppress(OSError):
            self._file.write(bytes(2 * tarfile.BLOCKSIZE * finished))
        if not self.steps:
            self._path.unlink()

    def _append(self, name: str, content: bytes, **notes: str) -> None:
        member = tarfile.TarInfo(name)
        member.size, member.pax_headers = len(content), notes
        left = member.tobuf(tarfile.PAX_FORMAT) + content + bytes(-len(content) % tarfile.BLOCKSIZE)
        while left:
            left = left[self._file.write(left) :]


def kind_of_values(header: dict[str, Any]) -> str:
    """Return what a recording's Q-values are: minus the "chances" of crashing, plain "values", or "none"."""
    return str(header.get("values", "chances"))


def _summarise(table: np.ndarray, values: str) -> dict[str, Any]:
    """Return what the timeline needs of a part, so that opening a recording unpacks only parts with a close call."""
    ends = table[np.append(np.diff(table["game"]) != 0, True)]
    risky = table["acted"] & (-table["values"][np.arange(len(table)), table["action"]] > CLOSE_CALL_RISK)
    risky &= values == "chances"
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

    `header` says what was played on; `games` and `marks` are known without reading any step. `damage` has a sentence
    for each stretch that is missing, which is also given as a DinobotWarning. The steps after it follow on directly.
    """

    def __init__(self, path: str | Path) -> None:
        self.path, self.model, self._count = Path(path), b"", 0
        self.games: list[dict[str, Any]] = []
        self.marks: list[Mark] = []
        self.damage: list[str] = []
        self._parts: list[tuple[int, int]] = []
        self._last_table = -1, np.zeros(0, STEP)  # the number and the steps of the part that `_risk_at` last read
        if not self.path.is_file():
            raise DinobotError(f"There is no recording at {path}. Make one with `dinobot play --record FILE`.")
        try:
            self._index(list(archive.whole_members(self.path, PARTS)))
        except READ_ERRORS:
            cause = "is not a dinobot recording, or is damaged" if self.path.stat().st_size else "is empty"
            raise DinobotError(f"{path} {cause}. Make one with `dinobot play --record FILE`.") from None
        if not self._count:
            raise DinobotError(f"{path} was cut off before its first step. Record the game again.")
        for sentence in self.damage:
            warn(sentence)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Step]:
        return self.steps()

    def _repr_html_(self) -> str:
        """Show the game in a notebook, as a video of its first minute."""
        shown = min(len(self), SHOWN_STEPS)
        pictures = (step.picture for step in self.steps(0, shown) if step.picture is not None)
        scores = ", ".join(f"{game['score']:,}" for game in self.games[:20]) + " …" * (len(self.games) > 20)
        part = f"The first minute of {clock(len(self) / STEPS_PER_SECOND)}. " * (shown < len(self))
        return video_html(pictures, STEPS_PER_SECOND, f"{self.path.name}. {part}Scores: {scores}")

    def __repr__(self) -> str:
        return f"<Recording {self.path}: {counted(len(self.games), 'game')}, {len(self):,} steps>"

    def steps(self, start: int = 0, stop: int | None = None, pictures: bool = True) -> Iterator[Step]:
        """Yield the steps from `start` up to `stop`, counted as in a slice. It is much quicker without pictures."""
        wanted = range(len(self))[start:stop]
        for number in parts_of(wanted):
            part = self.part(number, pictures)
            for index, row in enumerate(part.steps):
                if number * PART_STEPS + index in wanted:
                    picture = None if part.pictures is None else part.pictures[index]
                    yield Step(*row.item(), part.observations[index], picture)  # type: ignore[call-arg]

    def part(self, number: int, pictures: bool = True) -> Part:
        """Unpack the part with this number."""
        content = io.BytesIO(self._read(*self._parts[number]))
        try:
            with np.load(content, allow_pickle=False) as arrays:
                steps = arrays["steps"].astype(STEP, casting="equiv")
                shown = codec.decode(arrays["video"].tobytes(), len(steps)) if pictures else None
                return Part(steps, arrays["observations"], shown)
        except READ_ERRORS:
            seconds = number * PART_SECONDS
            raise DinobotError(f"{self.path} is damaged at {seconds} s. Use --from or --to to pass over it.") from None

    def _read(self, offset: int, size: int) -> bytes:
        with self.path.open("rb") as file:
            file.seek(offset)
            return file.read(size)

    def _index(self, members: list[tarfile.TarInfo]) -> None:
        """Read the header, the model and each part's summary, and note what is missing."""
        if members[0].name != HEADER:
            raise ValueError(members[0].name)
        self.header = json.loads(self._read(members[0].offset_data, members[0].size))
        if self.header["format"] > FORMAT:
            raise DinobotError(
                f"{self.path} has format {self.header['format']}, from a newer dinobot. Upgrade dinobot."
            )
        games: dict[int, dict[str, Any]] = {}
        marks, expected = [], 0
        for member in members[1:]:
            if member.name == MODEL:
                self.model = self._read(member.offset_data, member.size)
            elif summary := self._summary(member):
                number = int(member.name.removeprefix(PARTS).removesuffix(".npz"))
                if number > expected:
                    lost = f"from {expected * PART_SECONDS} s to {number * PART_SECONDS} s"
                    self.damage.append(f"{self.path} is damaged: the steps {lost} are lost, and are passed over.")
                games |= {game: {"score": score, "crashed": crashed} for game, score, crashed in summary["games"]}
                marks += [Mark(self._count + index, kind, score) for index, kind, score in summary["marks"]]
                self._parts.append((member.offset_data, member.size))
                self._count += summary["steps"]
                expected, last = number + 1, member
        if self._parts and not archive.ends_after(self.path, last):
            self.damage.append(f"{self.path} breaks off at {expected * PART_SECONDS} s. Any later steps are lost.")
        self.games, self.marks = list(games.values()), _one_mark_an_event(marks, self._risk_at)

    def _risk_at(self, step: int) -> float:
        """Return the chance of crashing that the network gave to a step's action, or 0 if that part is damaged."""
        number, index = divmod(step, PART_STEPS)
        with suppress(*READ_ERRORS):
            if self._last_table[0] != number:
                with np.load(io.BytesIO(self._read(*self._parts[number]))) as arrays:
                    self._last_table = number, arrays["steps"]
            row = self._last_table[1][index]
            return -float(row["values"][row["action"]])
        return 0.0

    def _summary(self, member: tarfile.TarInfo) -> dict[str, Any] | None:
        """Return a part's summary: from its header, or from its steps if the header is damaged. None if both are."""
        with suppress(*READ_ERRORS):
            summary = json.loads(member.pax_headers["comment"])
            return {key: summary[key] for key in ("steps", "games", "marks")}
        with suppress(*READ_ERRORS), np.load(io.BytesIO(self._read(member.offset_data, member.size))) as arrays:
            return _summarise(arrays["steps"], kind_of_values(self.header))
        return None


def is_recording(path: Path) -> bool:
    """Whether the file begins as a recording does."""
    with path.open("rb") as file:
        return file.read(len(HEADER) + 1) == HEADER.encode() + b"\0"


def parts_of(steps: range) -> range:
    """Return the numbers of the parts that hold these steps."""
    return range(steps.start // PART_STEPS, (steps.stop - 1) // PART_STEPS + 1) if steps else range(0)


def _one_mark_an_event(marks: list[Mark], risk_at: Callable[[int], float]) -> list[Mark]:
    """Merge risky steps within a second of one another into one close call at its peak, unless they end in a crash."""
    kept, risky = [], list[Mark]()
    for mark, following in zip(marks, [*marks[1:], None], strict=False):
        risky.append(mark)
        if mark.kind == "crash" or not following or following.step - mark.step > STEPS_PER_SECOND:
            kept.append(mark if mark.kind == "crash" else max(risky[::-1], key=lambda each: risk_at(each.step)))
            risky = []
    return kept
