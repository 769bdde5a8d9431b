import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from dinobot.runtime.interrupts import uninterrupted
from tests.processes import started, wait_for


@pytest.mark.parametrize("delay_s", [0, 0.03, 0.3, 0.7])
@pytest.mark.linux
def test_ctrl_c_during_start_up_is_a_quiet_end(delay_s):
    def has_taken_over_signals():
        caught = int(Path(f"/proc/{process.pid}/status").read_text("utf-8").partition("SigCgt:")[2].split()[0], 16)
        return caught >> (signal.SIGTERM - 1) & 1

    with started("eval", "--points", 10**9) as process:
        wait_for(has_taken_over_signals)
        time.sleep(delay_s)
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=60)
    assert process.returncode == 130
    assert set(errors.splitlines()) <= {"Using the shipped model, dino.safetensors."}


@pytest.mark.parametrize("where", ["import loaded", "type('', (), {'__del__': lambda _: signal.raise_signal(2)})()"])
def test_ctrl_c_spares_an_import_and_is_not_lost_in_a_finaliser(tmp_path, where):
    (tmp_path / "loaded.py").write_text("import signal; signal.raise_signal(signal.SIGINT); print('whole')")
    script = f"""
import signal, time
from dinobot.runtime.interrupts import catch_signals
catch_signals()
try:
    {where}
    for _ in range(1000):
        time.sleep(0.01)
except KeyboardInterrupt:
    print('stopped')
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (ended.stdout.split(), ended.stderr) == (["whole", "stopped"] if "import" in where else ["stopped"], "")


def test_ctrl_c_does_not_come_between_llvm_taking_an_object_and_llvmlite_letting_it_go():
    script = """
import signal, time
from llvmlite import binding
from dinobot.runtime.interrupts import catch_signals
catch_signals()
whole, part = binding.parse_assembly(''), binding.parse_assembly('')
let_go = part.detach
part.detach = lambda: (signal.raise_signal(signal.SIGINT), let_go())
try:
    whole.link_in(part)
    for _ in range(1000):
        time.sleep(0.01)
except KeyboardInterrupt:
    print('stopped', part.closed)
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (ended.returncode, ended.stdout.split()) == (0, ["stopped", "True"])


def test_a_signal_that_was_held_back_comes_after_the_block():
    done = []
    with pytest.raises(KeyboardInterrupt), uninterrupted():
        signal.raise_signal(signal.SIGINT)
        done.append(True)
    assert done
