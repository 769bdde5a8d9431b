"""Finding the browser and its driver, wherever each system keeps them."""

import os
import shutil
from pathlib import Path

from dinobot.runtime.errors import DinobotError

NAMES = ("google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "chrome")
SNAP_BIN = Path("/snap/bin")


def _usual_places() -> list[Path]:
    """Return where Chrome is on macOS and on Windows, which do not put it on PATH."""
    applications = Path("/Applications"), Path.home() / "Applications"
    places = [_inside(folder / f"{name}.app") for name in ("Google Chrome", "Chromium") for folder in applications]
    folders = filter(None, map(os.environ.get, ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")))
    return places + [Path(folder, "Google/Chrome/Application/chrome.exe") for folder in folders]


def _inside(path: Path) -> Path:
    """Return the program itself. What macOS shows as the program is a folder."""
    return path / "Contents" / "MacOS" / path.stem if path.suffix == ".app" else path


def find_browser(given: Path | None) -> str | None:
    """Return the browser's program, or None to let Selenium Manager download one."""
    if given is None:
        return next(filter(None, map(shutil.which, [*NAMES, *map(str, _usual_places())])), None)
    if found := shutil.which(str(_inside(given).absolute())) or shutil.which(str(given)):
        return found
    raise DinobotError(f"There is no program at {given}. Pass --browser the path of Chrome or Chromium.")


def is_snap(browser: str | None) -> bool:
    """Whether this is Ubuntu's Chromium, which is a snap, or the script `chromium-browser` that starts it."""
    if browser is None or Path(browser).parent == SNAP_BIN:
        return browser is not None
    with Path(browser).open("rb") as file:
        start = file.read(8192)
    return start.startswith(b"#!") and bytes(SNAP_BIN / "chromium") in start


def find_driver(browser: str | None) -> str | None:
    """Return the chromedriver beside the browser or on PATH, or None to let Selenium Manager download one."""
    if browser is None:
        return None
    if is_snap(browser):  # only a driver inside the snap can start its browser
        return shutil.which("chromium.chromedriver", path=SNAP_BIN)
    return shutil.which("chromedriver", path=Path(browser).parent) or shutil.which("chromedriver")


def scratch_parent(browser: str | None) -> str | None:
    """Return the folder in which the browser's temporary profile is made, or None for the system's temporary folder."""
    if not is_snap(browser):
        return None
    folder = Path.home() / "snap/chromium/common"  # a snap has a /tmp of its own, but shares this folder with us
    folder.mkdir(parents=True, exist_ok=True)
    return str(folder)
