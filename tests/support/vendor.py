"""A loopback server that speaks all four wires, answers from a script and keeps what it was sent."""

import json
import os
import re
import socket
import struct
import sys
import threading
from collections import deque
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from multiprocessing.connection import wait

import exarch
from tests.support import strict
from tests.support.wires import Turn, frames, pieces, whole

MODEL = "test-model"
KEY = "sk-test-0123456789abcdef"
_GENERATES = re.compile(
    r"(?:/chat/completions|/responses|/messages|(?P<model>[^/]+):(?:streamG|g)enerateContent)(?:\?|$)"
)


@dataclass
class Answer:
    """An HTTP response. `body` is a Turn, bytes, a list of byte chunks, a generator of them, or a dict of JSON."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    then: str = "end"
    """After the body: `end`, `reset`, `hang` until the client leaves, or `silence`, which sends not even headers."""
    cut_after_text: bool = False
    """Stop a Turn after its last piece of text."""


def failure(status, message="It failed.", headers=None, **fields):
    return Answer({"error": {"message": message, **fields}}, status, headers or {})


def stall(text, then="end"):
    """Text, and then no terminal event."""
    return Answer(Turn(text), then=then, cut_after_text=True)


def overflow(sent=9000, limit=4096):
    return failure(400, f"prompt is too long: {sent} tokens > {limit} maximum")


@dataclass
class Received:
    method: str
    path: str
    headers: dict
    raw: bytes
    port: int
    """The client's, which tells connections apart."""

    @property
    def body(self):
        return json.loads(self.raw)

    @property
    def text(self):
        return self.raw.decode()

    @property
    def protocol(self):
        if "generatecontent" in self.path.lower() or "x-goog-api-key" in self.headers:
            return "gemini"
        return {"responses": "openai-responses", "messages": "anthropic"}.get(
            self.path.partition("?")[0].rpartition("/")[2], "openai"
        )

    @property
    def streamed(self):
        return ":generateContent" not in self.path if self.protocol == "gemini" else bool(self.body.get("stream"))

    @property
    def top_logprobs(self):
        """How many alternatives it asks for with each token. None if it asks for no logprobs."""
        if b"ogprobs" not in self.raw:
            return None
        body = self.body
        config = body.get("generationConfig", {})
        asked = body.get("logprobs") or config.get("responseLogprobs") or "logprobs" in str(body.get("include"))
        return (body.get("top_logprobs") or config.get("logprobs") or 0) if asked else None


class Vendor(ThreadingHTTPServer):
    """`answer(...)` queues replies: text, a Turn, an Answer, or a function from the request to one of those.

    While it is `strict`, a request that its vendor would refuse gets that vendor's 400, and uses up no reply.
    """

    request_queue_size = 512
    daemon_threads = True

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_address[1]}"
        self.url = f"{self.origin}/v1"
        self.models = [{"id": MODEL}]
        self.pages = {}
        """GET answers by the end of the path, in place of the listing of `models`."""
        self.default = "Hello there."
        self.strict = True
        self.host = None
        """The service on Chat Completions whose own rules apply too, such as `groq`."""
        strict.load()
        self.posts, self.gets = [], []
        self.hanging, self.hung_up = threading.Event(), threading.Event()
        self._script = deque()
        self._closing = False
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def answer(self, *replies):
        self._script.extend(replies)
        return self

    def forget_answers(self):
        self._script.clear()
        return self

    @property
    def last(self):
        return self.posts[-1]

    def connect(self, protocol="openai", model=MODEL, *, bureau=exarch, **options):
        return bureau.connect(model, url=self.url, protocol=protocol, key=KEY, **options)

    def declare(self, home, name="lab", protocol="openai"):
        """Add this server to `config.toml`, as a keyless endpoint."""
        with open(home / "config.toml", "a") as config:
            config.write(f'[services.{name}]\nurl = "{self.url}"\nprotocol = "{protocol}"\nkey = "none"\n')

    def reply_to(self, request):
        if request.method == "POST":
            self.posts.append(request)
            if self.strict and (complaint := self._complaint(request)):
                return Answer(strict.error_body(request.protocol, complaint), 400)
            try:
                return self._script.popleft()
            except IndexError:
                return self.default
        self.gets.append(request)
        path = request.path.partition("?")[0]
        if ends := [end for end in self.pages if path.endswith(end)]:
            return self.pages[max(ends, key=len)]
        if not path.endswith("/models"):
            return failure(404, "No such route.")
        if request.protocol == "gemini":
            return {"models": [{**model, "id": None, "name": f"models/{model['id']}"} for model in self.models]}
        return {"data": self.models}

    def _complaint(self, request):
        if not (route := _GENERATES.search(request.path)):
            return None
        try:
            body = json.loads(request.raw, parse_constant=int)  # NaN and Infinity are not JSON
        except ValueError:
            return "The body is not valid JSON."
        return strict.refusal(request.protocol, body, route["model"], headers=request.headers, host=self.host)

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)

    def __exit__(self, *_):
        self._closing = True
        self.shutdown()
        self.socket.close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        if self.server._closing:
            return self._reset()
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Received(self.command, self.path, headers, raw, self.client_address[1])
        answer = self.server.reply_to(request)
        answer = answer(request) if callable(answer) else answer
        answer = Turn(answer) if isinstance(answer, str) else answer
        answer = answer if isinstance(answer, Answer) else Answer(answer)
        if answer.then != "silence":
            self._send(answer, request)
        if answer.then == "end":
            return self.wfile.write(b"0\r\n\r\n")
        if answer.then != "reset":
            self._hang()
        return self._reset()

    do_GET = do_POST

    def _send(self, answer, request):
        body, kind = answer.body, "text/event-stream"
        if isinstance(body, Turn) and request.method == "POST":
            body = replace(body, host=self.server.host)
            body = body if (top := request.top_logprobs) is None else body.with_logprobs(top)
            body = body if request.streamed else whole(request.protocol, body)
        if isinstance(body, dict):
            body, kind = json.dumps(body).encode(), "application/json"
        elif isinstance(turn := body, Turn):
            body = frames(request.protocol, turn)
            if answer.cut_after_text:
                last = json.dumps(pieces(turn.text)[-1], ensure_ascii=False).encode()
                deltas = [at for at, frame in enumerate(body) if last in frame and b"output_item" not in frame]
                body = body[: max(at for at in deltas if b"response.completed" not in body[at]) + 1]
        self.send_response(answer.status)
        for name, value in {"content-type": kind, **answer.headers, "transfer-encoding": "chunked"}.items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in filter(None, [body] if isinstance(body, bytes) else body):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))

    def _hang(self):
        self.server.hanging.set()
        while not self.server._closing:
            if wait([self.connection], 0.05):  # select() takes no descriptor past 1023
                self.server.hung_up.set()
                return

    def _reset(self):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        os.close(self.connection.detach())
        self.close_connection = True
