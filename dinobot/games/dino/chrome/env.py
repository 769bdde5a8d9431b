"""The real game in Chrome, behind the same interface as the simulator."""

import gc
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress

import numpy as np

from dinobot.games.dino.chrome.browser import Launch, open_browser
from dinobot.games.dino.chrome.capture import Capture
from dinobot.games.dino.chrome.devtools import BrowserCrashed
from dinobot.games.dino.chrome.display import kept_awake
from dinobot.games.dino.chrome.keyboard import Keyboard
from dinobot.games.dino.chrome.page import Page, Reading
from dinobot.games.dino.sim.env import CRASH_REWARD, DinoGame, Info, Outcome
from dinobot.games.dino.sim.keys import NOTHING, STEP_MS
from dinobot.games.dino.sim.preprocessing import INK, Preprocessor
from dinobot.runtime.errors import DinobotError

STEP_S = STEP_MS / 1000
READ_AHEAD_S = 0.016  # the page is read this long before the grab, which keeps it out of the reaction time
MAX_RESTARTS = 3
STEADY_S = 60  # a browser that has lasted this long starts that count again


class ChromeDino(DinoGame):
    """Chrome's own game, in real time. A step takes 50 ms of the clock, and waits out any pause.

    The info also has `source`, "screen" or "canvas", and `late_ms`. A game is cut off if its field changes size, or if
    the browser crashes; the next one puts that right. With `human`, no key is sent, and the info's `human_action` is
    the key that a person holds.
    """

    def __init__(
        self,
        launch: Launch | None = None,
        capture: bool = True,
        human: bool = False,
        notify: Callable[[str], None] = lambda message: None,
        preprocessor: Preprocessor = INK,
    ) -> None:
        super().__init__(preprocessor.for_chrome())
        self._launch, self._use_screen, self._human, self._notify = launch or Launch(), capture, human, notify
        self._session: ExitStack | None = None
        self._restarts = 0

    def clock_s(self) -> float:
        return time.perf_counter()

    def open(self) -> None:
        """Start the browser and load the game, unless that is done."""
        if self._session:
            return
        with ExitStack() as stack:
            self.browser = stack.enter_context(open_browser(self._launch))
            self.page, self.keyboard = Page(self.browser), Keyboard(self.browser.devtools)
            self.page.open()
            stack.callback(self._release_keys)
            canvas_reason = self.browser.display.canvas_reason if self._use_screen else "you asked for it"
            self.capture = stack.enter_context(closing(Capture(canvas_reason, self._notify)))
            if self.browser.display.kind == "desktop":
                stack.enter_context(kept_awake())
            layout = self.page.read().layout
            self.setup = {
                "browser": f"Chrome {self.browser.version}",
                "display": self.browser.display.kind,
                "screen": f"{layout.screen_width * layout.ratio:.0f} x {layout.screen_height * layout.ratio:.0f}",
                "scale": layout.ratio,
                "rate_hz": round(self.page.frame_rate_hz(9)),
            }
            # A full collection among torch's objects would take longer than a step.
            gc.freeze()
            stack.callback(gc.unfreeze)
            self._session, self._opened_at = stack.pop_all(), self.clock_s()

    def close(self) -> None:
        session, self._session = self._session, None
        if session:
            session.close()

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[np.ndarray, Info]:
        super().reset(seed=seed)
        while True:
            try:
                self.open()
                reading = self._start_game()
                break
            except BrowserCrashed:
                self._give_up_browser()
        self._started_at = self.clock_s()
        self._begin_afresh()
        self.capture.prepare(reading)
        return self._see(reading)

    def press(self, action: int) -> float:
        self._action = action
        if self._human:
            return 0.0
        with suppress(BrowserCrashed):  # `advance` meets it again
            self.keyboard.hold(action)
        return (self.clock_s() - self._taken_at) * 1000

    def advance(self) -> Outcome:
        self._due_at += STEP_S
        _sleep_until(self._due_at - READ_AHEAD_S)
        try:
            reading = self.page.read()
            if reading.phase == "paused" and reading.full_size:
                reading = self._wait_out_pause()
        except BrowserCrashed:
            self._give_up_browser()
            assert self._observation is not None
            return self._observation, 0.0, False, True, self._info
        self.capture.prepare(reading)
        _sleep_until(self._due_at)
        observation, info = self._see(reading)
        if crashed := reading.phase == "crashed":
            self._release_keys()  # now, because a jump key that is released later restarts the game
        if not reading.full_size:
            self._notify("The page was zoomed or rescaled, which changes the game's size. That ends this game.")
        cut_off = reading.phase == "paused" or not reading.full_size
        return observation, CRASH_REWARD if crashed else 0.0, crashed, cut_off, info

    def _see(self, reading: Reading) -> tuple[np.ndarray, Info]:
        """Take this step's picture, and return the observation and the info."""
        late_s = max(self.clock_s() - self._due_at, 0.0)
        if late_s > STEP_S / 2:  # after a stall, go on from now instead of hurrying to catch up
            self._due_at += late_s
        view = self.capture.look()
        self._taken_at = view.taken_at
        self._observation: np.ndarray | None = self.preprocessor.after(
            self._observation, view.picture, view.shades, self._action
        )
        self._info: Info = {
            "score": reading.score,
            "time_s": self.clock_s() - self._started_at,
            "picture": view.picture,
            "source": view.source,
            "late_ms": late_s * 1000,
        }
        if self._human:
            self._info["human_action"] = reading.action
        return self._observation, self._info

    def _begin_afresh(self) -> None:
        """Forget the past frames, and count the next step's time from now."""
        self._observation, self._action, self._due_at = None, NOTHING, self.clock_s()
        self.capture.expect_a_change()

    def _start_game(self) -> Reading:
        """Start a game, loading the page again if need be, and wait until it runs."""
        self._release_keys()
        reading = self.page.read()
        if reading.phase not in ("waiting", "crashed") or not reading.full_size:
            self.page.open()  # the only way to end a game without a crash
            reading = self.page.read()
        if self._human:
            while (reading := self.page.read()).phase != "running" and self.clock_s() < self.stop_at_s:
                time.sleep(STEP_S)
            return reading
        if reading.phase == "crashed":
            self.keyboard.restart()
        else:
            self.keyboard.tap_jump()
        return self.page.wait_until(lambda reading: reading.phase in ("running", "paused"), "start")

    def _wait_out_pause(self) -> Reading:
        self._notify("The game is paused. It goes on when its window has the focus.")
        while (reading := self.page.read()).phase == "paused" and reading.full_size and self.clock_s() < self.stop_at_s:
            time.sleep(STEP_S)
        if reading.phase != "paused":
            self._release_keys()
        self._begin_afresh()
        return reading

    def _release_keys(self) -> None:
        with suppress(DinobotError):
            self.keyboard.hold(NOTHING)

    def _give_up_browser(self) -> None:
        """Close a crashed browser, so that the next game starts another, unless it keeps crashing."""
        steady = self._session and self.clock_s() - self._opened_at > STEADY_S
        self._restarts = 1 if steady else self._restarts + 1
        self.close()
        if self._restarts > MAX_RESTARTS:
            self._restarts = 0
            raise DinobotError(
                f"The browser crashed again after {MAX_RESTARTS} restarts running. "
                "Run `dinobot doctor`, or try another --browser."
            )
        self._notify(f"The browser crashed. Starting it again ({self._restarts} of {MAX_RESTARTS}).")


def _sleep_until(moment: float) -> None:
    time.sleep(max(moment - time.perf_counter(), 0))
