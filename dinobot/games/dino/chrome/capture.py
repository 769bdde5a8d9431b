"""Seeing the game: on the screen wherever that shows it, and otherwise in the canvas's own pixels."""

import math
import statistics
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from typing import NamedTuple

import cv2
import numpy as np
from mss import ScreenShotError

from dinobot.games.dino.chrome.matching import CANVAS_SHADES, ExpectedPicture
from dinobot.games.dino.chrome.page import Layout, Reading
from dinobot.games.dino.chrome.screen import NEAR_PX, Screen, find, guesses, shows_standing_dino
from dinobot.games.dino.sim.observation import EDGE, Place, Shades, read_shades

CANNOT_CAPTURE = (ScreenShotError, OSError)  # Windows raises the second while the screen is locked
SLOW_GRAB_S = 0.02  # some systems take so long that the canvas is the better way
LOST_S = 2.0  # so long without a good screen picture is worth a word to the user


class Captured(NamedTuple):
    picture: np.ndarray
    shades: Shades
    source: str  # "screen" or "canvas"
    taken_at: float


class Capture:
    """Every screen picture is checked against the canvas, which stands in for one that fails.

    So a moved or covered window costs no step, and nothing of the screen but the game gets past this class.
    """

    def __init__(self, canvas_reason: str, notify: Callable[[str], None]) -> None:
        self.place: Place | None = None
        self._notify = notify
        self._screen: Screen | None = None
        self._finder = ThreadPoolExecutor(1)
        self._search: Future[Place | None] | None = None
        self._layout: Layout | None = None
        self._shades, self._lost = CANVAS_SHADES, False
        self._reading: Reading | None = None
        self.expect_a_change()
        self._grabs_s: deque[float] = deque(maxlen=20)
        self.canvas_reason = ""  # why the screen is not used
        try:
            self._screen = None if canvas_reason else Screen()
        except CANNOT_CAPTURE:
            canvas_reason = "the screen cannot be captured"
        if canvas_reason:
            self._use_canvas_only(canvas_reason)

    def expect_a_change(self) -> None:
        """Call after a start or a pause, when time without a picture means nothing."""
        self._seen_at, self._search_at, self._searches = time.perf_counter(), 0.0, 0

    def prepare(self, reading: Reading) -> None:
        """Do all that can be done before the grab."""
        before, self._reading = (self._reading or reading).canvas, reading
        if (
            self._screen
            and len(self._grabs_s) == self._grabs_s.maxlen
            and statistics.median(self._grabs_s) > SLOW_GRAB_S
        ):
            self._use_canvas_only("capturing the screen is too slow")
        if not self._screen:
            return
        self._expected = ExpectedPicture(reading.canvas, before)
        if reading.layout != self._layout:
            self._layout, self.place, self._search = reading.layout, None, None
            self._search_at, self._searches = 0.0, 0
        if self._search and self._search.done():
            self.place, self._search = self._search.result() or self.place, None
        now = time.perf_counter()
        needed = self.place is None or now - self._seen_at > LOST_S / 2
        if needed and not self._search and now > self._search_at and shows_standing_dino(reading.canvas, before):
            # The whole desktop is searched only after a few looks near by, and ever more rarely.
            self._search = self._finder.submit(
                _find_on_screen, reading, math.inf if self._searches % 3 == 2 else NEAR_PX
            )
            self._search_at, self._searches = now + min(0.1 * 1.5**self._searches, 3.0), self._searches + 1

    def look(self) -> Captured:
        assert self._reading
        # The screen is a few frames from showing a crash.
        captured = None if self._reading.phase == "crashed" else self._from_screen()
        lost = not captured and time.perf_counter() - self._seen_at > LOST_S
        if captured:
            self._seen_at, self._shades, self._searches = captured.taken_at, captured.shades, 0
        if self._screen and (lost if not self._lost else captured):
            self._lost = lost
            self._notify(
                "The screen does not show the game (covered, or capture not permitted). Reading it from the browser."
                if lost
                else "The screen shows the game again."
            )
        return captured or self._from_canvas(self._reading)

    def grab_unchecked(self) -> np.ndarray | None:
        """Whatever the screen shows in the game's place, unchecked. It must never be stored."""
        with suppress(*CANNOT_CAPTURE):
            if self._screen and self.place:
                return self._screen.grab(self.place).picture(self.place)
        return None

    def close(self) -> None:
        self._finder.shutdown()
        self._close_screen()

    def _close_screen(self) -> None:
        screen, self._screen = self._screen, None
        if screen:
            with suppress(*CANNOT_CAPTURE):
                screen.close()

    def _use_canvas_only(self, reason: str) -> None:
        self._close_screen()
        self.canvas_reason = reason
        self._notify(f"Reading the game's pixels from the browser, because {reason}.")

    def _from_screen(self) -> Captured | None:
        taken_at, picture = time.perf_counter(), self.grab_unchecked()
        if picture is None:
            return None
        self._grabs_s.append(time.perf_counter() - taken_at)
        if shades := read_shades(picture):
            # The page clips the canvas's ends, and they can show the window's frame or what lies beside it.
            picture[:, :EDGE] = picture[:, -EDGE:] = shades.background
            if self._expected.matches(picture, shades):
                return Captured(picture, shades, "screen", taken_at)
        return None

    def _from_canvas(self, reading: Reading) -> Captured:
        # In the screen's last shades, so that a single stand-in does not flash in a recording.
        shades = (
            self._shades if abs(self._shades.ink - self._shades.background) >= 8 and not self._lost else CANVAS_SHADES
        )
        palette = np.interp(np.arange(256), [CANVAS_SHADES.ink, 255], [shades.ink, shades.background])
        return Captured(cv2.LUT(reading.canvas, palette.round().astype(np.uint8)), shades, "canvas", reading.taken_at)


def _find_on_screen(reading: Reading, margin: float) -> Place | None:
    with suppress(*CANNOT_CAPTURE), closing(Screen()) as screen:
        for guess in guesses(reading.layout):
            with suppress(*CANNOT_CAPTURE):
                if place := find(screen.grab(guess, margin), reading.canvas, guess):
                    return place
    return None
