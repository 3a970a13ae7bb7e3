"""A loopback server whose reply names its row, and which can be slow or unreliable. It runs in its own process."""

import random
import re
import socket
import struct
import tempfile
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import trustme

from benchmarks.rig.server import MODELS, Site, child, document, listen, page, streamed, whole
from tests.support.wires import Turn, frames

WIRE = "openai"
ACCOUNT, MODEL = MODELS[WIRE]
FAULTS = ("429", "5xx", "reset", "cut", "stall")
_ANY_ROW = b"@@@@@@@"
_UPSTREAMS = {"data": {"endpoints": [{"tag": "openai", "pricing": {"prompt": "0.000002", "completion": "0.00001"}}]}}
_ROW = re.compile(rb"#(\d{7})")


def review(row):
    return f"#{row:07} " + "The parcel came on time, and the kettle works, though its lid is stiff. " * 7


def verdict(row):
    return f"Review {row:07} is positive."


def _serve(pipe):
    turn = Turn(f"Review {_ANY_ROW.decode()} is positive.", usage=(130, 8))
    parts, unstreamed = streamed(WIRE, frames(WIRE, turn, MODEL)), document(WIRE, whole(WIRE, turn))
    stream, begun = b"".join(parts), b"".join(parts[:4])
    lock, dice = threading.Lock(), random.Random(6)
    latency, share, answered, faults = 0, 0, Counter(), Counter()

    def answer(request, connection):
        if request.path.endswith("/endpoints"):
            return connection.sendall(document("gemini", _UPSTREAMS))
        if request.method == "GET":
            return connection.sendall(document("gemini", page(request.path)))
        row = _ROW.search(request.body)[1]
        with lock:
            fault = dice.choice(FAULTS) if dice.random() < share else None
            (faults if fault else answered)[fault or row] += 1
        if latency:
            time.sleep(latency)
        if fault is None:
            reply = stream if re.search(rb'"stream": ?true', request.body) else unstreamed
            return connection.sendall(reply.replace(_ANY_ROW, row))
        if fault in ("429", "5xx"):
            status, wait = (429, {"retry_after_ms": 20}) if fault == "429" else (503, {})
            return connection.sendall(document(WIRE, {"error": {"message": "Not now."}}, status, **wait))
        if fault != "reset":
            connection.sendall(begun)
        if fault == "stall":
            connection.recv(1)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        raise ConnectionResetError

    pipe.send(listen(answer))
    with suppress(EOFError):
        while True:
            order = pipe.recv()
            with lock:
                if order:
                    latency, share = order
                    answered.clear()
                    faults.clear()
                pipe.send((answered.total(), dict(faults)))


@dataclass
class Server:
    site: Site
    _pipe: object

    def behave(self, latency=0, share_of_faults=0):
        """Also starts the counts again."""
        self._pipe.send((latency, share_of_faults))
        self._pipe.recv()

    def counts(self):
        """How many whole answers it has given, and its faults by kind."""
        self._pipe.send(None)
        return self._pipe.recv()


@contextmanager
def serving():
    with tempfile.TemporaryDirectory() as home, child(_serve) as pipe:
        trustme.CA().cert_pem.write_to_path(f"{home}/ca.pem")  # which a Site has its clients trust
        yield Server(Site(f"http://127.0.0.1:{pipe.recv()}", home), pipe)
