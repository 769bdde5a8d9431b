"""Checking each link between the game and the bot."""

import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from dinobot.experiment.rates import Rate
from dinobot.games.dino.chrome.browser import DriverError
from dinobot.games.dino.chrome.env import READ_AHEAD_S, ChromeDino
from dinobot.games.dino.chrome.matching import CANVAS_SHADES
from dinobot.games.dino.chrome.page import PageError
from dinobot.games.dino.presets import MAX_DELAY_MS
from dinobot.games.dino.sim.env import Info
from dinobot.games.dino.sim.keys import DUCK, NOTHING
from dinobot.games.dino.sim.observation import CELL, COLUMNS, VIEW, read_shades
from dinobot.games.dino.sim.timing import PRACTICE, Conditions, unpractised_rate
from dinobot.runtime.errors import DinobotError
from dinobot.runtime.files import check_output, data_folder, write_whole
from dinobot.runtime.results import Result

LOOKS, DUCKS = 20, 9  # together they fit in the three seconds before the first cactus
HEAD = np.s_[96:108, 12:80]  # ink when the dino stands, none when it ducks
NOSE_PX = 41  # from the dino's x to the last ink of its head

Expectation = Callable[[Conditions], Rate]  # a player's points per crash on the simulator


class Finding(NamedTuple):
    """The outcome of one check."""

    check: str
    status: str  # "ok", "warning" (the bot can play all the same) or "failed"
    detail: str
    remedy: str = ""


class Diagnosis(Result):
    """A finding for each check, and the path of the picture of what the bot sees, if it got that far."""

    checks: list[dict[str, str]]
    picture: str | None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.exit_status = int(any(check["status"] == "failed" for check in self.checks))

    def lines(self) -> Iterator[str]:
        yield from ("{status:<8}{check:<12}{detail}. {remedy}".format(**check).rstrip() for check in self.checks)
        if self.picture:
            yield f"What the bot sees is in {self.picture}"


def diagnose(game: ChromeDino, expect: Expectation, out: Path | None, force: bool) -> Diagnosis:
    """Make every check. The picture goes to `out`, or else into the data folder."""
    if out is None:
        data_folder().mkdir(parents=True, exist_ok=True)
        out = data_folder() / f"doctor-{time.strftime('%Y%m%d-%H%M%S')}.png"
    check_output(out, force)
    checks = [finding._asdict() for finding in examine(game, expect, out)]
    return Diagnosis(checks, str(out) if any(check["check"] == "capture" for check in checks) else None)


def examine(game: ChromeDino, expect: Expectation, picture_path: Path) -> Iterator[Finding]:
    """Yield a finding a check, as far as the checks can go."""
    check = "browser"
    with closing(game):
        try:
            game.open()
            yield Finding("browser", "ok", game.setup["browser"])
            yield Finding("driver", "ok", f"chromedriver {game.browser.driver_version}")
            check = "game"
            game.reset()
            for _ in range(LOOKS):
                observation, *_, info = game.step(NOTHING)
            dino_x, delays_ms = _dino_x(game), [_delay_ms(game)]
            rate_hz = round(game.page.frame_rate_hz(30))
            yield Finding("game", "ok", "starts on a key, at its full size")
            write_whole(picture_path, _diagnostic_picture(info["picture"], observation))
            yield from (_capture(game, info), _scale(game), _frame_rate(rate_hz))
            # After a crash Chrome can show its frames sooner, and a weak model plays most of its games then.
            while not any(game.step(NOTHING)[2:4]):
                pass
            game.reset()
            for _ in range(LOOKS // 2):
                game.step(NOTHING)
            delays_ms.append(_delay_ms(game))
            yield _delay(*delays_ms)
        except DinobotError as error:
            cause, _, remedy = str(error).partition(". ")
            check = "driver" if isinstance(error, DriverError) else "game" if isinstance(error, PageError) else check
            yield Finding(check, "failed", cause, remedy)
            return
    yield _expectation(expect, rate_hz, delays_ms, dino_x)  # now that the browser has left the cores free


def _capture(game: ChromeDino, info: Info) -> Finding:
    if info["source"] == "screen":
        return Finding("capture", "ok", "the screen shows the game")
    remedy = "The bot reads the game from the browser instead, and plays as well."
    if not game.capture.canvas_reason:
        permit = "allow Screen Recording for your terminal in System Settings, and " if sys.platform == "darwin" else ""
        remedy += f" To use the screen, {permit}keep the window uncovered."
    return Finding(
        "capture", "warning", f"not used: {game.capture.canvas_reason or 'the screen does not show the game'}", remedy
    )


def _scale(game: ChromeDino) -> Finding:
    detail = f"{game.setup['scale']:.0%} on {game.setup['screen']}"
    if place := game.capture.finder.place:
        detail += f"; the game is at ({place.left:.0f}, {place.top:.0f}), {place.scale:.2f} times its own size"
    return Finding("scale", "ok", detail)


def _frame_rate(rate_hz: int) -> Finding:
    if (complaint := unpractised_rate(rate_hz)) is None:
        return Finding("frame rate", "ok", f"{rate_hz} Hz")
    remedy = "Close other programs and plug the computer in." if rate_hz < 60 else "Set the screen to a lower rate."
    return Finding("frame rate", "failed", f"{rate_hz} Hz, and {complaint}", remedy)


def _delay(first_ms: int, later_ms: int) -> Finding:
    detail, longest_ms = f"{first_ms} ms from picture to key, and {later_ms} ms after a crash", max(first_ms, later_ms)
    if longest_ms <= PRACTICE.max_delay_ms:
        return Finding("delay", "ok", detail)
    remedy = "Close other programs, play with --canvas, or train a model with a larger max_delay."
    return Finding("delay", "failed", f"{detail}; the usual practice goes up to {PRACTICE.max_delay_ms:.0f}", remedy)


def _expectation(expect: Expectation, rate_hz: int, delays_ms: list[int], dino_x: int) -> Finding:
    """Evaluate the player on the simulator, with this machine's frame rate, delays and place of the dino."""
    shortest_ms, longest_ms = (float(min(pick(delays_ms), MAX_DELAY_MS)) for pick in (min, max))
    measured = Conditions(np.array([float(max(rate_hz, 1))]), shortest_ms, longest_ms, False, dino_x)
    rate = expect(measured)
    figure = f"{rate} (a 95% bound)" if rate.value is None else f"about {rate}"
    return Finding("expect", "ok", f"points per crash: {figure}, on the simulator with this rate and these delays")


def _dino_x(game: ChromeDino) -> int:
    """Return where the standing dino is. That depends on how many frames the game's intro took."""
    columns = np.flatnonzero((game.page.read().canvas[HEAD] == CANVAS_SHADES.ink).any(axis=0))
    return max(int(columns.max(initial=0)) + HEAD[1].start - NOSE_PX, 0)


def _delay_ms(game: ChromeDino) -> int:
    """Return the delay from picture to key, as `eval --delay` counts it: without the wait for the game's next frame."""
    frame_ms, waits_ms = 1000 / max(game.setup["rate_hz"], 10), []
    for number in range(DUCKS):
        time.sleep(number / DUCKS * frame_ms / 1000)  # so that the keys arrive at every point of a frame
        waits_ms.append(_wait_for_duck_ms(game))
    early_ms = 0 if game.capture.grab_unchecked() is not None else READ_AHEAD_S * 1000
    return round(max(statistics.median(waits_ms) - frame_ms / 2, 0) + early_ms)


def _wait_for_duck_ms(game: ChromeDino) -> float:
    """Duck or stand up, and time how long it takes to show."""
    duck = game.keyboard.held != DUCK
    sent_at = time.perf_counter()
    game.keyboard.hold(DUCK if duck else NOTHING)
    while (waited_s := time.perf_counter() - sent_at) < 0.5:
        picture = game.capture.grab_unchecked()
        picture = game.page.read().canvas if picture is None else picture
        if (shades := read_shades(picture)) and (picture[HEAD] == shades.ink).any() != duck:
            break
        time.sleep(0.002)
    return waited_s * 1000


def _diagnostic_picture(picture: np.ndarray, observation: np.ndarray) -> bytes:
    """Return a PNG of the picture, and beneath it the newest frame in the same place."""
    seen = np.full_like(picture, 225)
    seen[VIEW] = 255 - np.kron(observation[-1, :, :COLUMNS], np.ones((CELL, CELL), np.uint8))
    return cv2.imencode(".png", np.vstack([picture, seen]))[1].tobytes()
