from pathlib import Path

import pytest

from dinobot.runtime import files
from dinobot.runtime.errors import DinobotError


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "model"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), files.replacing(path) as scratch:
        scratch.write_text("ne")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text("utf-8")) for file in tmp_path.iterdir()] == [("model", "old")]


@pytest.mark.parametrize(("refusals", "content"), [(3, "new"), (99, "old")])
def test_a_file_that_windows_holds_open_is_waited_for(tmp_path, monkeypatch, refusals, content):
    path, replace, tries = tmp_path / "model", Path.replace, []
    path.write_text("old")

    def like_windows(source, target):
        tries.append(target)
        if len(tries) <= refusals:
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", like_windows)
    monkeypatch.setattr(files.time, "sleep", lambda seconds: None)
    try:
        files.write_whole(path, b"new")
    except DinobotError as error:
        assert "Close the program" in str(error)
    assert path.read_text("utf-8") == content


def test_two_writers_of_one_file_each_write_it_whole(tmp_path):
    path = tmp_path / "page.html"
    with files.replacing(path) as first:
        first.write_text("the first")
        files.write_whole(path, b"the second")
        assert path.read_text("utf-8") == "the second"
    assert [(file.name, file.read_text("utf-8")) for file in tmp_path.iterdir()] == [("page.html", "the first")]
