"""Building the viewer's page and the data that it shows."""

import base64
import json
from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from dinobot.games.dino.replay.explain import Explainer
from dinobot.games.dino.sim.keys import ACTION_NAMES, STEP_MS
from dinobot.recording.file import PART_STEPS, parts_of
from dinobot.runtime.files import replacing


def overview(explainer: Explainer, wanted: range, other_name: str | None, differing: list[int]) -> dict[str, Any]:
    """Return what the viewer's script needs to know of the whole recording."""
    recording, view = explainer.recording, explainer.view
    return {
        "name": recording.path.name,
        "header": recording.header,
        "other": other_name,
        "differing": differing,
        "games": recording.games,
        "marks": [mark._asdict() for mark in recording.marks if mark.step in wanted],
        "first": wanted.start,
        "last": wanted.stop - 1,
        "steps": len(recording),
        "partSteps": PART_STEPS,
        "stepMs": STEP_MS,
        "actions": ACTION_NAMES,
        "values": explainer.values,
        "hasHeat": explainer.model is not None,
        "view": view._asdict() | {"area": view.area, "aspect": view.aspect},
    }


def part_json(explainer: Explainer, number: int) -> str:
    """Return what the viewer's script needs to show one part."""
    part = explainer.part(number)
    data = {name: part.steps[name].tolist() for name in ("game", "score", "crashed", "acted", "action", "from_screen")}
    data |= {name: part.steps[name].astype(float).round(1).tolist() for name in ("reaction_ms", "late_ms")}
    data |= {
        "numbers": part.numbers.tolist(),
        "otherActions": None if part.other_actions is None else part.other_actions.tolist(),
        "otherNumbers": None if part.other_numbers is None else part.other_numbers.tolist(),
        "pictures": _strip(part.pictures, "jpeg", cv2.IMWRITE_JPEG_QUALITY, 85),
        "observations": _strip(part.images, "png"),
        "heat": _strip(part.heat, "png"),
    }
    return _json(data)


def html(facts: dict[str, Any], parts: Iterable[tuple[int, str]] = ()) -> Iterator[str]:
    """Yield the page, piece by piece. It fetches the parts that it is not given."""
    template, style, script = (
        files(__package__).joinpath(f"viewer.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js")
    )
    yield template.replace("<style></style>", f"<style>\n{style}</style>")
    yield f'<script type="application/json" id="overview">{_json(facts)}</script>\n'
    for number, part in parts:
        yield f'<script type="application/json" id="part-{number}">{part}</script>\n'
    yield f'<script type="module">\n{script}</script>\n'


def save_page(explainer: Explainer, facts: dict[str, Any], wanted: range, path: Path) -> None:
    """Write the page with the parts of the wanted steps inside it, so that it needs no server."""
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.writelines(html(facts, ((number, part_json(explainer, number)) for number in parts_of(wanted))))


def _json(data: dict[str, Any]) -> str:
    """Return JSON in which no name can end the script element."""
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")


def _strip(images: np.ndarray, kind: str, *options: int) -> str:
    """Return the images, one below the other, as a data URL."""
    _, encoded = cv2.imencode(f".{kind}", images.reshape(-1, images.shape[-1]), options)
    return f"data:image/{kind};base64,{base64.b64encode(encoded.tobytes()).decode()}"
