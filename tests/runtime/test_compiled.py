import os
import subprocess
import sys
from pathlib import Path

import pytest

from dinobot.runtime import compiled

SOURCE = """
import pathlib, platformdirs
platformdirs.user_cache_path = lambda *_, **__: pathlib.Path("cache").absolute()
from dinobot.runtime.compiled import jit

@jit
def double(number):
    return 2 * number

print(double(21), sum(double.stats.cache_hits.values()))
"""


def test_editing_any_source_of_a_package_changes_its_compiled_cache(tmp_path):
    folders = set()
    for gravity in ("0.6", "0.7"):
        (tmp_path / "constants.py").write_text(f"GRAVITY = {gravity}")
        folders.add(compiled.cache_folder.__wrapped__(tmp_path))
    assert len(folders) == 2


@pytest.fixture
def run_twice():
    """Runs a compiled function in two new processes, and returns what each prints: the result, and the cache's hits."""
    Path("package").mkdir()
    source = Path("package/sums.py")
    source.write_text(SOURCE)
    yield lambda: [subprocess.check_output([sys.executable, source], text=True) for _ in range(2)]
    assert list(Path("package").iterdir()) == [source], "nothing is written beside the source"


@pytest.mark.parametrize(("kind", "size"), [("nbi", 0), ("nbi", 40), ("nbc", 500)])
def test_code_is_compiled_once_and_again_if_its_cache_is_cut(run_twice, kind, size):
    assert run_twice() == ["42 0\n", "42 1\n"]
    (cached,) = Path("cache").rglob(f"*double*.{kind}")
    os.truncate(cached, size)
    assert run_twice() == ["42 0\n", "42 1\n"]


def test_without_a_writable_cache_folder_code_is_compiled_each_time(run_twice):
    Path("cache").write_text("in the way")
    assert run_twice() == ["42 0\n", "42 0\n"]
