"""What scripts/run.py does on the systems that it may meet. They are fakes: nothing is installed."""

import importlib.util
import io
from pathlib import Path

import pytest

pytestmark = pytest.mark.linux


@pytest.fixture
def run_on(monkeypatch):
    """Runs a job on a system with these programs, and returns the commands that change something, and any refusal."""
    spec = importlib.util.spec_from_file_location("run", Path(__file__).parents[1] / "scripts/run.py")
    spec.loader.exec_module(script := importlib.util.module_from_spec(spec))

    def run(programs, system="Linux", ubuntu=False, version=(3, 14), machine="x86_64", typed="y"):
        done = []
        with monkeypatch.context() as patch:
            patch.setattr(script, "JOBS", {"play": []})
            patch.setattr(script, "is_ubuntu", lambda: ubuntu)
            patch.setattr(script, "succeeds", lambda *_: True)
            patch.setattr(script, "make_venv", lambda _, python: done.append(f"venv {Path(python).name}"))
            patch.setattr(script.shutil, "which", lambda name: name if name in programs.split() else None)
            patch.setattr(script.subprocess, "run", lambda command, **_: done.append(" ".join(command[3:])))
            patch.setattr(script.subprocess, "check_output", lambda *_, **__: machine)
            patch.setattr(script.platform, "system", lambda: system)
            patch.setattr(script.os, "geteuid", lambda: 1000)
            patch.setenv("DISPLAY", ":0")
            for name, value in {"version_info": version, "executable": "python3", "stdin": io.StringIO(typed)}.items():
                patch.setattr(script.sys, name, value)
            try:
                script.main("play")
            except SystemExit as refusal:
                return done, str(refusal)
        return done, None

    return run


def test_each_system_gets_the_browser_under_its_own_name(run_on):
    debian = ["apt-get update -qq", "apt-get install -y -qq chromium chromium-driver", "venv python3"]
    assert run_on("sudo apt-get") == (debian, None)
    assert run_on("sudo apt-get snap", ubuntu=True) == (["snap install chromium", "venv python3"], None)
    assert run_on("chromium chromium.chromedriver", ubuntu=True) == run_on("google-chrome") == (["venv python3"], None)


@pytest.mark.parametrize(
    ("version", "programs", "used"),
    [((3, 9), "python3.14", "python3.14"), ((3, 15), "python3.14", "python3.14"), ((3, 15), "", "python3")],
)
def test_the_python_that_every_library_has_a_build_for_is_preferred(run_on, version, programs, used):
    assert run_on(programs, "Darwin", version=version, machine="arm64") == ([f"venv {used}"], None)


@pytest.mark.parametrize(
    ("system", "words"),
    [
        ({"programs": "sudo apt-get snap", "ubuntu": True, "version": (3, 13)}, "needs Python 3.14"),
        ({"programs": "", "system": "Darwin"}, "no build for Intel Macs"),
        ({"programs": "sudo dnf"}, "missing: chromium, chromium-driver"),
        ({"programs": "sudo apt-get", "ubuntu": True}, "missing: chromium."),
        ({"programs": "sudo apt-get", "typed": ""}, "As root, run: apt-get update"),
    ],
)
def test_what_cannot_work_is_said_before_anything_is_changed(run_on, system, words):
    done, refusal = run_on(**system)
    assert done == []
    assert words in refusal
