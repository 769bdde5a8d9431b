"""Real key events, sent through DevTools."""

from dinobot.games.dino.chrome.devtools import DevTools
from dinobot.games.dino.sim import keys

UP, DOWN, ENTER = ("ArrowUp", 38), ("ArrowDown", 40), ("Enter", 13)
EVENTS = {
    keys.UP_PRESSED: ("rawKeyDown", UP, False),
    keys.UP_REPEATED: ("rawKeyDown", UP, True),
    keys.UP_RELEASED: ("keyUp", UP, False),
    keys.DOWN_PRESSED: ("rawKeyDown", DOWN, False),
    keys.DOWN_RELEASED: ("keyUp", DOWN, False),
}


class Keyboard:
    """Sends keys to the page, which needs no focus.

    Sent to the game's own element, they would turn on its audio cues.
    """

    def __init__(self, devtools: DevTools) -> None:
        self._devtools = devtools
        self.held = keys.NOTHING

    def hold(self, action: int) -> None:
        """Release the key that is held, and press the action's."""
        for event in keys.KEY_EVENTS[self.held, action]:
            if event:
                self._send(*EVENTS[event])
        self.held = action

    def tap_jump(self) -> None:
        """Press and release Up, which starts a waiting game and resumes a paused one."""
        self.hold(keys.JUMP)
        self.hold(keys.NOTHING)

    def restart(self) -> None:
        """Start a new game after a crash."""
        self._send("rawKeyDown", ENTER, False)
        self._send("keyUp", ENTER, False)
        # After a crash in a drop, the dino ducks until Down is released again.
        self._send("keyUp", DOWN, False)

    def _send(self, kind: str, key: tuple[str, int], repeated: bool) -> None:
        name, code = key
        self._devtools.send(
            "Input.dispatchKeyEvent", type=kind, key=name, code=name, windowsVirtualKeyCode=code, autoRepeat=repeated
        )
