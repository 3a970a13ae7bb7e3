"""A loopback server for all four wires, in its own process. Replies are encoded ahead, so it is never the slow end."""

import itertools
import json
import multiprocessing
import os
import socket
import ssl
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from email.utils import formatdate
from pathlib import Path

import trustme

from exarch.accounts.table import BUILT_IN
from tests.support.wires import frames, whole

KEY = "sk-bench-0123456789abcdef"
MODELS = {
    "openai": ("openrouter", "openai/gpt-6-luna"),
    "openai-responses": ("openai", "gpt-6-luna"),
    "anthropic": ("anthropic", "claude-sonnet-5-5"),
    "gemini": ("gemini", "gemini-3.8-flash"),
}
"""For each wire, a built-in service that speaks it, and a model."""
_PRICED = ("openai/gpt-6-luna", "anthropic/claude-sonnet-5-5", "google/gemini-3.8-flash")
_ROOMY = 2_000_000_000


@dataclass
class Site:
    """Where a client finds the server."""

    origin: str
    home: str

    @property
    def services(self):
        """Every built-in service is pointed here, so that nothing leaves the machine."""
        return {name: f"{self.origin}/{name}/v1" for name in ("issuer", *(service.name for service in BUILT_IN))}

    def environment(self):
        kept = {
            name: value
            for name, value in os.environ.items()
            if not name.upper().endswith(("_API_KEY", "_PROXY", "_BASE_URL", "_API_BASE"))
            and name not in ("EXARCH_OFFLINE", "PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED", "SSL_CERT_DIR")
        }
        return {
            **kept,
            **{f"{account.upper()}_API_KEY": KEY for account, _ in MODELS.values()},
            **dict.fromkeys(("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"), f"{self.home}/ca.pem"),
            "EXARCH_HOME": self.home,
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
            "LITELLM_OFFLINE_MODE": "true",
            "LITELLM_MODE": "PRODUCTION",
        }

    def enter(self):
        """Make this process a client of the server, and of nothing else."""
        environment = self.environment()
        os.environ.clear()
        os.environ.update(environment)


@dataclass
class Request:
    method: str
    path: str
    head: bytes
    body: bytes

    @property
    def wire(self):
        if "enerateContent" in self.path:
            return "gemini"
        return {"responses": "openai-responses", "messages": "anthropic"}.get(self.path.rpartition("/")[2], "openai")


def head(wire, status=200, kind="text/event-stream", **more):
    """About as many headers as the vendors send, with limits that are stated but never reached."""
    headers = {"date": formatdate(usegmt=True), "content-type": kind, "connection": "keep-alive"}
    headers |= {
        "cache-control": "no-cache",
        "server": "bench",
        "x-request-id": "req_0123456789abcdef",
        "vary": "Origin",
    }
    headers |= {"strict-transport-security": "max-age=31536000", "x-content-type-options": "nosniff"}
    if wire == "anthropic":
        for bucket in ("requests", "tokens", "input-tokens", "output-tokens"):
            reset = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 1))
            stated = {"limit": _ROOMY, "remaining": _ROOMY - 1, "reset": reset}
            headers |= {f"anthropic-ratelimit-{bucket}-{name}": value for name, value in stated.items()}
    elif wire != "gemini":
        for bucket in ("requests", "tokens"):
            stated = {"limit": _ROOMY, "remaining": _ROOMY - 1, "reset": "1ms"}
            headers |= {f"x-ratelimit-{name}-{bucket}": value for name, value in stated.items()}
    headers |= {name.replace("_", "-"): value for name, value in more.items()}
    return "".join([f"HTTP/1.1 {status} -\r\n", *(f"{n}: {v}\r\n" for n, v in headers.items()), "\r\n"]).encode()


def document(wire, value, status=200, **headers):
    body = json.dumps(value).encode()
    return head(wire, status, "application/json", content_length=len(body), **headers) + body


def streamed(wire, events):
    """The head, one HTTP chunk for each event, and the end."""
    chunks = (b"%x\r\n%b\r\n" % (len(event), event) for event in events)
    return [head(wire, transfer_encoding="chunked"), *chunks, b"0\r\n\r\n"]


def page(path):
    """A listing, the catalog of prices or the meter."""
    account = path.split("/")[1]
    if path.endswith("/key"):
        return {"data": {"limit": 100, "limit_remaining": 99, "usage": 1}}
    if account == "openrouter":
        pricing = {"prompt": "0.000002", "completion": "0.00001"}
        names = (*_PRICED, *(f"maker/model-{number}" for number in range(400)))
        return {"data": [{"id": name, "context_length": 1_000_000, "pricing": pricing} for name in names]}
    return {"data": [{"id": model} for name, model in MODELS.values() if name == account]}


def listen(answer, tls=None):
    """Serve on a free port, which is returned. `answer(request, connection)` writes each response."""
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)

    def accept():
        while True:
            threading.Thread(target=_converse, args=(listener.accept()[0], answer, tls), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    return listener.getsockname()[1]


def _converse(connection, answer, tls):
    with suppress(OSError), connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection = tls.wrap_socket(connection, server_side=True) if tls else connection
        with connection, connection.makefile("rb") as reader:
            while first := reader.readline():
                lines = b"".join(itertools.takewhile(bytes.strip, reader)).lower()
                length = int(lines.partition(b"content-length:")[2].partition(b"\r")[0] or 0)
                if len(body := reader.read(length)) < length:
                    return
                method, path, _ = first.decode().split()
                answer(Request(method, path.partition("?")[0], lines, body), connection)


def _serve(pipe, home):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(Path(home, "ca.pem"))

    def answer(request, connection):
        if request.method == "GET":
            return connection.sendall(document("gemini", page(request.path)))
        assert request.wire == wire, f"{request.path} is not on the {wire} wire"
        if not (":stream" in request.path or b'"stream":true' in request.body or b'"stream": true' in request.body):
            return connection.sendall(unstreamed)
        for part in next(replies):
            connection.sendall(part)
            if pace:
                time.sleep(pace)
        return None

    pipe.send((listen(answer), listen(answer, tls)))
    with suppress(EOFError):
        while True:
            wire, turns, pace = pipe.recv()
            encoded = [
                streamed(wire, (_own_ids(frame, number) for frame in frames(wire, turn, MODELS[wire][1])))
                for number, turn in enumerate(turns)
            ]
            replies = itertools.cycle(encoded if pace else [[b"".join(parts)] for parts in encoded])
            unstreamed = document(wire, whole(wire, turns[-1])) if turns[-1].text else b""
            pipe.send(None)


def _own_ids(frame, number):
    return frame.replace(b'"call_0"', b'"call_%024d"' % number).replace(b'"fc_0"', b'"fc_%024d"' % number)


@dataclass
class Server:
    plain: Site
    secure: Site
    _pipe: object

    def play(self, wire, turns, pace=0.0):
        """Answer with these turns, round and round. `pace` is the seconds between events."""
        self._pipe.send((wire, turns, pace))
        self._pipe.recv()


@contextmanager
def child(target, *arguments):
    """A fresh process that runs `target(pipe, *arguments)`. This gives the pipe's other end."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=target, args=(theirs, *arguments), daemon=True)
    process.start()
    theirs.close()
    try:
        yield ours
    finally:
        process.kill()
        process.join()


@contextmanager
def serving():
    with tempfile.TemporaryDirectory() as home, child(_serve, home) as pipe:
        plain, secure = pipe.recv()
        yield Server(Site(f"http://127.0.0.1:{plain}", home), Site(f"https://127.0.0.1:{secure}", home), pipe)
