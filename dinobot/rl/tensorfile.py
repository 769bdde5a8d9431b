"""Safetensors with a versioned header and a checksum: the form of models and checkpoints."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import safetensors.numpy

from dinobot.runtime.errors import DinobotError

FORMAT = 1
Arrays = dict[str, np.ndarray]


def _checksum(arrays: Mapping[str, np.ndarray], header: Mapping[str, Any]) -> str:
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()


def pack(kind: str, arrays: Arrays, header: Mapping[str, Any]) -> bytes:
    """Return the content of a file of this kind, with these arrays and this header."""
    arrays = {name: np.array(array, order="C") for name, array in arrays.items()}
    content = {"kind": kind, "format": FORMAT, "header": header, "sha256": _checksum(arrays, header)}
    return safetensors.numpy.save(arrays, metadata={"dinobot": json.dumps(content)})


def unpack(kind: str, content: bytes, name: str, remedy: str) -> tuple[Arrays, dict[str, Any]]:
    """Return a file's arrays and header. `name` and `remedy` go into the message if the content is not right."""
    damaged = DinobotError(f"{name} is damaged, or is not a dinobot {kind}. {remedy}")
    try:
        arrays = safetensors.numpy.load(content)
        metadata = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")]).get("__metadata__") or {}
        ours = json.loads(metadata.get("dinobot", "{}"))
        if ours.get("kind") != kind:
            raise DinobotError(f"{name} is a safetensors file, but not a dinobot {kind}. {remedy}")
        if ours["format"] > FORMAT:
            raise DinobotError(f"{name} has format {ours['format']}, from a newer dinobot. Upgrade dinobot.")
        if ours["sha256"] != _checksum(arrays, ours["header"]):
            raise damaged
    except safetensors.SafetensorError, ValueError, KeyError, TypeError, AttributeError:
        raise damaged from None
    return arrays, ours["header"]
