"""AWS's binary event stream: from chunks of bytes to each event as JSON."""

import struct
import zlib
from typing import Any

from botocore.eventstream import EventStreamBuffer, ParserError

from exarch._util import jsonio
from exarch.transport.sse import OversizedError

_MOST_STRAY = 1024 * 1024
_LENGTHS = struct.Struct("!II")
"""A frame's own, and its headers'. A checksum of these follows, and one of the whole frame ends it."""
_PRELUDE, _CHECKSUM = 12, 4
_MOST_KINDS = 64
_openings: dict[bytes, bytes] = {}
"""By a frame's headers, how its event begins. Parsing the same headers again was most of the cost of a delta."""


class EventStreamFramer:
    """An event comes out as `{its type: its payload}`, and an exception as `{"error": {"code", "message"}}`."""

    __slots__ = ("_is_damaged", "_is_framed", "_unread", "stray")

    def __init__(self) -> None:
        self._unread = bytearray()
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
        events: list[bytes] = []
        if not self._is_damaged:
            self._unread += chunk
            try:
                self._take_frames(events)
            except ParserError, struct.error, KeyError, UnicodeError:
                self._is_damaged = True
        if self._is_damaged and not events:
            raise ConnectionError("a frame of the event stream is damaged")
        return events

    def _take_frames(self, events: list[bytes]) -> None:
        unread = self._unread
        while len(unread) >= _PRELUDE:
            length, headers_length = _LENGTHS.unpack_from(unread)
            if len(unread) < length:
                _parsed(bytes(unread[:_PRELUDE]))  # so that a damaged length is not waited for
                return
            frame, payload_start = bytes(unread[:length]), _PRELUDE + headers_length
            del unread[:length]
            opening = _openings.get(frame[_PRELUDE:payload_start])
            if opening and zlib.crc32(frame[:-_CHECKSUM]) == int.from_bytes(frame[-_CHECKSUM:]):
                events.append(b"%b%b}" % (opening, frame[payload_start:-_CHECKSUM] or b"{}"))
            else:
                events.append(_event(frame))

    def finish(self) -> list[bytes]:
        """A frame that lacks its end is no event."""
        return self.feed(b"")


def _parsed(frame: bytes) -> Any:
    """None if it is not whole."""
    frames = EventStreamBuffer()
    frames.add_data(frame)
    return next(frames, None)


def _event(frame: bytes) -> bytes:
    if (message := _parsed(frame)) is None:
        raise ParserError("a frame is shorter than its prelude")
    headers, payload = message.headers, message.payload
    if headers.get(":message-type", "event") == "event":
        opening = b"{%b:" % jsonio.encode(str(headers.get(":event-type")))
        if len(_openings) < _MOST_KINDS:
            _openings[frame[_PRELUDE : message.prelude.headers_end]] = opening
        return b"%b%b}" % (opening, payload or b"{}")
    body = jsonio.decode_or_text(payload)
    details = body if isinstance(body, dict) else {"message": body}
    code = headers.get(":exception-type") or headers.get(":error-code")
    text = details.get("message") or details.get("Message") or headers.get(":error-message") or code
    return jsonio.encode({"error": {**details, "code": str(code), "message": str(text)}})
