"""The soak's server: it fails in many ways, and checks each request's credential."""

import random
import re
import socket
import struct
import threading
from collections import Counter

from benchmarks.rig.server import MODELS, document, listen, page, streamed
from tests.support.clouds import converse
from tests.support.issuer import Issuer
from tests.support.wires import Turn, frame, frames

PLAN = ("chatgpt", "gpt-6-luna")
KEYED = {
    **{choice: f"{choice[0].upper()}_API_KEY" for choice in MODELS.values()},
    ("groq", "llama-3.3-70b-versatile"): "GROQ_API_KEY",
    ("mistral", "mistral-large-latest"): "MISTRAL_API_KEY",
    ("together", "zai-org/GLM-4.7"): "TOGETHER_API_KEY",
    ("bedrock", "us.amazon.nova-pro-v1:0"): "AWS_ACCESS_KEY_ID",
    ("azure", "my-deployment"): "AZURE_OPENAI_API_KEY",
    ("vertex", "gemini-3.8-flash"): "VERTEX_API_KEY",
}
"""Each account and model, with the variable that holds its credential."""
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
_CREDENTIAL = re.compile(rb"(?:authorization: bearer |api-key: |credential=)([^\s/]+)")
_OVERLOADED = {"type": "error", "error": {"type": "overloaded_error", "code": 503, "message": "Overloaded."}}


def prompt_for(number, generation, *, hang):
    return f"call {number} under keys {generation}{' hang' if hang else ''}"


def turn_for(number):
    text = [f"{number}·{place} " for place in range(3 + number % 9)]
    return Turn(text, ["Hm", "m."] if number % 3 == 0 else "", usage=(10 + number, len(text)))


def key_for(account, generation):
    return f"sk-soak-{account}-{generation}"


def _listing(account, path):
    if account == PLAN[0]:
        return {"models": [{"slug": PLAN[1], "visibility": "list"}]}
    model = next((model for name, model in KEYED if name == account), None)
    return {
        "bedrock": {"modelSummaries": [], "inferenceProfileSummaries": [{"inferenceProfileId": model}]},
        "azure": {"data": [{"id": model, "model": "gpt-4o"}]},
        "vertex": {"publisherModels": [{"name": f"publishers/google/models/{model}"}]},
        **{host: {"data": [{"id": model}]} for host in ("groq", "mistral", "together")},
    }.get(account) or page(path)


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
            return connection.sendall(document("gemini", _listing(account, request.path)))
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
        wire, turn = "bedrock" if account == "bedrock" else request.wire, turn_for(int(number))
        events = converse.frames(turn) if wire == "bedrock" else frames(wire, turn)
        if hang:
            self._count("hang")
            connection.sendall(b"".join(streamed(wire, events)[: self._cut(wire, events)]))
            return connection.recv(1)
        (fault,) = self.random.choices([*FAULTS, None], [*FAULTS.values(), 1 - sum(FAULTS.values())])
        if fault:
            self._count(fault)
        return self._send(fault, wire, events, connection)

    def _cut(self, wire, events):
        """A number of events that stops short of the ending."""
        return self.random.randrange(len(events) - {"openai": 2, "bedrock": 1}.get(wire, 0))

    def _send(self, fault, wire, events, connection):
        if fault in ("500", "529", "429"):
            wait = {"retry_after_ms": 20} if fault == "429" else {}
            return connection.sendall(document(wire, {"error": {"message": "Not now."}}, int(fault), **wait))
        if fault in ("reset in the body", "early end", "error frame"):
            error = converse.exception("internalServerException", "Down.") if wire == "bedrock" else frame(_OVERLOADED)
            events = events[: self._cut(wire, events)] + ([error] if fault == "error frame" else [])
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
