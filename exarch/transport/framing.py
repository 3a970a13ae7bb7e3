"""From a response's bytes to its events, each as JSON."""

import pkgutil
from functools import cache
from typing import Protocol

_FRAMERS = {
    "sse": "sse:Framer",
    "aws-event-stream": "event_stream:EventStreamFramer",
    "json-lines": "json_lines:JsonLinesFramer",
}


class Framer(Protocol):
    """Reads one response. It raises OversizedError past a limit of size, and OSError for damage on the way."""

    stray: bytearray
    """What was not in this framing: the body of a server that answered with plain JSON or HTML."""

    def feed(self, chunk: bytes) -> list[bytes]:
        """The events that `chunk` completes."""

    def finish(self) -> list[bytes]:
        """What is left at the end of the body."""


@cache
def framer_named(name: str) -> type[Framer]:
    framer: type[Framer] = pkgutil.resolve_name(f"exarch.transport.{_FRAMERS[name]}")
    return framer
