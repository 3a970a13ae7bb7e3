"""The seam between exarch and the network: a request, a response, and whatever carries them."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple, Self

from exarch._util.clock import Clock
from exarch.types.cancel import Cancel
from exarch.types.request import Request
from exarch.types.settings import Timeouts, Tuning


class Recipient(NamedTuple):
    """The model that a provider asks, and how."""

    service: str
    url: str
    protocol: str
    model: str
    tuning: Tuning
    via: tuple[str, ...] | None


@dataclass(slots=True, eq=False)
class HttpRequest:
    method: str
    url: str
    headers: Mapping[str, str] = field(repr=False)
    body: bytes | BinaryIO | None = field(repr=False)
    """A file is streamed, from where it stands to its end."""
    timeouts: Timeouts
    cancel: Cancel
    redact: Callable[[str], str] = field(default=str, repr=False)
    """Takes the secrets in `headers` out of a text."""
    service: str | None = None
    """The service whose credential it carries."""
    asked: tuple[Recipient, Request] | None = field(default=None, repr=False)
    """For a completion, what the caller asked. It is the same object on each attempt."""
    never_left: bool = False
    """Set by a transport that failed before the server can have had all of it, so that it cannot be billed."""


class HttpResponse:
    """A response that is at hand whole. A subclass reads its body as it arrives."""

    __slots__ = ("_unread", "headers", "status")

    def __init__(self, status: int, headers: Mapping[str, str], body: bytes = b"") -> None:
        self.status = status
        self.headers = {name.lower(): value for name, value in headers.items()}
        self._unread = body

    def read(self) -> bytes:
        """Whatever has arrived, or b"" at the end. A connection that fails raises OSError."""
        chunk, self._unread = self._unread, b""
        return chunk

    def set_timeout(self, seconds: float) -> None:
        """How long each `read` may wait from now on."""

    def close(self) -> None:
        """Before the body's end, this hangs up."""

    def read_up_to(self, limit: int, seconds: float) -> bytes:
        """The body, stopping a little past `limit` bytes or `seconds`, since it may never end."""
        body = bytearray()
        self.read_into(body, limit, seconds)
        return bytes(body)

    def read_into(self, body: bytearray, limit: int, seconds: float) -> None:
        give_up = time.monotonic() + seconds
        self.set_timeout(seconds)
        while len(body) <= limit and time.monotonic() < give_up and (chunk := self.read()):
            body += chunk

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Transport(ABC):
    """Carries all of a bureau's requests, from any number of threads."""

    @abstractmethod
    def send(self, request: HttpRequest) -> HttpResponse:
        """The response, as soon as its headers have come. A connection that fails raises OSError."""

    def bound_to(self, recipient: Recipient) -> Transport:
        """The transport for one provider's requests."""
        return self

    @property
    def recording(self) -> object | None:
        """None for the live network. Otherwise it identifies the cassette or test double that is in the way.

        That is sent nothing unasked, and what it says of models and limits is kept apart and off the disk.
        """
        return self

    @property
    def replays(self) -> bool:
        """No server is reached, so none is started, and no credential is looked for outside the environment."""
        return False

    @property
    def clock(self) -> Clock:
        return _REAL_TIME


_REAL_TIME = Clock()
