"""Keeping track of where on the screen the game is."""

import math
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress

import numpy as np

from dinobot.games.dino.chrome.page import Layout, Reading
from dinobot.games.dino.chrome.screen import CANNOT_CAPTURE, NEAR_PX, Screen, find, guesses, shows_standing_dino
from dinobot.games.dino.sim.observation import Place


class Finder:
    """Searches the screen for the game in a thread of its own, so that no step waits. `place` is what it found."""

    def __init__(self) -> None:
        self.place: Place | None = None
        self.pool, self._search_at, self._searches = ThreadPoolExecutor(1), 0.0, 0
        self._search: Future[Place | None] | None = None
        self._layout: Layout | None = None

    def be_eager(self) -> None:
        """Forget the searches that failed, so that the next one starts at once and looks near by."""
        self._search_at, self._searches = 0.0, 0

    def update(self, reading: Reading, canvas_before: np.ndarray, is_lost: bool) -> None:
        """Take a finished search's result, and start another if the game has moved or has been lost."""
        if reading.layout != self._layout:
            self._layout, self.place, self._search = reading.layout, None, None
            self.be_eager()
        if self._search and self._search.done():
            self.place, self._search = self._search.result() or self.place, None
        is_due = (self.place is None or is_lost) and not self._search and time.perf_counter() > self._search_at
        if is_due and shows_standing_dino(reading.canvas, canvas_before):
            # The whole desktop is searched only after a few looks near by, and ever more rarely.
            self._search = self.pool.submit(_search, reading, math.inf if self._searches % 3 == 2 else NEAR_PX)
            self._search_at = time.perf_counter() + min(0.1 * 1.5 ** min(self._searches, 9), 3.0)
            self._searches += 1


def _search(reading: Reading, margin: float) -> Place | None:
    """Return the game's place, if it is within the margin of where the page says it is."""
    with suppress(*CANNOT_CAPTURE), closing(Screen()) as screen:
        for guess in guesses(reading.layout):
            with suppress(*CANNOT_CAPTURE):
                if place := find(screen.grab(guess, margin), reading.canvas, guess):
                    return place
    return None
