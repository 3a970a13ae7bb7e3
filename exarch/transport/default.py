"""The transport of a bureau that is given none."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar

from exarch._util.clock import Clock, Interruptible
from exarch.transport.base import HttpRequest, HttpResponse, Recipient, Transport
from exarch.transport.network import Network


class DefaultTransport(Transport):
    """The network, unless a test has replaced it. That reaches a provider which was connected before the test, too."""

    _replacement: ClassVar[Transport | None] = None

    def __init__(self, network: Transport) -> None:
        self._network = network

    @classmethod
    @contextmanager
    def replaced_by(cls, transport: Transport) -> Iterator[None]:
        before, cls._replacement = cls._replacement, transport
        try:
            yield
        finally:
            cls._replacement = before

    def send(self, request: HttpRequest) -> HttpResponse:
        return (self._replacement or self._network).send(request)

    def bound_to(self, recipient: Recipient) -> Transport:
        if self._replacement:
            self._replacement.bound_to(recipient)
        return DefaultTransport(self._network.bound_to(recipient))

    @property
    def recording(self) -> object | None:
        return (self._replacement or self._network).recording

    @property
    def replays(self) -> bool:
        return (self._replacement or self._network).replays

    @property
    def clock(self) -> Clock:
        return DEFAULT_CLOCK


class _DefaultClock(Clock):
    def now(self) -> float:
        replacement = DefaultTransport._replacement
        return replacement.clock.now() if replacement else time.time()

    def sleep(self, seconds: float, cancel: Interruptible) -> None:
        (DefaultTransport._replacement or _NETWORK).clock.sleep(seconds, cancel)


_NETWORK = Network()
DEFAULT_TRANSPORT = DefaultTransport(_NETWORK)
DEFAULT_CLOCK: Clock = _DefaultClock()
"""Real time, or a replay's own."""
