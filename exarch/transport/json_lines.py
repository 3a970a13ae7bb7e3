"""A stream with one JSON event on each line."""

from exarch.transport.sse import LARGEST_EVENT, OversizedError


class JsonLinesFramer:
    __slots__ = ("_partial", "stray")

    def __init__(self) -> None:
        self._partial = bytearray()
        self.stray = bytearray()
        """Always empty: every line is taken for an event."""

    def feed(self, chunk: bytes) -> list[bytes]:
        whole, line_feed, rest = chunk.rpartition(b"\n")
        lines = []
        if line_feed:
            lines = (bytes(self._partial) + whole).split(b"\n")
            self._partial.clear()
        self._partial += rest
        if len(self._partial) > LARGEST_EVENT:
            raise OversizedError(f"one event is larger than {LARGEST_EVENT >> 20} MB")
        return [line for line in lines if line.strip()]

    def finish(self) -> list[bytes]:
        return self.feed(b"\n")
