"""Running dinobot as a user does, and timing it."""

import json
import os
import subprocess
import sys
import tempfile
import time
from typing import Any


def dinobot(*arguments: object) -> dict[str, Any]:
    """The command's JSON, with its `wall_s` and `peak_mb` added."""
    began_at = time.perf_counter()
    command = [sys.executable, "-m", "dinobot", *map(str, arguments), "--json"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if not output:
        sys.exit(f"dinobot {arguments[0]} failed with status {os.waitstatus_to_exitcode(status)}.")
    return json.loads(output) | {"wall_s": round(time.perf_counter() - began_at, 2), "peak_mb": usage.ru_maxrss // 1024}


def steps_a_second(run: str) -> float:
    """Train for a moment so that all is compiled, and then time eight seconds."""
    for seconds in (1, 8):
        with tempfile.TemporaryDirectory() as folder:
            result = dinobot("train", *run.split(), "--minutes", seconds / 60, "--out", folder)
    return result["steps"] / result["seconds"]
