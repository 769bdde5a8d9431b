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


def ask_each(processes, question):
    """Return each process's answer. A browser's or Ray's helpers come and go, so those that have ended are left out."""
    answers = {}
    for process in processes:
        with suppress(psutil.NoSuchProcess):  # zombies too
            answers[process] = question(process)
    return answers


def alive(processes):
    answers = ask_each(processes, lambda process: process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return [process for process, is_alive in answers.items() if is_alive]


def words_of(processes):
    """Return the words of all these processes' command lines."""
    return [word for words in ask_each(processes, psutil.Process.cmdline).values() for word in words]


def running(words, parent):
    """Return those of a process's descendants whose command line has these words."""
    lines = ask_each(descendants(parent), psutil.Process.cmdline)
    return [process for process, line in lines.items() if words in " ".join(line)]
