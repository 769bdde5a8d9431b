"""The real game, advanced frame by frame."""

import json
import time
from contextlib import contextmanager
from pathlib import Path

from dinobot.games.dino.chrome.browser import Launch, open_browser
from dinobot.games.dino.chrome.page import Page

OBSTACLE_FIELDS = ("kind", "group", "x", "y", "width", "gap_px", "speed_offset", "wings_up")


class LockStep:
    def __init__(self, browser, frame_ms):
        self.browser, self.page = browser, Page(browser)
        script = Path(__file__).with_suffix(".js").read_text("utf-8")
        browser.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": script})
        self.page.open()
        self.run(
            "lockstep.key(1); lockstep.key(3); const game = Runner.getInstance();"
            f"while (!game.playingIntro) lockstep.frame({frame_ms})"
        )
        while self.page.read().phase != "running":  # the intro needs real time
            self.run(f"lockstep.frame({frame_ms})")
            time.sleep(frame_ms / 1000)
        time.sleep(0.8)

    def run(self, script):
        return self.browser.driver.execute_script(script)

    def call(self, name, *arguments):
        return json.loads(self.run(f"return JSON.stringify(lockstep.{name}(...{json.dumps(arguments)}))"))


@contextmanager
def lock_step(*arguments, frame_ms=16):
    with open_browser(Launch(headless=True, arguments=arguments)) as browser:
        yield LockStep(browser, frame_ms)


def copy_obstacle(described, obstacle):
    for name, value in zip(OBSTACLE_FIELDS, described, strict=True):
        obstacle[name] = value
