"""AWS's binary event stream: from chunks of bytes to each event as JSON."""

from __future__ import annotations

import struct
from typing import Any

from botocore.eventstream import EventStreamBuffer, ParserError

from exarch._util import jsonio
from exarch.transport.sse import OversizedError

_MOST_STRAY = 1024 * 1024


class EventStreamFramer:
    """An event comes out as `{its type: its payload}`, and an exception as `{"error": {"code", "message"}}`."""

    __slots__ = ("_frames", "_is_damaged", "_is_framed", "stray")

    def __init__(self) -> None:
        self._frames = EventStreamBuffer()
        self._is_framed: bool | None = None
        self._is_damaged = False
        self.stray = bytearray()
        """The body of a server that answered with plain JSON or HTML."""

    def feed(self, chunk: bytes) -> list[bytes]:
        """The events that `chunk` completes. Those before a damaged frame still come out, and the next call raises."""
        if self._is_framed is None and chunk:
            self._is_framed = chunk[0] <= 1  # the top byte of a length, where text would have a character
        if not self._is_framed:
            self.stray += chunk
            if len(self.stray) > _MOST_STRAY:
                raise OversizedError("the reply is not an event stream")
            return []
        events = []
        if not self._is_damaged:
            self._frames.add_data(chunk)
            try:
                for frame in self._frames:
                    events.append(_event(frame.headers, frame.payload))
            except (ParserError, struct.error, KeyError, UnicodeError):
                self._is_damaged = True
        if self._is_damaged and not events:
            raise ConnectionError("a frame of the event stream is damaged")
        return events

    def finish(self) -> list[bytes]:
        """A frame that lacks its end is no event."""
        return self.feed(b"")


def _event(headers: dict[str, Any], payload: bytes) -> bytes:
    if headers.get(":message-type", "event") == "event":
        return b"{%b:%b}" % (jsonio.encode(str(headers.get(":event-type"))), payload or b"{}")
    body = jsonio.decode_or_text(payload)
    details = body if isinstance(body, dict) else {"message": body}
    code = headers.get(":exception-type") or headers.get(":error-code")
    message = details.get("message") or details.get("Message") or headers.get(":error-message") or code
    return jsonio.encode({"error": {**details, "code": str(code), "message": str(message)}})
