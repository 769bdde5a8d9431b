import errno
import time
from pathlib import Path

import pytest

from dinobot.runtime.errors import quiet_closed_pipe
from dinobot.runtime.processes import Child
from tests.processes import started, wait_for


def work(folder):
    try:
        Path(folder, "started").touch()
        while True:
            time.sleep(0.01)
    finally:
        Path(folder, "cleared up").touch()


def test_a_child_that_is_stopped_clears_up(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    child = Child(work, tmp_path)
    wait_for(Path("started").exists)
    child.stop()
    child.process.join(20)
    assert (child.process.exitcode, Path("cleared up").exists()) == (0, True)


def test_only_a_closed_pipe_is_passed_over():
    for error in (BrokenPipeError(), OSError(errno.EINVAL, "Invalid argument")):
        with quiet_closed_pipe():
            raise error
    with pytest.raises(OSError, match="space"), quiet_closed_pipe():
        raise OSError(errno.ENOSPC, "No space left")


def test_a_reader_that_leaves_early_is_no_error():
    Path("games").write_text("4453\n" * 3000)
    with started("analyse", "connect4", "games") as process:
        assert process.stdout.readline().startswith("Line 1: play")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("Using the shipped model, connect4.safetensors.\n", 0)
