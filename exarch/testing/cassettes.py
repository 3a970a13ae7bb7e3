"""Recording exarch's requests to a vcrpy cassette, and playing them back.

It listens at exarch's own transport. vcrpy's patching of urllib3 loses requests that threads make at once, and would
record the rest of the test's traffic too.
"""

from __future__ import annotations

import difflib
import json
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Literal
from unittest import mock

from exarch.bureau import Bureau
from exarch.errors import ConfigError
from exarch.provider import Provider
from exarch.testing import scrubbing, setting
from exarch.testing.tape import Exchange, load, save
from exarch.transport.base import HttpRequest, HttpResponse, Transport
from exarch.transport.default import DefaultTransport
from exarch.transport.network import Network
from exarch.types.secret import Secret

_AUTH_HEADERS = ("authorization", "x-api-key", "x-goog-api-key")
_UNANSWERED = 0
_AGAIN = "If that is as it should be, record again with `pytest --exarch-record=all`."


class CassetteMissError(AssertionError):
    """A request is not in the cassette. Nothing was sent."""


@contextmanager
def use_cassette(
    path: str | os.PathLike[str],
    record: Literal["once", "all", "none"] = "once",
    *,
    keep: Callable[[], bool] = lambda: True,
) -> Iterator[None]:
    """Replay `path`, or record it if it is missing. A recording is kept if the block ends well and `keep()` agrees."""
    path = Path(path).absolute()
    if record not in ("once", "all", "none"):
        raise ConfigError(f"record must be once, all or none, not {record!r}.")
    if record == "all" or (record == "once" and not path.exists()):
        recorder, began = _Recorder(), time.time()
        with DefaultTransport.replaced_by(recorder), recorder.noting_models():
            yield
        if keep():
            exchanges = scrubbing.scrubbed(recorder.exchanges, recorder.secrets, recorder.models)
            save(path, setting.describe(began, exchanges, recorder.secrets), exchanges)
        return
    if not path.exists():
        raise CassetteMissError(f"There is no cassette {path}. Record it with `pytest --exarch-record=once`.")
    recorded_in, exchanges = load(path)
    with setting.restored(recorded_in), DefaultTransport.replaced_by(player := _Player(path, exchanges)):
        yield
    if player.misses and keep():  # the code under test swallowed it
        raise player.misses[0]


class _Recorder(Transport):
    def __init__(self) -> None:
        self.exchanges: list[Exchange] = []
        self.secrets: set[Secret] = set()
        self.models: set[str] = set()

    def noting_models(self) -> AbstractContextManager[object]:
        """A model that is connected but never called needs its listing too."""
        build = Bureau.build

        def noted(*arguments: Any, **options: Any) -> Provider:
            self.models.add((provider := build(*arguments, **options)).model)
            return provider

        return mock.patch.object(Bureau, "build", noted)

    def send(self, request: HttpRequest) -> HttpResponse:
        method, url, headers, body = request.method, request.url, request.headers, request.body
        credentials = (value for name, value in headers.items() if name.lower() in _AUTH_HEADERS)
        self.secrets.update(Secret(value.removeprefix("Bearer ")) for value in credentials)
        self.exchanges.append(exchange := Exchange.asking(method, url, body))
        exchange.status = _UNANSWERED
        answer = Network().send(request)
        exchange.status, exchange.headers = answer.status, answer.headers
        return _Overheard(answer, exchange)


class _Overheard(HttpResponse):
    def __init__(self, real: HttpResponse, exchange: Exchange) -> None:
        self._real, self._heard = real, exchange.answer
        self.status, self.headers = real.status, real.headers

    def read(self) -> bytes:
        self._heard += (chunk := self._real.read())
        return chunk

    def set_timeout(self, seconds: float) -> None:
        self._real.set_timeout(seconds)

    def close(self) -> None:
        self._real.close()


class _Player(Transport):
    def __init__(self, path: Path, exchanges: list[Exchange]) -> None:
        self._path, self._recorded = path, exchanges
        self._unplayed = list(exchanges)
        self._lock = threading.Lock()
        self.misses: list[CassetteMissError] = []

    def send(self, request: HttpRequest) -> HttpResponse:
        method, url, body = request.method, request.url, request.body
        asked = Exchange.asking(method, url, body)
        if method == "GET":  # a listing may be read any number of times, and one that failed was not recorded
            listings = (each for each in reversed(self._recorded) if each.asks_the_same(asked))
            # Two local servers differ only in their ports.
            listing = max(listings, key=lambda each: each.url == url, default=Exchange(method, url, None, 404))
            return _Replayed(listing)
        with self._lock:
            for index, each in enumerate(self._unplayed):
                if each.asks_the_same(asked):
                    del self._unplayed[index]
                    if each.status == _UNANSWERED:
                        raise TimeoutError
                    return _Replayed(each)
            self.misses.append(miss := CassetteMissError(self._explain(asked)))
        raise miss

    def _explain(self, asked: Exchange) -> str:
        if not (left := [each for each in self._unplayed if each.method != "GET"]):
            return f"The test makes more requests than {self._path} holds. {_AGAIN}"
        changes = (
            list(difflib.unified_diff(_lines(each), _lines(asked), "recorded", "now", lineterm="")) for each in left
        )
        closest = "\n".join(line[:300] for line in min(changes, key=len)[:60])
        return f"The request has changed since {self._path} was recorded. {_AGAIN}\n{closest}"


def _lines(exchange: Exchange) -> list[str]:
    return [exchange.place, *json.dumps(exchange.body, indent=1, sort_keys=True).split("\n")]


class _Replayed(HttpResponse):
    def __init__(self, exchange: Exchange) -> None:
        self.status, self.headers = exchange.status, dict(exchange.headers)
        self._left = bytes(exchange.answer)

    def read(self) -> bytes:
        chunk, self._left = self._left, b""
        return chunk

    def set_timeout(self, seconds: float) -> None:
        """It never waits."""

    def close(self) -> None:
        """It holds no connection."""
