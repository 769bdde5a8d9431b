"""Starting Chrome or Chromium through Selenium, and making sure that it goes away."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from selenium import webdriver
from selenium.common.exceptions import NoSuchDriverException, WebDriverException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.remote.remote_connection import RemoteConnection

from dinobot.games.dino.chrome.devtools import DevTools
from dinobot.games.dino.chrome.display import Display, open_display
from dinobot.runtime.errors import DinobotError
from dinobot.runtime.guard import Guard
from dinobot.runtime.processes import DETACHED

NAMES = ("google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "chrome")
ARGUMENTS = (
    "--window-size=820,600",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-search-engine-choice-screen",
    "--disable-sync",
    "--mute-audio",
)


class DriverError(DinobotError):
    """There is no chromedriver for this browser."""


@dataclass(frozen=True)
class Launch:
    """How to start the browser."""

    browser: Path | None = None
    headless: bool = False
    arguments: tuple[str, ...] = ()


@dataclass(frozen=True)
class Browser:
    """A running browser: Selenium's driver, our own DevTools connection, and the screen that it is on."""

    driver: webdriver.Chrome
    devtools: DevTools
    display: Display
    version: str
    driver_version: str


@contextmanager
def open_browser(launch: Launch) -> Iterator[Browser]:
    """Yield a browser with a temporary profile and one blank page. It is gone after the block."""
    program = find_browser(launch.browser)
    with ExitStack() as stack:
        guard = Guard()
        stack.callback(guard.close)
        display = stack.enter_context(open_display(launch.headless, guard.folder))
        driver = _start(_options(program, launch, display, guard.folder), _service(program, guard.folder))
        stack.callback(_quit, driver)
        facts = driver.capabilities
        devtools = DevTools(facts["goog:chromeOptions"]["debuggerAddress"], driver.current_window_handle)
        stack.callback(devtools.close)
        yield Browser(
            driver, devtools, display, facts["browserVersion"], facts["chrome"]["chromedriverVersion"].split()[0]
        )


def find_browser(given: Path | None) -> str | None:
    """Return the browser's program, or None to leave the search to Selenium Manager."""
    if given is None:
        return next(filter(None, map(shutil.which, NAMES)), None)
    if given.suffix == ".app":  # what macOS shows as the program is a folder
        given = given / "Contents" / "MacOS" / given.stem
    if found := shutil.which(str(given.absolute())) or shutil.which(str(given)):
        return found
    raise DinobotError(f"There is no program at {given}. Pass --browser the path of Chrome or Chromium.")


def _options(program: str | None, launch: Launch, display: Display, folder: Path) -> webdriver.ChromeOptions:
    options = webdriver.ChromeOptions()
    options.binary_location = program or ""
    arguments = [*ARGUMENTS, f"--user-data-dir={folder / 'profile'}", *launch.arguments]
    if display.kind == "none":
        arguments.append("--headless=new")
    if display.kind == "virtual":
        arguments.append("--ozone-platform=x11")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        arguments.append("--no-sandbox")  # Chrome refuses to start as root otherwise
    for argument in arguments:
        options.add_argument(argument)
    options.add_experimental_option("excludeSwitches", ["enable-automation"])  # its banner takes the game's room
    options._ignore_local_proxy = True  # the driver is on this machine
    return options


def _service(program: str | None, folder: Path) -> Service:
    """Return the driver's service: the chromedriver beside the browser, or on PATH, or Selenium Manager's."""
    os.environ.setdefault("SE_AVOID_STATS", "true")
    beside = shutil.which("chromedriver", path=Path(program).parent) if program else None
    return Service(
        beside or (shutil.which("chromedriver") if program else None),
        service_args=["--log-level=SEVERE"],
        log_output=str(folder / "driver.log"),
        env={**os.environ, "TMPDIR": str(folder)},
        popen_kw={"start_new_session": True, "creation_flags": DETACHED["creationflags"]},  # Selenium's own spelling
    )


def _start(options: webdriver.ChromeOptions, service: Service) -> webdriver.Chrome:
    """Start the driver and the browser. A failure becomes a DinobotError."""
    try:
        return webdriver.Chrome(options, service)
    except NoSuchDriverException:
        if options.binary_location:
            raise DriverError(
                f"No chromedriver found for {options.binary_location}. "
                "Install it (on Debian: chromium-driver), or go online so that Selenium can fetch it."
            ) from None
        raise DinobotError("No Chrome found. Install Chrome or Chromium, or pass --browser PATH.") from None
    except (WebDriverException, OSError) as error:
        raise _explain(getattr(error, "msg", None) or str(error), options, service) from None


def _explain(message: str, options: webdriver.ChromeOptions, service: Service) -> DinobotError:
    """Turn the driver's message into one line with a remedy."""
    if versions := re.search(r"only supports Chrome version (\d+).*?version is ([\d.]+)", message, re.DOTALL):
        return DriverError(
            f"The driver {service.path} is for Chrome {versions[1]}, but the browser is {versions[2]}. "
            "Install the matching chromedriver, or remove this one so that Selenium fetches it."
        )
    cause = message.strip().splitlines()[0].removeprefix("session not created: ").split(". ")[0].rstrip(".")
    remedy = "pass --headless" if sys.platform == "linux" else "reinstall it"
    return DinobotError(
        f"{options.binary_location} did not start ({cause}). "
        f"Check that it is Chrome or Chromium and opens by itself, or {remedy}."
    )


def _quit(driver: webdriver.Chrome) -> None:
    # Quitting would wait for a browser that hangs. The guard removes whatever the driver leaves.
    with suppress(OSError):
        driver.service.process.kill()
        driver.service.process.wait()
    cast(RemoteConnection, driver.command_executor).close()
