"""The game's page, as `page.js` reads it."""

import base64
import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
from selenium.common.exceptions import WebDriverException

from dinobot.games.dino.chrome.browser import Browser
from dinobot.games.dino.sim.keys import ACTION_NAMES
from dinobot.games.dino.sim.rules import HEIGHT, WIDTH
from dinobot.runtime.errors import DinobotError

SCRIPT = files(__package__).joinpath("page.js").read_text(encoding="utf-8")
LOAD_S = 5.0
# A scale factor of 0 keeps the screen's own.
PAGE_METRICS = {"width": 800, "height": 600, "deviceScaleFactor": 0, "mobile": False, "dontSetVisibleSize": True}


class PageError(DinobotError):
    """The browser runs, but its game cannot be played."""


class Layout(NamedTuple):
    """Roughly where the canvas is, in CSS pixels from the screen's corner."""

    left: float
    top: float
    width: float
    ratio: float  # device pixels a CSS pixel
    mirrored: bool
    screen_width: int
    screen_height: int


@dataclass(frozen=True)
class Reading:
    """All that the page reports at one moment."""

    phase: str  # "waiting", "intro", "running", "paused" or "crashed"
    score: int
    full_size: bool
    action: int  # the game's key that is held, or was tapped since the last reading
    layout: Layout
    canvas: np.ndarray  # a picture, always in the light theme by day
    taken_at: float


class Page:
    """Loads the game, and reads it through the script in `page.js`."""

    def __init__(self, browser: Browser) -> None:
        self._browser, self._devtools = browser, browser.devtools

    def open(self) -> None:
        """Load the game afresh, at its full size."""
        # The game shrinks and slows in a small page, and grows wider after a resize. So its page has a fixed size.
        self._devtools.call("Emulation.setDeviceMetricsOverride", **PAGE_METRICS)
        with suppress(WebDriverException):  # the game is Chrome's offline page, so loading it "fails"
            self._browser.driver.get("chrome://dino")
        give_up = time.monotonic() + LOAD_S
        while (state := self._evaluate(SCRIPT)) not in ("ready", "disabled") and time.monotonic() < give_up:
            time.sleep(0.02)
        if state == "disabled":
            raise PageError(
                "This browser's administrator has disabled the Dino game (policy AllowDinosaurEasterEgg). "
                "Pass --browser another Chrome or Chromium, or use --sim."
            )
        if state != "ready":
            raise PageError(
                f"The Dino page of Chrome {self._browser.version} is not one that this dinobot knows. "
                "Upgrade dinobot, or pass --browser another version."
            )
        self.wait_until(lambda reading: reading.full_size, "reach its full size")

    def read(self) -> Reading:
        """Return the game's status, score, place and pixels."""
        taken_at = time.perf_counter()
        text = self._evaluate("dinobot.read()")
        if text is None:
            self._devtools.call("Runtime.getIsolateId")  # raises if the window is closing
            raise PageError("The browser left the game's page, which ends the run. Leave that tab alone.")
        found = json.loads(text)
        if found["eased"]:
            raise PageError("The game's slow mode or audio cues are on, so no score counts. Start again without them.")
        runs = np.frombuffer(base64.b64decode(found["pixels"]), "<u4")
        canvas = np.repeat(runs.astype(np.uint8), runs >> 8).reshape(HEIGHT, WIDTH)
        action, layout = ACTION_NAMES.index(found["key"]), Layout(**found["layout"])
        full_size = found["width"] == WIDTH
        return Reading(found["phase"], found["score"], full_size, action, layout, canvas, taken_at)

    def wait_until(self, wanted: Callable[[Reading], bool], what: str) -> Reading:
        """Read until the reading is as wanted. `what` names that state in the error, if it never comes."""
        give_up = time.monotonic() + LOAD_S
        while not wanted(reading := self.read()):
            if time.monotonic() > give_up:
                raise PageError(f"The game in Chrome {self._browser.version} did not {what}. Run `dinobot doctor`.")
            time.sleep(0.02)
        return reading

    def frame_rate_hz(self, frames: int) -> float:
        """Measure the screen's refresh rate over so many frames."""
        return float(self._evaluate(f"dinobot.frameRate({frames})", awaitPromise=True) or 0)

    def _evaluate(self, expression: str, **options: Any) -> Any:
        return self._devtools.call("Runtime.evaluate", expression=expression, **options).get("result", {}).get("value")
