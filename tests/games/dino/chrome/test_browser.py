import dataclasses
import json
import os
import re
import shutil
import signal
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import cv2
import psutil
import pytest
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.common.selenium_manager import SeleniumManager

from dinobot.games.dino.chrome import display, page, programs
from dinobot.games.dino.chrome.browser import Launch, open_browser
from dinobot.games.dino.chrome.env import ChromeDino
from dinobot.games.dino.chrome.programs import find_browser
from dinobot.games.dino.game import DINO
from dinobot.games.dino.sim.keys import DUCK, NOTHING
from dinobot.recording.file import Recording
from dinobot.runtime.errors import DinobotError
from tests.games.dino.chrome.desktop import desktop, xdotool
from tests.processes import KILL, alive, ask_each, descendants, read_until, running, started, wait_for, words_of

pytestmark = pytest.mark.browser


def program(name, script):
    path = Path(name).absolute()
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def test_a_live_game_is_recorded_and_replays_with_its_scores(cli):
    status, output, _ = cli("play", "--games", 2, "--max-score", 90, "--record", "game.dino", "--json")
    played = json.loads(output)
    replayed = json.loads(cli("replay", "game.dino", "--model", DINO.model_path(None), "--json")[1])
    assert status == 0
    assert len(played["games"]) == 2
    assert min(game["score"] for game in played["games"]) >= 90  # random keys make about 42
    assert played["screen_steps"] > played["steps"] / 2
    assert (replayed["games"], replayed["steps"]) == (played["games"], played["steps"])
    assert replayed["largest_value_difference"] < 1e-4
    assert Recording("game.dino").header["setup"]["browser"].startswith("Chrome 1")
    assert set(psutil.Process().children()) <= set(running("resource_tracker", psutil.Process()))


def test_a_crash_is_noticed_and_kept_and_the_next_game_starts(cli, shipped):
    Path("idle").write_bytes(dataclasses.replace(shipped, margin=1000.0).to_bytes())
    _, output, errors = cli("play", "--model", "idle", "--games", 2, "--json")
    games, kept = json.loads(output)["games"], sorted(Path("data/crashes").absolute().iterdir())
    assert [game["crashed"] for game in games] == [True, True]
    assert [Recording(path).games for path in kept] == [[game] for game in games]
    assert all(str(path) in errors for path in kept)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, KILL])
def test_however_play_is_stopped_the_browser_goes_and_the_recording_stays(stop):
    with started("play", "--json", "--record", "game.dino", start_new_session=True) as process:
        read_until(process, "Playing in Chrome")
        wait_for(lambda: Path("game.dino").stat().st_size > DINO.model_path(None).stat().st_size + 10_000)
        helpers = descendants(process)
        profile = next(word for word in words_of(helpers) if word.endswith("Xauthority"))
        os.killpg(process.pid, stop)  # the whole group, as a terminal does
        output = process.stdout.read()
    wait_for(lambda: not alive(helpers) and not Path(profile).parent.exists(), 10)
    assert len(helpers) > 4
    assert len(Recording("game.dino")) >= 80
    if stop != KILL:
        assert json.loads(output)["games"] == Recording("game.dino").games


def test_closing_the_window_ends_the_run_and_keeps_the_score():
    with desktop((1280, 900)), started("play", "--json") as process:
        read_until(process, "Game 1: score")
        xdotool("key", "alt+F4")
        output, errors = process.communicate()
    assert process.returncode == 1
    assert json.loads(output)["games"][0]["score"] > 0
    assert errors.splitlines()[-1].startswith("dinobot: The game's window was closed")
    assert "Traceback" not in errors


def test_a_browser_that_crashes_is_started_again_three_times_running():
    def crash(everything):
        driver = game.browser.driver.service.process
        assert ask_each(descendants(driver)[:1] if everything else running("=renderer", driver), psutil.Process.kill)
        return game.step(NOTHING)

    with closing(ChromeDino()) as game:
        for restart in range(3):
            game.reset()
            _, reward, crashed, cut_off, _ = crash(everything=restart != 1)
            assert (reward, crashed, cut_off) == (0, False, True)
        game.reset()
        with pytest.raises(DinobotError, match="3 restarts"):
            crash(everything=True)


def test_keys_are_released_on_closing(monkeypatch):
    with closing(ChromeDino()) as game:
        game.reset()
        game.step(DUCK)
        sent, send = [], game.browser.devtools.send
        monkeypatch.setattr(
            game.browser.devtools, "send", lambda method, **event: sent.append(event) or send(method, **event)
        )
    assert [(event["type"], event["key"]) for event in sent] == [("keyUp", "ArrowDown")]


def test_nothing_listens_beyond_loopback_and_the_xvfb_needs_its_authority_file():
    with open_browser(Launch(headless=True)):
        ours = {process.pid for process in psutil.Process().children(recursive=True)}
        listening = [c.laddr.ip for c in psutil.net_connections("tcp") if c.pid in ours and c.status == "LISTEN"]
        assert listening
        assert set(listening) <= {"127.0.0.1", "::1"}
        assert stat.S_IMODE(Path(os.environ["XAUTHORITY"]).stat().st_mode) == 0o600
        for authority, allowed in ((os.environ["XAUTHORITY"], True), (os.devnull, False)):
            tried = subprocess.run(
                ["xdotool", "getmouselocation"], env=os.environ | {"XAUTHORITY": authority}, capture_output=True
            )
            assert (tried.returncode == 0) == allowed


def test_no_browser_gets_one_line(refused, monkeypatch):
    assert "no program at nowhere" in refused("play", "--browser", "nowhere", "--record", "game.dino")
    assert "did not start" in refused("play", "--browser", program("not-chrome", "exit 1"))
    assert not Path("game.dino").exists()

    def finds_nothing(manager, arguments):
        raise WebDriverException("offline")

    monkeypatch.setattr(SeleniumManager, "binary_paths", finds_nothing)
    browser = program("chrome", f'exec {find_browser(None)} "$@"')
    monkeypatch.setenv("PATH", "")
    assert "No Chrome found" in refused("play")
    assert "No chromedriver found" in refused("play", "--browser", browser)


def test_a_driver_that_does_not_match_gets_one_line(refused):
    program("chromedriver", f'exec {sys.executable} {Path(__file__).with_name("old_driver.py")} "$@"')
    message = refused("play", "--browser", program("chrome", "exit 1"))
    assert "is for Chrome 114, but the browser is 156.0.1.2" in message


@pytest.mark.parametrize("name", ["bin/chromium", "chromium-browser"])
def test_a_snap_gets_its_own_driver_and_a_profile_that_it_can_see(monkeypatch, tmp_path, name):
    """Like the real snap, this one cannot be started by a driver from outside."""
    Path("bin").mkdir()
    program("bin/chromium", "exit 1")
    program("chromium-browser", f'exec {tmp_path}/bin/chromium "$@"')
    program("bin/chromium.chromedriver", f'exec {shutil.which("chromedriver")} "$@"')
    monkeypatch.setattr(programs, "SNAP_BIN", tmp_path / "bin")
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    with open_browser(Launch(tmp_path / name, headless=True)) as browser:
        assert Path(browser.driver.capabilities["chrome"]["userDataDir"]).is_relative_to(
            tmp_path / "snap/chromium/common"
        )
    assert not list(Path("snap/chromium/common").iterdir())


def test_a_downloaded_chrome_that_apparmor_stops_gets_the_remedy(refused, monkeypatch):
    Path("restricted").write_text("1\n")
    monkeypatch.setattr("dinobot.games.dino.chrome.browser.RESTRICTED_SANDBOX", Path("restricted"))
    assert "snap install chromium" in refused("play", "--browser", program("chrome", "exit 1"))


def test_the_browser_looks_up_no_name_and_connects_nowhere_outside(tmp_path):
    with closing(ChromeDino(Launch(arguments=(f"--log-net-log={tmp_path / 'log'}",)))) as game:
        game.reset()
        for _ in range(200):
            game.step(NOTHING)
        game.browser.driver.quit()  # which completes the log
    log = json.loads(Path("log").read_text("utf-8"))
    names = {number: name for name, number in log["constants"]["logEventTypes"].items()}
    kinds = {names[event["type"]] for event in log["events"]}
    assert "URL_REQUEST_START_JOB" in kinds, "it does try"
    assert not kinds & {"TCP_CONNECT", "UDP_BYTES_SENT", "DNS_TRANSACTION", "HOST_RESOLVER_SYSTEM_TASK"}


def test_a_disabled_game_gets_one_line(refused):
    browser = program("chrome", f'exec {find_browser(None)} --disable-dinosaur-easter-egg "$@"')
    assert "disabled the Dino game" in refused("play", "--browser", browser)


def test_the_older_page_plays_and_an_unknown_one_names_the_version(monkeypatch):
    script = page.SCRIPT
    monkeypatch.setattr(
        page,
        "SCRIPT",
        "((Runner) => {" + script.replace("(() =>", "return (() =>", 1) + "})({instance_: Runner.getInstance()})",
    )
    with closing(ChromeDino()) as game:
        game.reset()
        assert [game.step(NOTHING) for _ in range(10)][-1][4]["score"] > 0
        monkeypatch.setattr(page, "SCRIPT", page.SCRIPT.replace("{instance_: Runner.getInstance()}", "{}"))
        monkeypatch.setattr(page, "LOAD_S", 0.3)
        with pytest.raises(DinobotError, match=f"Chrome {game.browser.version} is not one"):
            game.page.open()


def test_a_game_made_easier_does_not_count():
    with closing(ChromeDino()) as game:
        game.reset()
        game.browser.driver.execute_script("Runner.getInstance().hasAudioCuesInternal = true")
        with pytest.raises(DinobotError, match="audio cues"):
            game.step(NOTHING)


def test_without_xvfb_a_headless_browser_is_read_directly(cli, monkeypatch):
    which = shutil.which
    monkeypatch.setattr(display.shutil, "which", lambda name, **where: None if name == "Xvfb" else which(name, **where))
    _, output, errors = cli("play", "--games", 1, "--max-score", 60, "--json")
    assert json.loads(output)["games"][0]["score"] >= 60
    assert "Reading the game's pixels from the browser" in errors


def test_doctor_checks_everything_and_saves_what_the_bot_sees(cli):
    checks = json.loads(cli("doctor", "--out", "seen.png", "--json")[1])["checks"]
    assert [each["check"] for each in checks] == [
        "browser",
        "driver",
        "game",
        "capture",
        "scale",
        "frame rate",
        "delay",
        "expect",
    ]
    assert {each["status"] for each in checks[:5]} == {"ok"}
    first_ms, later_ms = map(int, re.findall(r"(\d+) ms", checks[-2]["detail"]))
    assert 2 < first_ms < 290  # half a frame less than from key to picture
    assert later_ms < 290
    assert re.search(r"points per crash: (about|over) [\d,]+", checks[-1]["detail"])
    assert (cv2.imread("seen.png")[240:280, 12:80] < 100).any(), "the dino is in the observation"


def test_doctor_gives_a_remedy_for_what_fails(cli):
    status, output, _ = cli("doctor", "--browser", "nowhere", "--json")
    (finding,) = json.loads(output)["checks"]
    assert (status, finding["check"], finding["status"]) == (1, "browser", "failed")
    assert "--browser" in finding["remedy"]


def test_live_training_learns_in_its_own_process_and_a_kill_leaves_nothing():
    command = ("train", "--live", "--out", "run", "--json", "--set", "warmup=20", "--set", "check_steps=100")
    command += ("--set", "update_every=1")
    with started(*command, "--steps", 1000) as process:
        wait_for(Path("run/model.safetensors").exists, 60)
        helpers = descendants(process)
    wait_for(lambda: not alive(helpers), 10)
    with started(*command, "--steps", 130) as process:
        output, errors = process.communicate()
    assert "Resuming" in errors
    assert json.loads(output)["steps"] == 130
    assert json.loads(Path("run/metrics.jsonl").read_text("utf-8").splitlines()[-1])["updates"] > 50
