"""Seeing the game: on the screen wherever that shows it, and otherwise in the canvas's own pixels."""

import statistics
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import cv2
import numpy as np

from dinobot.games.dino.chrome.finder import Finder
from dinobot.games.dino.chrome.matching import CANVAS_SHADES, ExpectedPicture
from dinobot.games.dino.chrome.page import Reading
from dinobot.games.dino.chrome.screen import CANNOT_CAPTURE, Screen
from dinobot.games.dino.sim.observation import EDGE, Shades, read_shades

TIMED_GRABS, SLOW_GRAB_S = 20, 0.02  # some systems take so long that the canvas is the better way
LOST_S = 2.0  # so long without a good screen picture is worth a word to the user


class Captured(NamedTuple):
    """One picture of the game, where it came from and when it was taken."""

    picture: np.ndarray
    shades: Shades
    source: str  # "screen" or "canvas"
    taken_at: float


class Capture:
    """Takes pictures of the game from the screen. The canvas stands in for one that does not match it.

    So a moved or covered window costs no step, and nothing of the screen but the game gets past this class.
    """

    def __init__(self, canvas_reason: str, notify: Callable[[str], None]) -> None:
        self.finder, self._notify = Finder(), notify
        self._screen: Screen | None = None
        self._shades, self._lost = CANVAS_SHADES, False
        self._reading: Reading | None = None
        self.expect_a_change()
        self._grabs_s: deque[float] = deque(maxlen=TIMED_GRABS)
        self.canvas_reason = ""  # why the screen is not used
        try:
            self._screen = None if canvas_reason else Screen()
        except CANNOT_CAPTURE:
            canvas_reason = "the screen cannot be captured"
        if canvas_reason:
            self._use_canvas_only(canvas_reason)

    def expect_a_change(self) -> None:
        """Restart the wait for a good picture. After a start or a pause, time without one means nothing."""
        self._seen_at = time.perf_counter()
        self.finder.be_eager()

    def prepare(self, reading: Reading) -> None:
        """Do all that can be done before the grab."""
        before, self._reading = (self._reading or reading).canvas, reading
        if self._screen and len(self._grabs_s) == TIMED_GRABS and statistics.median(self._grabs_s) > SLOW_GRAB_S:
            self._use_canvas_only("capturing the screen is too slow")
        if self._screen:
            self._expected = ExpectedPicture(reading.canvas, before)
            self.finder.update(reading, before, is_lost=time.perf_counter() - self._seen_at > LOST_S / 2)

    def look(self) -> Captured:
        """Take a picture, and tell the user if the screen has stopped showing the game, or shows it again."""
        assert self._reading
        # The screen is a few frames from showing a crash.
        captured = None if self._reading.phase == "crashed" else self._from_screen()
        lost = not captured and time.perf_counter() - self._seen_at > LOST_S
        if captured:
            self._seen_at, self._shades = captured.taken_at, captured.shades
            self.finder.be_eager()
        if self._screen and (lost if not self._lost else captured):
            self._lost = lost
            self._notify(
                "The screen does not show the game (covered, or capture not permitted). Reading it from the browser."
                if lost
                else "The screen shows the game again."
            )
        return captured or self._from_canvas(self._reading)

    def grab_unchecked(self) -> np.ndarray | None:
        """Return whatever the screen shows in the game's place. It may be private, so it must never be stored."""
        with suppress(*CANNOT_CAPTURE):
            if self._screen and (place := self.finder.place):
                return self._screen.grab(place).picture(place)
        return None

    def close(self) -> None:
        self.finder.pool.shutdown()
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
        """Return the screen's picture, if it matches the canvas."""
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
        """Return the canvas's picture."""
        # In the screen's last shades, so that a single stand-in does not flash in a recording.
        shades = (
            self._shades if abs(self._shades.ink - self._shades.background) >= 8 and not self._lost else CANVAS_SHADES
        )
        palette = np.interp(np.arange(256), [CANVAS_SHADES.ink, 255], [shades.ink, shades.background])
        return Captured(cv2.LUT(reading.canvas, palette.round().astype(np.uint8)), shades, "canvas", reading.taken_at)
