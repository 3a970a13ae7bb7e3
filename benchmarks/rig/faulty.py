"""The soak's server: it fails in many ways, and checks each request's credential."""

import random
import re
import socket
import struct
import threading
from collections import Counter

from benchmarks.rig.server import document, listen, page, streamed
from tests.support.issuer import Issuer
from tests.support.wires import Turn, frame, frames

PLAN = ("chatgpt", "gpt-6-luna")
FAULTS = {
    "500": 0.01,
    "529": 0.005,
    "429": 0.002,
    "reset before the headers": 0.01,
    "reset in the body": 0.01,
    "early end": 0.01,
    "error frame": 0.01,
    "closed after the reply": 0.01,
}
_ASKED = re.compile(rb"call (\d+) under keys (\d+)( hang)?")
_CREDENTIAL = re.compile(rb"(?:authorization: bearer|x-api-key:|x-goog-api-key:) (\S+)")
_OVERLOADED = {"type": "error", "error": {"type": "overloaded_error", "code": 503, "message": "Overloaded."}}


def prompt_for(number, generation, *, hang):
    return f"call {number} under keys {generation}{' hang' if hang else ''}"


def turn_for(number):
    text = [f"{number}·{place} " for place in range(3 + number % 9)]
    return Turn(text, ["Hm", "m."] if number % 3 == 0 else "", usage=(10 + number, len(text)))


def key_for(account, generation):
    return f"sk-soak-{account}-{generation}"


class _Faulty:
    def __init__(self, seed):
        self.issuer, self.random = Issuer(), random.Random(seed)
        self.counts, self.complaints, self._lock = Counter(), [], threading.Lock()

    def _count(self, what):
        with self._lock:
            self.counts[what] += 1

    def answer(self, request, connection):
        account = request.path.split("/")[1]
        if request.method == "GET":
            listing = (
                {"models": [{"slug": PLAN[1], "visibility": "list"}]} if account == PLAN[0] else page(request.path)
            )
            return connection.sendall(document("gemini", listing))
        self._count("requests")
        number, generation, hang = _ASKED.findall(request.body)[-1]
        credential = _CREDENTIAL.search(request.head)[1].decode()
        if account != PLAN[0]:
            owner, _, given = credential.rpartition("-")
            if f"{owner}-0" != key_for(account, 0) or int(given) < int(generation):
                self.complaints.append(f"Call {int(number)} sent {credential} to {account} after change {generation}.")
        elif credential not in self.issuer.access:
            self._count("401")
            return connection.sendall(document(request.wire, {"error": {"message": "Unknown token."}}, 401))
        events = frames(request.wire, turn_for(int(number)))
        if hang:
            self._count("hang")
            connection.sendall(b"".join(streamed(request.wire, events)[: self._cut(request.wire, events)]))
            return connection.recv(1)
        (fault,) = self.random.choices([*FAULTS, None], [*FAULTS.values(), 1 - sum(FAULTS.values())])
        if fault:
            self._count(fault)
        return self._send(fault, request.wire, events, connection)

    def _cut(self, wire, events):
        """A number of events that stops short of the ending."""
        return self.random.randrange(len(events) - (2 if wire == "openai" else 0))

    def _send(self, fault, wire, events, connection):
        if fault in ("500", "529", "429"):
            wait = {"retry_after_ms": 20} if fault == "429" else {}
            return connection.sendall(document(wire, {"error": {"message": "Not now."}}, int(fault), **wait))
        if fault in ("reset in the body", "early end", "error frame"):
            events = events[: self._cut(wire, events)] + ([frame(_OVERLOADED)] if fault == "error frame" else [])
        parts = streamed(wire, events)
        if fault != "reset before the headers":
            connection.sendall(b"".join(parts)[: -self.random.randint(5, 25) if fault == "reset in the body" else None])
        if fault in ("reset before the headers", "reset in the body"):
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        elif fault != "closed after the reply":
            return None
        raise ConnectionAbortedError


def serve(pipe, seed):
    server = _Faulty(seed)
    pipe.send(f"http://127.0.0.1:{listen(server.answer)}")
    pipe.send(server.issuer.origin)
    while pipe.recv() == "revoke":
        server.issuer.access.clear()
    server.counts["token refreshes"] = len(server.issuer.refreshes)
    reuses = [f"A refresh token was used twice ({len(server.issuer.reuses)} times)."] if server.issuer.reuses else []
    pipe.send((server.counts, server.complaints + reuses))
