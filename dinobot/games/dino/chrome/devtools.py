"""A direct DevTools connection to one page. It is three times as quick as going through the driver."""

import json
import socket
from typing import Any

import websocket

from dinobot.runtime.errors import DinobotError

PATIENCE_S = 15


class WindowClosed(DinobotError):
    """The user closed the game's window."""

    def __init__(self) -> None:
        super().__init__("The game's window was closed, which ends the run. Leave it open, or pass --headless.")


class BrowserCrashed(DinobotError):
    """The browser, or the game's tab, has died."""

    def __init__(self) -> None:
        super().__init__("The browser crashed or stopped answering. Run `dinobot doctor`, or try another --browser.")


class DevTools:
    """A websocket to one page, for commands of the Chrome DevTools Protocol."""

    def __init__(self, address: str, target: str) -> None:
        host, port = address.rsplit(":", 1)
        # Our own socket, so that no proxy setting can divert it.
        connection = socket.create_connection((host, int(port)), timeout=PATIENCE_S)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket = websocket.create_connection(
            f"ws://{address}/devtools/page/{target}", socket=connection, suppress_origin=True, skip_utf8_validation=True
        )
        self._sent = 0
        self.call("Inspector.enable")

    def send(self, method: str, **parameters: Any) -> int:
        """Send a command without waiting, and return its number for `reply`."""
        self._sent += 1
        try:
            self._socket.send(json.dumps({"id": self._sent, "method": method, "params": parameters}))
        except OSError, websocket.WebSocketException:
            self.reply(self._sent)  # what is left unread tells a closed window from a crash
        return self._sent

    def reply(self, number: int) -> dict[str, Any]:
        """Wait for a command's result, passing over the replies that nobody waits for."""
        while True:
            try:
                message = json.loads(self._socket.recv())
            except OSError, ValueError, websocket.WebSocketException:
                raise BrowserCrashed from None
            if message.get("id") == number:
                return message.get("result", {})
            if message.get("method") == "Inspector.targetCrashed":
                raise BrowserCrashed
            if message.get("method") == "Inspector.detached":
                raise WindowClosed

    def call(self, method: str, **parameters: Any) -> dict[str, Any]:
        """Send a command, and return its result."""
        return self.reply(self.send(method, **parameters))

    def close(self) -> None:
        self._socket.shutdown()
