"""Checking each link between the game and the bot."""

import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from dinobot.games.dino.chrome.browser import DriverError
from dinobot.games.dino.chrome.env import ChromeDino
from dinobot.games.dino.chrome.page import PageError
from dinobot.games.dino.sim.env import Info
from dinobot.games.dino.sim.keys import DUCK, NOTHING
from dinobot.games.dino.sim.observation import CELL, COLUMNS, VIEW, read_shades
from dinobot.games.dino.sim.timing import PRACTISED_HZ
from dinobot.runtime.errors import DinobotError
from dinobot.runtime.files import check_output, data_folder, write_whole
from dinobot.runtime.results import Result

MAX_DELAY_MS = 75  # practice covers 65 ms from picture to key, and the effect then waits for a frame
LOOKS, DUCKS = 24, 7  # together they fit in the three seconds before the first cactus
HEAD = np.s_[96:108, 12:80]  # ink when the dino stands, none when it ducks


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


def diagnose(game: ChromeDino, out: Path | None, force: bool) -> Diagnosis:
    """Make every check. The picture goes to `out`, or else into the data folder."""
    if out is None:
        data_folder().mkdir(parents=True, exist_ok=True)
        out = data_folder() / f"doctor-{time.strftime('%Y%m%d-%H%M%S')}.png"
    check_output(out, force)
    checks = [finding._asdict() for finding in examine(game, out)]
    return Diagnosis(checks, str(out) if any(check["check"] == "capture" for check in checks) else None)


def examine(game: ChromeDino, picture_path: Path) -> Iterator[Finding]:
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
            delay_ms = statistics.median(_delay_ms(game) for _ in range(DUCKS))
            yield Finding("game", "ok", "starts on a key, at its full size")
            write_whole(picture_path, _diagnostic_picture(info["picture"], observation))
            yield from (_capture(game, info), _scale(game), _frame_rate(game), _delay(delay_ms))
        except DinobotError as error:
            cause, _, remedy = str(error).partition(". ")
            check = "driver" if isinstance(error, DriverError) else "game" if isinstance(error, PageError) else check
            yield Finding(check, "failed", cause, remedy)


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


def _frame_rate(game: ChromeDino) -> Finding:
    rate_hz = round(game.page.frame_rate_hz(30))
    if rate_hz in PRACTISED_HZ:
        return Finding("frame rate", "ok", f"{rate_hz:.0f} Hz")
    remedy = "Close other programs and plug the computer in." if rate_hz < 60 else "Set the screen to 144 Hz or less."
    return Finding("frame rate", "failed", f"{rate_hz:.0f} Hz, and the bot has practised at 30 to 144", remedy)


def _delay(delay_ms: float) -> Finding:
    detail = f"{delay_ms:.0f} ms from key to picture"
    if delay_ms <= MAX_DELAY_MS:
        return Finding("delay", "ok", detail)
    remedy = "Close other programs, or play with --canvas, which sees the game sooner."
    return Finding("delay", "failed", f"{detail}, and the bot has practised up to {MAX_DELAY_MS}", remedy)


def _delay_ms(game: ChromeDino) -> float:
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
