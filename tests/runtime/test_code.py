import sys
from pathlib import Path

import cloudpickle
import pytest

import dinobot
from dinobot.runtime.code import Code


def written(name, text, encoding="utf-8"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text.encode(encoding))
    return name


def test_a_file_from_windows_reads_like_a_clean_one():
    clean = Code.of(written("clean.py", "def one():\n    return 'é'\n")).find("one")
    windows = Code.of(written("My Code.PY", "def one():\r\n    return 'é'\r\n", "utf-8-sig")).find("ONE")
    assert (windows(), windows.digest) == ("é", clean.digest)


def test_files_with_helpers_of_one_name_do_not_mix_and_leave_no_trace():
    path, parts = list(sys.path), []
    for number in (1, 2):
        written(f"{number}/helpers.py", f"def value(): return {number}")
        parts.append(
            Code.of(written(f"{number}/mine.py", "import helpers\ndef one(): return helpers.value()")).find("one")
        )
    assert [cloudpickle.loads(cloudpickle.dumps(part))() for part in parts] == [1, 2]
    assert (sys.path, {"helpers", "mine"} & set(sys.modules)) == (path, set())


def test_a_file_named_like_a_library_does_not_hide_it():
    assert Code.of(written("json.py", "import json\ndef one(): return json.loads('1')")).find("one")() == 1


def test_letter_case_tells_a_class_from_its_function():
    code = Code.of(written("mine.py", "class Tiny: pass\ndef tiny(): return 1\ndef mlp(): pass"))
    assert code.choose("network", "tiny", ["mlp"])() == 1
    for name, words in (("TINY", "2 functions called"), ("mlp", "Rename")):
        with pytest.raises(dinobot.DinobotError, match=words):
            code.choose("network", name, ["mlp"])


@pytest.mark.parametrize(
    ("name", "text", "encoding", "words"),
    [
        ("mine.py", "x = 1\ndef one(:\n", "utf-8", "mine.py, line 2"),
        ("mine.py", "\nimport no_such_thing", "utf-8", "mine.py, line 2 (`import no_such_thing`)"),
        ("mine.py", "import dinobot\ndinobot.train()", "utf-8", "__main__"),
        ("mine.py", "x = 1", "utf-16", "UTF-8"),
        ("mine.py", "x = 'é'", "cp1252", "UTF-8"),
        ("mine.ipynb", "{}", "utf-8", "notebook"),
    ],
)
def test_a_file_that_cannot_be_run_gets_one_line(refused, name, text, encoding, words):
    assert words in refused("eval", "--code", written(name, text, encoding))


def test_a_students_function_comes_before_the_teachers():
    student, teacher = (
        Code.of(written(f"{name}.py", f"def one(): return '{name}'\ndef {name}(): pass")) for name in "st"
    )
    assert student.over(teacher).find("one")() == "s"
    assert student.over(teacher).find("t")


def test_what_the_code_prints_stays_out_of_the_json(cli):
    written("mine.py", "print('hello')\ndef idle(frames): return 0")
    _, output, errors = cli("eval", "--code", "mine.py", "--policy", "idle", "--points", 1, "--json")
    assert (output[0], "hello" in errors) == ("{", True)
