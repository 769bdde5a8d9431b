"""What differs on macOS, Windows, WSL and Wayland, with fakes."""

import contextvars
import os
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pytest
import wakepy
from mss.screenshot import ScreenShot

from dinobot.games.dino.chrome import display, screen
from dinobot.games.dino.chrome.matching import ExpectedPicture
from dinobot.games.dino.chrome.page import Layout
from dinobot.games.dino.chrome.programs import find_browser
from dinobot.games.dino.sim.env import SimulatedDino
from dinobot.games.dino.sim.observation import read_shades
from tests.processes import wait_for


@pytest.mark.parametrize("platform", ["darwin", "win32"])
@pytest.mark.parametrize(("headless", "kind"), [(False, "desktop"), (True, "none")])
def test_macos_and_windows_need_no_xvfb(monkeypatch, tmp_path, platform, headless, kind):
    monkeypatch.setattr(display.sys, "platform", platform)
    with display.open_display(headless, tmp_path) as found:
        assert (found.kind, bool(found.canvas_reason)) == (kind, headless)


@pytest.mark.linux
def test_on_wayland_the_screen_is_not_captured(monkeypatch, tmp_path):
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-0")
    with display.open_display(False, tmp_path) as found:
        assert found.kind == "desktop"
        assert "Wayland" in found.canvas_reason


@pytest.mark.linux
def test_a_macos_application_folder_leads_to_its_program():
    inside = Path("Google Chrome.app/Contents/MacOS/Google Chrome").absolute()
    inside.parent.mkdir(parents=True)
    inside.touch(0o755)
    assert find_browser(Path("Google Chrome.app")) == str(inside)


@pytest.mark.linux
@pytest.mark.parametrize(
    "place", ["Applications/Google Chrome.app/Contents/MacOS/Google Chrome", "Google/Chrome/Application/chrome.exe"]
)
def test_offline_a_chrome_that_is_not_on_path_is_found_and_only_its_driver_is_missed(
    refused, monkeypatch, tmp_path, place
):
    (tmp_path / place).parent.mkdir(parents=True)
    (tmp_path / place).touch(0o755)
    for name, value in {"PATH": "", "HOME": tmp_path, "LOCALAPPDATA": tmp_path}.items():
        monkeypatch.setenv(name, str(value))
    assert f"No chromedriver found for {tmp_path / place}" in refused("play")


@pytest.mark.linux
@pytest.mark.parametrize(
    ("script", "reason"), [("exec sleep 60", "did not start"), ("exit 1", "did not start"), (None, "cannot write")]
)
def test_if_xvfb_hangs_fails_or_has_no_place_for_its_socket_the_browser_runs_headless(
    monkeypatch, tmp_path, script, reason
):
    Path("Xvfb").write_text(f"#!/bin/sh\n{script}\n")
    Path("Xvfb").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setattr(display, "START_S", 0.3)
    monkeypatch.setattr(display, "SOCKETS", tmp_path)
    access = os.access
    monkeypatch.setattr(os, "access", lambda path, mode: access(path, mode) and bool(script or path != tmp_path))
    with display.open_display(True, tmp_path) as found:
        assert found.kind == "none"
        assert reason in found.canvas_reason


def test_keeping_the_display_awake_can_begin_and_end_in_different_contexts(monkeypatch):
    monkeypatch.setenv("WAKEPY_FAKE_SUCCESS", "1")
    awake = display.kept_awake()
    contextvars.copy_context().run(awake.__enter__)  # as one cell of a notebook does
    wait_for(wakepy.modecount)
    with warnings.catch_warnings(action="error"), ThreadPoolExecutor(1) as pool:
        pool.submit(awake.__exit__, None, None, None).result()
    assert wakepy.modecount() == 0


@pytest.fixture(scope="module")
def canvases():
    """The pictures of successive steps, as the first cactus comes near."""
    game = SimulatedDino(pictures=True)
    game.reset(seed=0)
    game.simulator.clocks["shift_x"] = game.simulator.clocks["shift_y"] = 0
    return [game.step(0)[4]["picture"] for _ in range(80)][-3:]


@pytest.mark.parametrize("unit", [1, 2], ids=["macOS points", "Windows pixels"])
def test_the_game_is_found_on_a_monitor_left_of_the_main_one(monkeypatch, canvases, unit):
    desktop = np.full((1200, 2400, 4), 255, np.uint8)
    shown = cv2.resize(canvases[-1], None, fx=1.5 * unit, fy=1.5 * unit, interpolation=cv2.INTER_NEAREST_EXACT)
    desktop[300 : 300 + shown.shape[0], 200 : 200 + shown.shape[1]] = shown[..., None]

    class FakeMss:
        monitors = ({"left": -2000, "top": -100, "width": 2400, "height": 1200},)

        def grab(self, box):
            part = desktop[box["top"] + 100 :, box["left"] + 2000 :][: box["height"], : box["width"]]
            return ScreenShot(bytearray(part.tobytes()), box)

    monkeypatch.setattr(screen.mss, "MSS", FakeMss)
    layout = Layout(-1800 / unit + 8, 200 / unit - 30, 900, 2, False, 1200, 600)  # window borders put it a little off
    guess = next(guess for guess in screen.guesses(layout) if guess.scale == 1.5 * unit)
    place = screen.find(screen.Screen().grab(guess, screen.NEAR_PX), canvases[-1], guess)
    assert (place.left, place.top) == pytest.approx((-1800, 200), abs=0.5)


def test_a_screen_that_lags_passes_and_no_cover_that_shows_or_hides_anything_does(canvases):
    expected, rng = ExpectedPicture(canvases[2], canvases[1]), np.random.default_rng(0)

    def passes(picture):
        return bool(shades := read_shades(picture)) and expected.matches(picture, shades)

    assert all(passes(picture) and passes(255 - picture) for picture in canvases)
    for _ in range(200):
        covered, (left, top) = canvases[1].copy(), rng.integers([450, 110])
        covered[top : top + 40, left : left + 150] = rng.choice([250, 200, 40])
        assert not passes(covered)
    hidden = canvases[1].copy()
    hidden[85:128, 100:] = 255
    assert not passes(hidden)


def test_a_cp1252_console_gets_every_message():
    def run(*arguments):
        environment = os.environ | {"PYTHONIOENCODING": "cp1252", "FORCE_COLOR": "1"}
        return subprocess.run([sys.executable, "-m", "dinobot", *arguments], env=environment, capture_output=True)

    assert run("play", "--help").returncode == 0
    trained = run("train", "--steps", "64", "--set", "games=8", "--out", "恐竜")
    assert trained.returncode == 0, trained.stderr
    assert b"dinobot play --model" in trained.stdout
