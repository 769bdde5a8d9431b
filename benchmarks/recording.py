"""Size, memory and speed of a short and a long recording: python -m benchmarks.recording"""

import re
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

import psutil

from benchmarks.command import dinobot
from dinobot.games.dino.game import DINO
from dinobot.recording.file import PART_STEPS

fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open


def view(path: Path, parts: int) -> tuple[float, int]:
    """Seconds until the viewer has its first picture, and its memory in MB after it has served every part."""
    began_at = time.perf_counter()
    command = [sys.executable, "-m", "dinobot", "replay", path]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as viewer:
        url = re.search(r"http\S+", viewer.stderr.readline())[0]
        fetch(url).read()
        fetch(f"{url}part-0").read()
        opening_s = time.perf_counter() - began_at
        for number in range(parts):
            fetch(f"{url}part-{number}").read()
        memory_mb = psutil.Process(viewer.pid).memory_info().rss >> 20
        viewer.terminate()
    return opening_s, memory_mb


with tempfile.TemporaryDirectory() as folder:
    for minutes in (2, 90):
        path = Path(folder, f"{minutes}.dino")
        played = dinobot("play", "--sim", "--minutes", minutes, "--seed", 0, "--record", path)
        size_mb = (path.stat().st_size - DINO.model_path(None).stat().st_size) / 1e6
        opening_s, memory_mb = view(path, played["steps"] // PART_STEPS)
        print(
            f"{minutes} minutes: {size_mb / minutes:.2f} MB a minute; recorded in {played['peak_mb']} MB; "
            f"viewer opens in {opening_s:.2f} s and ends at {memory_mb} MB",
            flush=True,
        )
    for kind in ("mp4", "gif"):
        written = dinobot("replay", path, "--video", Path(folder, f"video.{kind}"), "--from", "60:00", "--to", "62:00")
        print(f"{kind}: {120 / written['wall_s']:.0f} times real time, start-up included, in {written['peak_mb']} MB")
