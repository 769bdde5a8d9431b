import json
import signal
import tarfile
import threading
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from dinobot.games.dino.game import DINO
from dinobot.recording import recorder
from dinobot.recording.file import PART_STEPS, Recording, Writer
from dinobot.runtime.errors import DinobotError, DinobotWarning
from tests.processes import started


def test_every_step_comes_back(recorded, steps):
    for read, played in zip(Recording(recorded), steps, strict=True):
        np.testing.assert_equal(read[:-1], played[:-1])
        assert np.abs(read.picture.astype(int) - played.picture).mean() < 1.5


@pytest.mark.parametrize(("start", "stop"), [(0, 1), (79, 81), (160, 240), (590, 9999), (-5, None), (50, 50)])
def test_a_stretch_is_counted_as_in_a_slice(recorded, steps, start, stop):
    read = Recording(recorded).steps(start, stop, pictures=False)
    assert [step[:2] for step in read] == [step[:2] for step in steps[start:stop]]


def test_games_and_crashes_are_known_without_reading_a_step(recorded, steps):
    recording = Recording(recorded)
    assert recording.games == [{"score": step.score, "crashed": step.crashed} for step in steps if not step.acted]
    crashes = [index for index, step in enumerate(steps) if step.crashed]
    assert crashes
    assert [mark.step for mark in recording.marks if mark.kind == "crash"] == crashes


def test_a_run_of_risky_steps_is_one_close_call_unless_it_ends_in_a_crash(steps):
    risky = {10, 11, 13, 60, 61}
    calm = [
        steps[0]._replace(values=np.full(3, -0.5 if index in risky else 0), crashed=index == 65) for index in range(70)
    ]
    with closing(Writer(Path("calls"), {}, b"")) as writer:
        writer.add(calm)
    assert [mark[:2] for mark in Recording("calls").marks] == [(13, "close call"), (65, "crash")]


def test_a_close_call_is_marked_at_its_peak_even_across_parts(steps):
    risks = {77: 0.2, 78: 0.6, 79: 0.3, 82: 0.4}
    calm = [steps[0]._replace(values=np.full(3, -risks.get(index, 0))) for index in range(100)]
    with closing(Writer(Path("calls"), {}, b"")) as writer:
        writer.add(calm[:80])
        writer.add(calm[80:])
    assert [mark[:2] for mark in Recording("calls").marks] == [(78, "close call")]


@pytest.mark.filterwarnings("ignore:cut breaks off")
def test_a_file_cut_anywhere_opens_up_to_its_last_whole_part(recorded, steps):
    with tarfile.open(recorded) as archive:
        ends = [member.offset_data + member.size for member in archive if member.name.startswith("parts/")]
    content = recorded.read_bytes()
    cuts = [end + offset for end in ends for offset in (-1, 0, 1, 600, 1100, 1700)]
    for cut in [*cuts, *np.random.default_rng(0).integers(len(content), size=100)]:
        Path("cut").write_bytes(content[:cut])
        if whole := sum(end <= cut for end in ends):
            assert len(list(Recording("cut").steps(pictures=False))) == min(whole * PART_STEPS, len(steps))
        else:
            with pytest.raises(DinobotError):
                Recording("cut")


def test_a_file_that_is_no_recording_gets_one_line(refused, recorded):
    with tarfile.open("other.tar", "w") as archive:
        archive.add(__file__)
    Path("empty").touch()
    Path("newer").write_bytes(recorded.read_bytes().replace(b'"format": 1', b'"format": 7', 1))
    Path("rotten").write_bytes(recorded.read_bytes()[:-3000] + bytes(3000))
    assert "is empty" in refused("replay", "empty")
    assert "format 7, from a newer dinobot" in refused("replay", "newer")
    assert "no recording at" in refused("replay", "absent")
    assert "is damaged at" in refused("replay", "rotten", "--html", "page.html")
    assert not Path("page.html").exists()
    for foreign in ("other.tar", __file__, DINO.model_path(None)):
        assert "not a dinobot recording" in refused("replay", foreign)


def test_a_recording_is_small_names_no_folder_and_overwrites_nothing(cli, refused, tmp_path):
    model = tmp_path / "private" / "mine.safetensors"
    model.parent.mkdir()
    model.write_bytes(DINO.model_path(None).read_bytes())
    cli("play", "--sim", "--minutes", 1, "--model", model, "--record", "game.dino")
    content = Path("game.dino").read_bytes()
    assert len(content) - model.stat().st_size < 2_000_000
    assert b"mine.safetensors" in content
    assert b"private" not in content
    assert "already exists" in refused("play", "--sim", "--record", "game.dino")
    assert Path("game.dino").read_bytes() == content


@pytest.mark.linux
def test_a_full_disk_stops_the_recording_but_not_the_game():
    import resource

    def fill_up_soon():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (DINO.model_path(None).stat().st_size + 100_000,) * 2)

    with started(
        "play", "--sim", "--minutes", 1, "--seed", 0, "--record", "game.dino", "--json", preexec_fn=fill_up_soon
    ) as process:
        output, errors = process.communicate()
    assert errors.count("Recording stopped") == 1
    with pytest.warns(DinobotWarning, match="breaks off"):
        saved = len(Recording("game.dino"))
    assert json.loads(output)["steps"] > 1200 > saved >= PART_STEPS
    assert f"saved the first {saved // 20} s" in errors


def test_a_recording_that_a_full_disk_left_empty_is_not_announced(cli, monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Writer, "_append", full)
    status, output, errors = cli("play", "--sim", "--minutes", 0.1, "--record", "game.dino", "--json")
    assert (status, json.loads(output)["steps"]) == (1, 121)
    assert "Nothing was recorded: No space left" in errors
    assert "replay" not in errors
    assert not Path("game.dino").exists()


@pytest.mark.linux
def test_a_second_ctrl_c_costs_no_step(steps, monkeypatch):
    add = Writer.add

    def impatient(writer, some):
        if len(some) < PART_STEPS:  # the last part, which is written while the recorder closes
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        add(writer, some)

    monkeypatch.setattr(Writer, "add", impatient)
    with (
        pytest.raises(KeyboardInterrupt),
        closing(recorder.Recorder(Path("game"), {}, b"", False, pytest.fail)) as kept,
    ):
        for step in steps[:200]:
            kept.add(step)
    assert (len(Recording("game")), Recording("game").damage) == (200, [])


@pytest.mark.parametrize(
    ("part", "spoilt", "lost", "words"),
    [
        (2, slice(-512, 0), [2], "from 8 s to 12 s are lost"),  # its header
        (2, slice(-1536, -1024), [], None),  # the header of its summary
        (2, slice(-1010, -1000), [], None),  # its summary
        (0, slice(-510, -500), [0], "from 0 s to 4 s are lost"),
        (7, slice(-1536, 0), [7], "breaks off at 28 s"),
    ],
)
@pytest.mark.parametrize("filler", [b"\0", b"x"])
@pytest.mark.filterwarnings("ignore::dinobot.runtime.errors.DinobotWarning")
def test_the_parts_after_a_damaged_header_are_read_and_the_loss_is_named(
    cli, recorded, steps, part, spoilt, lost, words, filler
):
    with tarfile.open(recorded) as archive:
        start = archive.getmember(f"parts/{part:06}.npz").offset_data
    content = bytearray(recorded.read_bytes())
    content[start + spoilt.start : start + spoilt.stop] = filler * (spoilt.stop - spoilt.start)
    Path("damaged").write_bytes(content)
    left = [step[:2] for index, step in enumerate(steps) if index // PART_STEPS not in lost]
    assert [step[:2] for step in Recording("damaged").steps(pictures=False)] == left
    status, output, errors = cli("replay", "damaged", "--json")
    assert (status, json.loads(output)["damage"]) == (0, errors.splitlines())
    assert words in errors if words else not errors


def test_a_recording_serves_as_the_model_inside_it(cli, refused, recorded, reckless):
    assert DINO.load_model(recorded).to_bytes() == reckless.to_bytes()
    assert "plays dino" in refused("eval", "othello", "--model", recorded)


def test_a_stalled_disk_never_holds_up_a_live_game(steps, monkeypatch):
    notes, unstuck = [], threading.Event()
    monkeypatch.setattr(Writer, "add", lambda *_: unstuck.wait(20))
    with closing(recorder.Recorder(Path("slow"), {}, b"", real_time=True, notify=notes.append)) as slow:
        for step in steps * 3:
            slow.add(step)
        unstuck.set()
    assert len(notes) == 1
    assert "cannot keep up" in notes[0]


def test_the_crash_folder_keeps_ten_seconds_each_and_drops_only_its_own_oldest(steps, monkeypatch):
    folder = Path("data/crashes")
    folder.mkdir(parents=True)
    for name in ("crash-2001-at-5.dino", "crash-2002-at-5.dino", "my favourite.dino"):
        (folder / name).write_bytes(bytes(600_000))
    monkeypatch.setattr(recorder, "CRASH_FOLDER_BYTES", 1_000_000)
    with closing(recorder.CrashKeeper({}, b"", notify=lambda _: None)) as keeper:
        for step in [steps[0]] * 500 + [steps[0]._replace(crashed=True)]:
            keeper.add(step)
    older, newest, mine = sorted(folder.iterdir())
    assert (older.name, mine.name) == ("crash-2002-at-5.dino", "my favourite.dino")
    assert len(Recording(newest)) == 201
