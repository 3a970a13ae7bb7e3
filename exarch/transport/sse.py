"""Server-sent events: from chunks of bytes to each event's data."""

from exarch._util.jsonio import decode_or_text, encode

LARGEST_EVENT = 64 * 1024 * 1024
_LINE_OVERHEAD = 40  # what Python spends on holding a line, so that many tiny ones count too
_MOST_STRAY = 1024 * 1024
_IGNORED_FIELDS = (b":", b"id:", b"retry:")


class OversizedError(ValueError):
    pass


class Framer:
    """Splits on CR and LF only, and as bytes, so neither U+2028 nor a character across two chunks does harm."""

    __slots__ = ("_after_cr", "_data", "_is_error", "_partial", "_size", "stray")

    def __init__(self) -> None:
        self._partial: list[bytes] = []
        self._data: list[bytes] = []
        self._size = 0
        self._after_cr = False
        self._is_error = False
        self.stray = bytearray()
        """Lines that are not SSE: the body of a server that answered with plain JSON or HTML."""

    def feed(self, chunk: bytes) -> list[bytes]:
        """The data of each event that `chunk` completes. An `error` event comes out as `{"error": data}`."""
        self._size += len(chunk)
        if self._size + _LINE_OVERHEAD * len(self._data) > LARGEST_EVENT:
            raise OversizedError(f"one event is larger than {LARGEST_EVENT >> 20} MB")
        if self._after_cr or 13 in chunk:
            chunk = self._with_line_feeds(chunk)
        if self._partial:
            self._partial.append(chunk)
            if 10 not in chunk:
                return []
            chunk = b"".join(self._partial)
            self._partial.clear()
        lines = chunk.split(b"\n")
        if rest := lines.pop():
            self._partial.append(rest)
        events = []
        data = self._data
        for line in lines:
            if not line:
                if data:
                    event = data.pop() if len(data) == 1 else self._joined()
                    events.append(_as_error(event) if self._is_error else event)
                self._is_error = False
                self._size = len(rest)
            elif line[:5] == b"data:":
                data.append(line[5:])
            elif line[:6] == b"event:":
                self._is_error = line[6:].strip() == b"error"
            else:
                self._unusual(line)
        return events

    def finish(self) -> list[bytes]:
        """What is left at the end of the body. It may be a whole event that lacks its blank line, or a torn one."""
        return self.feed(b"\n\n\n") if self._partial or self._data else []

    def _with_line_feeds(self, chunk: bytes) -> bytes:
        ends_in_cr = chunk.endswith(b"\r")
        if self._after_cr:
            chunk = chunk.removeprefix(b"\n")
        self._after_cr = ends_in_cr
        return chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")

    def _joined(self) -> bytes:
        event = b"\n".join(self._data)
        self._data.clear()
        return event

    def _unusual(self, line: bytes) -> None:
        line = line.removeprefix(b"\xef\xbb\xbf")
        if line.startswith(b"data:"):
            self._data.append(line[5:])
        elif line.startswith(b"error:"):  # llama.cpp's own field
            self._data.append(line[6:])
            self._is_error = True
        elif line.startswith(b"event:"):
            self._is_error = line[6:].strip() == b"error"
        elif line and not line.startswith(_IGNORED_FIELDS):
            self.stray += line + b"\n"
            if len(self.stray) > _MOST_STRAY:
                raise OversizedError("the reply is not an event stream")


def _as_error(data: bytes) -> bytes:
    body = decode_or_text(data.strip())
    if isinstance(body, dict) and (body.get("error") or body.get("type") == "error"):
        return data
    # Data that opens an object but does not parse is torn, which is for the reader to find.
    return data if isinstance(body, str) and body[:1] in ("{", "") else encode({"error": body or "error"})
