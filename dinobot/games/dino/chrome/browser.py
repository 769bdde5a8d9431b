"""Starting Chrome or Chromium through Selenium, and making sure that it goes away."""

import os
import re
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
from dinobot.games.dino.chrome.programs import find_browser, find_driver, is_snap, scratch_parent
from dinobot.runtime.errors import DinobotError
from dinobot.runtime.guard import Guard
from dinobot.runtime.processes import DETACHED

RESTRICTED_SANDBOX = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
ARGUMENTS = (
    "--window-size=820,600",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-search-engine-choice-screen",
    "--disable-sync",
    "--do-not-de-elevate",  # on Windows, an administrator's Chrome would start itself again, and lose the driver
    "--mute-audio",
    # The game needs no network. Chrome asks its maker's servers for things all the same, so no name may resolve.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    "--no-proxy-server",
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
        guard = Guard(scratch_parent(program))
        stack.callback(guard.close)
        display = stack.enter_context(open_display(launch.headless, guard.folder))
        driver = _start(program, _options(program, launch, display, guard.folder), _service(program, guard.folder))
        stack.callback(_quit, driver)
        facts = driver.capabilities
        devtools = DevTools(facts["goog:chromeOptions"]["debuggerAddress"], driver.current_window_handle)
        stack.callback(devtools.close)
        yield Browser(
            driver, devtools, display, facts["browserVersion"], facts["chrome"]["chromedriverVersion"].split()[0]
        )


def _options(program: str | None, launch: Launch, display: Display, folder: Path) -> webdriver.ChromeOptions:
    options = webdriver.ChromeOptions()
    options.binary_location = "" if is_snap(program) else program or ""  # a snap's driver knows its own browser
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
    """Return the driver's service, whose log and temporary files go into the folder."""
    os.environ.setdefault("SE_AVOID_STATS", "true")
    # Chrome makes a socket among its temporary files, and does not start if that socket's path is over 107 bytes.
    temporary = {"TMPDIR": str(folder)} if len(bytes(folder)) <= 60 else {}
    return Service(
        find_driver(program),
        service_args=["--log-level=SEVERE"],
        log_output=str(folder / "driver.log"),
        env={**os.environ, **temporary},
        popen_kw={"start_new_session": True, "creation_flags": DETACHED["creationflags"]},  # Selenium's own spelling
    )


def _start(program: str | None, options: webdriver.ChromeOptions, service: Service) -> webdriver.Chrome:
    """Start the driver and the browser. A failure becomes a DinobotError."""
    try:
        return webdriver.Chrome(options, service)
    except NoSuchDriverException:
        if program:
            raise DriverError(
                f"No chromedriver found for {program}, and Selenium could not download one. "
                "Go online for this one start, or install it (on Debian: chromium-driver)."
            ) from None
        raise DinobotError(
            "No Chrome found in the usual places, and Selenium could not download one. "
            "Install Chrome or Chromium, or pass --browser PATH."
        ) from None
    except (WebDriverException, OSError) as error:
        message = getattr(error, "msg", None) or str(error)
        raise _explain(message, program or options.binary_location, service) from None


def _explain(message: str, program: str, service: Service) -> DinobotError:
    """Turn the driver's message into one line with a remedy."""
    if versions := re.search(r"only supports Chrome version (\d+).*?version is ([\d.]+)", message, re.DOTALL):
        return DriverError(
            f"The driver {service.path} is for Chrome {versions[1]}, but the browser is {versions[2]}. "
            "Install the matching chromedriver, or remove this one so that Selenium fetches it."
        )
    cause = message.strip().splitlines()[0].removeprefix("session not created: ").split(". ")[0].rstrip(".")
    # Ubuntu's AppArmor allows a sandbox only to the browsers that are installed as packages.
    is_installed = program.startswith(("/usr/", "/opt/google/", "/snap/"))
    if not is_installed and RESTRICTED_SANDBOX.exists() and RESTRICTED_SANDBOX.read_text("utf-8").strip() == "1":
        return DinobotError(
            f"{program} did not start, most likely because AppArmor denies a downloaded Chrome its sandbox. "
            "Run `sudo snap install chromium`, or install Google's Chrome package."
        )
    remedy = "pass --headless" if sys.platform == "linux" else "reinstall it"
    return DinobotError(
        f"{program} did not start ({cause}). Check that it is Chrome or Chromium and opens by itself, or {remedy}."
    )


def _quit(driver: webdriver.Chrome) -> None:
    # Quitting would wait for a browser that hangs. The guard removes whatever the driver leaves.
    with suppress(OSError):
        driver.service.process.kill()
        driver.service.process.wait()
    cast(RemoteConnection, driver.command_executor).close()
