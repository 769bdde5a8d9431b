"""Running dinobot as users do, and finding what it leaves behind."""

import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil

KILL = 9  # Windows has no name for it, and the tests that use it must still load there


@contextmanager
def started(*arguments, **options):
    command = [sys.executable, "-m", "dinobot", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(process, words):
    seen = []
    for line in process.stderr:
        if words in line:
            return line
        seen.append(line)
    raise AssertionError(f"{words!r} never came: {seen}")


def wait_for(condition, seconds=30):
    give_up = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < give_up, "waited in vain"
        time.sleep(0.05)
    return result


def descendants(process):
    return psutil.Process(process.pid).children(recursive=True)


def alive(processes):
    found = []
    for process in processes:
        try:
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
        except psutil.NoSuchProcess:
            pass
    return found


def running(words, parent):
    """Those of a process's descendants whose command line has these words."""
    found = []
    for process in psutil.Process(parent).children(recursive=True):
        with suppress(psutil.NoSuchProcess):  # zombies too
            found += [process] if words in " ".join(process.cmdline()) else []
    return found
