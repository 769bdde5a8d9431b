import subprocess
import sys

import psutil
import pytest

from tests.processes import alive, ask_each, running, wait_for, words_of


@pytest.mark.linux
def test_the_helpers_pass_over_a_process_that_has_just_ended():
    command = [sys.executable, "-c", "print(flush=True); input()", "a-marked-child"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **pipes) as ended, subprocess.Popen(command, **pipes) as going:
        both = [psutil.Process(child.pid) for child in (ended, going) if child.stdout.readline()]
        ended.kill()
        wait_for(lambda: both[0].status() == psutil.STATUS_ZOMBIE)
        assert alive(both) == running("a-marked-child", psutil.Process()) == both[1:]
        assert words_of(both) == command
        ended.wait()
        assert list(ask_each(both, psutil.Process.kill)) == both[1:]
