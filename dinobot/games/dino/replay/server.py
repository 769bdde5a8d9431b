"""Serving one recording to this computer's browser, behind a random token."""

import secrets
import threading
import webbrowser
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from dinobot.games.dino.chrome.display import has_screen
from dinobot.games.dino.replay import page
from dinobot.games.dino.replay.explain import Explainer
from dinobot.recording.file import parts_of
from dinobot.runtime.console import console
from dinobot.runtime.errors import DinobotError


def serve(explainer: Explainer, facts: dict[str, Any]) -> None:
    """Serve the viewer and open it in the user's browser, until Ctrl-C."""
    with ViewerServer(explainer, facts) as server, suppress(KeyboardInterrupt):
        console.print(f"The viewer is at {server.url} until Ctrl-C.")
        if has_screen():  # some browsers' launchers do not return
            threading.Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()
        server.serve_forever()


class ViewerServer(ThreadingHTTPServer):
    """Serves the page and its parts on loopback. An address without the token gets nothing."""

    def __init__(self, explainer: Explainer, facts: dict[str, Any]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.explainer, self.facts, self.token = explainer, facts, secrets.token_urlsafe(16)
        self.parts = {f"part-{number}": number for number in parts_of(range(facts["first"], facts["last"] + 1))}
        self.url = f"http://127.0.0.1:{self.server_port}/{self.token}/"


class _Handler(BaseHTTPRequestHandler):
    server: ViewerServer

    def do_GET(self) -> None:
        server = self.server
        token, _, name = self.path.removeprefix("/").partition("/")
        if not secrets.compare_digest(token.encode(), server.token.encode()) or (name and name not in server.parts):
            self._send(404, "text/plain", "Not found.")
        elif not name:
            self._send(200, "text/html", "".join(page.html(server.facts)))
        else:
            try:
                self._send(200, "application/json", page.part_json(server.explainer, server.parts[name]))
            except (DinobotError, OSError) as error:
                self._send(500, "text/plain", str(error))

    def _send(self, status: int, kind: str, text: str) -> None:
        content = text.encode(errors="replace")
        with suppress(ConnectionError):  # the viewer moved on
            self.send_response(status)
            self.send_header("Content-Type", f"{kind}; charset=utf-8")
            self.send_header("Content-Length", str(len(content)))
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, format: str, *arguments: Any) -> None:
        pass
