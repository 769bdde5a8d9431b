"""A stand-in for a chromedriver that is older than the browser."""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

REFUSAL = (
    "session not created: This version of ChromeDriver only supports Chrome version 114\n"
    "Current browser version is 156.0.1.2 with binary path chrome"
)


class Driver(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(200, {"ready": True})
        if self.path == "/shutdown":
            sys.exit()

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.answer(500, {"error": "session not created", "message": REFUSAL})

    def answer(self, status, value):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps({"value": value}).encode())


port = next(int(word.removeprefix("--port=")) for word in sys.argv if word.startswith("--port="))
HTTPServer(("127.0.0.1", port), Driver).serve_forever()
