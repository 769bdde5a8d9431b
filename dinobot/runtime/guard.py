"""A scratch folder whose processes cannot outlive us, even if we are killed.

Browser, driver, Xvfb and Ray each have the folder on their command line, or as their TMPDIR. A small watcher process
waits for its standard input to close, as it does however we end, and then removes them and the folder.
"""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from dinobot.runtime.processes import DETACHED


class Guard:
    """A scratch folder, and the watcher process that clears up after it."""

    def __init__(self, parent: str | None = None) -> None:
        """Make the folder in `parent`, or else in the system's temporary folder."""
        self.folder = Path(tempfile.mkdtemp(prefix="dinobot-", dir=parent))
        self._watcher = subprocess.Popen(
            [sys.executable, "-m", __name__],
            cwd=Path(__file__).parents[2],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            **DETACHED,
        )
        assert self._watcher.stdin
        self._watcher.stdin.write(os.fsencode(self.folder))
        self._watcher.stdin.flush()

    def close(self) -> None:
        self._watcher.communicate()


def processes_in(folder: str) -> list[psutil.Process]:
    """Return the processes that use this folder, and their descendants."""
    found = []
    for process in psutil.process_iter(["cmdline", "environ"]):
        words, variables = process.info["cmdline"] or (), process.info["environ"] or {}
        if variables.get("TMPDIR") == folder or any(folder + os.sep in word for word in words):
            with contextlib.suppress(psutil.Error):
                found += [process, *process.children(recursive=True)]
    return list(set(found))


def _sweep(folder: str) -> None:
    """End those processes, and remove the folder."""
    # Asking first lets Xvfb remove its socket.
    for stop in (psutil.Process.terminate, psutil.Process.kill):
        processes = processes_in(folder)
        for process in processes:
            with contextlib.suppress(psutil.Error):
                stop(process)
        psutil.wait_procs(processes, timeout=1)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    if watched := os.fsdecode(sys.stdin.buffer.read()):
        _sweep(watched)
