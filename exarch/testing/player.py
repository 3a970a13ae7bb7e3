"""The transport that answers from a cassette."""

import difflib
import json
import threading
import time
from pathlib import Path
from typing import Any

from exarch._util import jsonio
from exarch._util.clock import Clock, Interruptible
from exarch.testing import asked, first_version
from exarch.testing.asked import Json, is_same, place_of
from exarch.testing.cassette_file import NEVER_LEFT, UNANSWERED, Cassette, Exchange
from exarch.transport.base import HttpRequest, HttpResponse, Transport

_AGAIN = "If that is as it should be, record again with `pytest --exarch-record=all`."


class CassetteMissError(AssertionError):
    """A request is not in the cassette. Nothing was sent."""


class Player(Transport):
    def __init__(self, path: Path, cassette: Cassette) -> None:
        self._path, self.is_first_version = path, cassette.version == 1
        self._clock = _ReplayedClock(cassette.setting["recorded_at"])
        self._others = [each for each in cassette.exchanges if not each.asked]
        self._played: set[Exchange] = set()
        self._completions = {each: self._compared(each.url, each.asked) for each in cassette.exchanges if each.asked}
        self._lock = threading.Lock()
        self.misses: list[CassetteMissError] = []

    @property
    def replays(self) -> bool:
        return True

    @property
    def clock(self) -> Clock:
        return self._clock

    def send(self, request: HttpRequest) -> HttpResponse:
        now = request.asked and asked.describe(*request.asked)
        with self._lock:
            exchange = self._completion(request, now) if now else self._other(request)
        if exchange.status == NEVER_LEFT:
            request.never_left = True
            raise ConnectionRefusedError
        if exchange.status == UNANSWERED:
            raise TimeoutError
        return HttpResponse(exchange.status, exchange.headers, bytes(exchange.response))

    def _compared(self, url: str, described: Json) -> Json:
        return first_version.essentials(url, described) if self.is_first_version else described

    def _completion(self, request: HttpRequest, now: Json) -> Exchange:
        """Each is played once, and threads may ask for them in any order."""
        compared, body = self._compared(request.url, now), request.body if isinstance(request.body, bytes) else b""
        for matches in (dict.__eq__, is_same):
            for exchange, recorded in self._completions.items():
                if matches(recorded, compared) and (
                    not self.is_first_version or first_version.agree_in_detail(exchange.asked, now, body)
                ):
                    del self._completions[exchange]
                    return exchange
        if not self._completions:
            raise self._miss(f"The test makes more requests than {self._path} holds. {_AGAIN}")
        changes = (
            list(difflib.unified_diff(_lines(recorded), _lines(compared), "recorded", "now", lineterm=""))
            for recorded in self._completions.values()
        )
        closest = (
            "\n".join(line[:300] for line in min(changes, key=len)[:60]) or "A setting or a schema's wording differs."
        )
        raise self._miss(f"The request has changed since {self._path} was recorded. {_AGAIN}\n{closest}")

    def _other(self, request: HttpRequest) -> Exchange:
        """These are played in order, and then the last for ever: a listing may be read any number of times."""
        place = (request.method, place_of(request.url))
        found = [each for each in self._others if (each.method, place_of(each.url)) == place]
        found = [each for each in found if each.url == request.url] or found  # local servers differ only in their ports
        if isinstance(request.body, bytes):
            body = jsonio.decode_or_text(request.body)
            found = [each for each in found if each.body == body] or found
        if not found and request.method == "GET":  # a listing that failed, or was not needed, is not recorded
            return Exchange(*place, status=404)
        if not found:
            raise self._miss(f"{self._path} holds no {' '.join(place)}. {_AGAIN}")
        self._played.add(exchange := next((each for each in found if each not in self._played), found[-1]))
        return exchange

    def _miss(self, message: str) -> CassetteMissError:
        self.misses.append(miss := CassetteMissError(message))
        return miss


def _lines(described: Any) -> list[str]:
    return json.dumps(described, indent=1, sort_keys=True, ensure_ascii=False).split("\n")


class _ReplayedClock(Clock):
    """It starts when the recording did, and never waits."""

    def __init__(self, start: float) -> None:
        self._ahead = start - time.time()

    def now(self) -> float:
        return time.time() + self._ahead

    def sleep(self, seconds: float, cancel: Interruptible) -> None:
        cancel.wait(threading.Event(), 0)
        self._ahead += seconds
