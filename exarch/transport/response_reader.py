"""Reading a response with llhttp. http.client's own parsing of headers and chunks is a quarter of a short call."""

import http.client
import socket
from typing import Any

from httptools import HttpParserError, HttpParserUpgrade, HttpResponseParser

LARGEST_HEAD = 1024 * 1024
"""It also bounds trailers, and whatever else a server may send between two pieces of a body."""
_MOST_AT_ONCE = 65536
_HAVE_NO_BODY = (204, 304)


class _Message:
    """What the parser has found so far. It calls the `on_` methods."""

    def __init__(self) -> None:
        self._raw_fields: dict[bytes, bytes] = {}
        self.pieces: list[bytes] = []
        self.on_header, self.on_body = self._raw_fields.__setitem__, self.pieces.append
        self.fields: dict[str, str] = {}
        self.status, self.keeps_alive, self.is_complete = 0, False, False
        self.parser: Any = HttpResponseParser(self)
        # Small servers and gateways bend these rules, and http.client lets them.
        self.parser.set_dangerous_leniencies(
            lenient_headers=True,
            lenient_chunked_length=True,
            lenient_optional_cr_before_lf=True,
            lenient_spaces_after_chunk_size=True,
        )

    def on_message_begin(self) -> None:
        if self.is_complete:
            raise HttpParserError("a second response")
        self._raw_fields.clear()

    def on_headers_complete(self) -> None:
        if (status := self.parser.get_status_code()) >= 200:  # any other is followed by the real one
            self.status, self.keeps_alive = status, self.parser.should_keep_alive()
            self.fields = {
                name.lower().decode("latin-1"): value.decode("latin-1") for name, value in self._raw_fields.items()
            }

    def on_message_complete(self) -> None:
        self.is_complete = bool(self.status)


class ResponseReader(http.client.HTTPResponse):
    """Only `status`, `fields` and `read1` tell of the response. The base class keeps the socket open until `close`."""

    fields: dict[str, str]
    """The headers, with their names in lower case."""

    def __init__(self, sock: socket.socket, debuglevel: int = 0, method: str | None = None) -> None:
        super().__init__(sock, debuglevel, method)
        self._receive, self._is_head_only = sock.recv, method == "HEAD"
        self._message = _Message()
        self._is_garbled = False

    def begin(self, **_: object) -> None:
        message, received = self._message, 0
        while not message.status:
            if self._is_garbled or received > LARGEST_HEAD:
                raise http.client.BadStatusLine("")
            if not (size := self._parse_more()):
                raise http.client.RemoteDisconnected("")
            received += size
        self.status, self.fields, self.will_close = message.status, message.fields, not message.keeps_alive
        message.is_complete |= self._is_head_only or message.status in _HAVE_NO_BODY

    def read1(self, n: int | None = -1) -> bytes:
        """All of the body that has arrived, whatever `n` is, or b"" at its end."""
        message, received = self._message, 0
        pieces = message.pieces
        while not pieces:
            if message.is_complete:
                return b""
            if self._is_garbled or received > LARGEST_HEAD:
                raise http.client.IncompleteRead(b"")
            if size := self._parse_more():
                received += size
            elif "content-length" in self.fields or "chunked" in self.fields.get("transfer-encoding", "").lower():
                raise http.client.IncompleteRead(b"")
            else:
                message.is_complete = True
        body = b"".join(pieces)
        pieces.clear()
        return body

    def _parse_more(self) -> int:
        data = self._receive(_MOST_AT_ONCE)
        try:
            self._message.parser.feed_data(data)
        except HttpParserError, HttpParserUpgrade:
            self._is_garbled = True  # what came before the damage is still read first
        return len(data)

    def close(self) -> None:
        self._message.parser = None  # they hold each other
        super().close()
