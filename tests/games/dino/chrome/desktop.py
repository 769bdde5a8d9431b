"""Users' screens, imitated on Xvfb: scales, themes, languages, and windows that move or get in the way."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

from dinobot.games.dino.chrome.browser import Launch
from dinobot.games.dino.chrome.display import virtual_screen
from dinobot.games.dino.chrome.env import ChromeDino
from dinobot.runtime.processes import environment
from tests.processes import wait_for


def xdotool(*words):
    return subprocess.run(["xdotool", *map(str, words)], capture_output=True, text=True, check=True).stdout.strip()


def change_window(game, **bounds):
    """As the user's mouse would: without waiting for it to happen."""
    devtools = game.browser.devtools
    window = devtools.call("Browser.getWindowForTarget")["windowId"]
    devtools.send("Browser.setWindowBounds", windowId=window, bounds=bounds)


@dataclass(frozen=True)
class Setting:
    size: tuple[int, int] | None = (1280, 900)  # None for no display at all
    arguments: tuple[str, ...] = ()
    environment: dict[str, str] = field(default_factory=dict)
    capture: bool = True
    wayland: bool = False
    rate_hz: int | None = None  # by default Chromium runs at 60 Hz
    meddle: Callable[[ChromeDino, int], None] | None = None  # called with the number of times so far


SETTINGS = {
    "dark theme": Setting(arguments=("--force-dark-mode",)),
    "200% on 2560 x 1600": Setting((2560, 1600), ("--force-device-scale-factor=2",)),
    "150% on 1920 x 1080": Setting((1920, 1080), ("--force-device-scale-factor=1.5",)),
    "small laptop, 125% on 1366 x 768": Setting((1366, 768), ("--force-device-scale-factor=1.25",)),
    "right-to-left language": Setting(arguments=("--lang=he",), environment={"LANGUAGE": "he"}),
    "no display": Setting(None),
    "window moved": Setting(
        meddle=lambda game, times: change_window(game, left=30 + times * 137 % 340, top=20 + times * 53 % 110)
    ),
    "shifted colour profile": Setting(arguments=("--force-color-profile=color-spin-gamma24",)),
    "Wayland": Setting(wayland=True),
    "second way to see": Setting(capture=False),
}


@contextmanager
def desktop(size):
    """A screen with a window manager, which gives windows their place and the focus."""
    with tempfile.TemporaryDirectory() as folder, virtual_screen(Path(folder), size):
        ready = Path(folder, "ready")
        with subprocess.Popen(
            ["openbox", "--sm-disable", "--startup", f"touch {ready}"],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as manager:
            try:
                while not ready.exists() and manager.poll() is None:
                    time.sleep(0.02)
                yield
            finally:
                manager.kill()


def set_rate(size, rate_hz):
    """Give the screen a mode whose pixel clock makes this refresh rate. Chromium follows it."""
    lines = [(pixels, pixels + 10, pixels + 20, pixels + 100) for pixels in size]
    clock_mhz = rate_hz * lines[0][-1] * lines[1][-1] / 1e6
    for words in (
        ("--newmode", "chosen", clock_mhz, *lines[0], *lines[1]),
        ("--addmode", "screen", "chosen"),
        ("--output", "screen", "--mode", "chosen"),
    ):
        subprocess.run(["xrandr", *map(str, words)], check=True)


@contextmanager
def wayland(size):
    """Weston in a window on Xvfb, as the only screen that a program can find."""
    with (
        tempfile.TemporaryDirectory() as folder,
        virtual_screen(Path(folder), size),
        environment({"XDG_RUNTIME_DIR": folder}),
    ):
        command = "weston --backend=x11-backend.so --use-pixman --socket=wayland --width={} --height={}".format(*size)
        with subprocess.Popen(command.split(), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as weston:
            try:
                wait_for(Path(folder, "wayland").exists)
                with environment({"DISPLAY": None, "WAYLAND_DISPLAY": "wayland", "XDG_SESSION_TYPE": "wayland"}):
                    yield
            finally:
                weston.terminate()


@contextmanager
def game_in(setting, **options):
    with ExitStack() as stack:
        stack.enter_context(mock.patch.dict(os.environ, setting.environment))
        for name in ("DISPLAY", "WAYLAND_DISPLAY"):
            os.environ.pop(name, None)
        if setting.size:
            stack.enter_context((wayland if setting.wayland else desktop)(setting.size))
        if setting.rate_hz:
            set_rate(setting.size, setting.rate_hz)
        yield stack.enter_context(closing(ChromeDino(Launch(arguments=setting.arguments), setting.capture, **options)))
