import os
import subprocess
import sys
from pathlib import Path

from dinobot import compiled

SOURCE = """
from dinobot.compiled import jit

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


def test_code_is_compiled_once_and_nothing_is_written_beside_it(tmp_path):
    Path("package").mkdir()
    source = Path("package/sums.py")
    source.write_text(f"{SOURCE}# {tmp_path}")  # no earlier test run has compiled this
    own_cache = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    outputs = [subprocess.check_output([sys.executable, source], env=own_cache, text=True) for _ in range(2)]
    assert outputs == ["42 0\n", "42 1\n"]
    assert list(Path("package").iterdir()) == [source]
