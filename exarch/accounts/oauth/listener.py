"""The loopback server that the browser is sent back to."""

import os
import socketserver
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

from exarch._util.threads import in_background

PREFERRED_PORT = 1455
CALLBACK_PATH = "/auth/callback"


class Listener(socketserver.ThreadingTCPServer):
    daemon_threads = True  # browsers open connections that they never use
    allow_reuse_address = os.name == "posix"  # on Windows it would share a port that is in use

    def __init__(self, offer: Callable[[str], bool]) -> None:
        """`offer` is given each callback's URL, and says whether it belongs to the attempt."""
        self.offer = offer
        self.redirects: dict[str, str] = {}
        try:
            super().__init__(("127.0.0.1", PREFERRED_PORT), _Handler)
        except OSError:
            super().__init__(("127.0.0.1", 0), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_address[1]}"
        in_background(lambda: self.serve_forever(poll_interval=0.02))

    def handle_error(self, request: object, client_address: object) -> None:
        """A stray connection is no reason to print a traceback."""

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Listener
    timeout = 10

    def do_GET(self) -> None:
        if target := self.server.redirects.pop(self.path, None):
            self._answer(302, "", Location=target)
        elif urlsplit(self.path).path == CALLBACK_PATH and self.server.offer(self.path):
            self._answer(200, "You can close this tab. The result of signing in is shown where you started it.")
        else:
            self._answer(400, "This is not the sign-in that is under way.")

    def _answer(self, status: int, text: str, **headers: str) -> None:
        self.send_response(status)
        for name, value in {"Content-Type": "text/plain", "Content-Length": str(len(text)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: object) -> None:
        """The request line holds the authorisation code."""
