"""A list of byte strings that lives on disk once it is large."""

import os
import sys
import tempfile
import weakref
from array import array
from collections.abc import Iterable, Iterator
from itertools import accumulate, batched, chain
from typing import IO, Any

from exarch._util.append_log import write_all
from exarch._util.threads import Guarded
from exarch.storage import explained

_IN_MEMORY, _READ_AHEAD = 4 * 1024 * 1024, 32 * 1024
_AT_ONCE = 16
_BUFFER = 128 * 1024
"""Once there is a file. So little is used again and again, where more would be new pages each time."""


class Spool(Guarded):
    """Safe across threads. Its file has no name, so not even `kill -9` leaves it behind."""

    def __init__(self, items: Iterable[bytes] = ()) -> None:
        super().__init__()
        self._ends = array("q", [0])
        self._tail = bytearray()
        self._file: IO[bytes] | None = None
        self._flushed, self._most_in_memory = 0, _IN_MEMORY
        self._last_read = 0, b""
        for item in items:
            self.keep(item)

    def keep(self, item: bytes) -> None:
        """`append` and `shed`, for a spool that no other thread has yet."""
        self._tail += item
        self._ends.append(self._flushed + (size := len(self._tail)))
        if size >= self._most_in_memory:
            self.shed()

    def append(self, *items: bytes) -> int:
        """Keep them, and give the index of the first. This cannot fail for want of disk."""
        with self._lock:
            first = len(self._ends) - 1
            self._tail += b"".join(items)
            self._ends[first:] = array("q", accumulate(map(len, items), initial=self._ends[first]))
            return first

    def shed(self) -> None:
        """Move what has piled up in memory to disk. After a ConfigError, it is all still there."""
        if len(self._tail) < self._most_in_memory:
            return
        with self._lock, explained("keep the rows in the temporary directory (TMPDIR)"):
            if self._file is None:
                self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            self._file.seek(self._flushed)
            write_all(self._file, bytes(self._tail))
            self._flushed += len(self._tail)
            self._tail, self._most_in_memory = bytearray(), _BUFFER

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __getitem__(self, index: int) -> bytes:
        return self.at([index])[0]

    def at(self, indexes: Iterable[int]) -> list[bytes]:
        items = []
        with self._lock, memoryview(self._tail) as tail:
            ends, flushed, (at, block) = self._ends, self._flushed, self._last_read
            for index in indexes:
                start, end = ends[index], ends[index + 1]
                if self._file is None or start >= flushed:
                    items.append(tail[start - flushed : end - flushed].tobytes())
                    continue
                if start < at or end > at + len(block):
                    is_in_order = at <= start <= at + len(block)
                    size = max(end - start, min(_READ_AHEAD, flushed - start)) if is_in_order else end - start
                    at, block = start, _read(self._file, start, size)
                items.append(block[start - at : end - at])
            self._last_read = at, block
        return items

    def each(self, indexes: Iterable[int]) -> Iterator[bytes]:
        """`at`, for more than should be in memory at once."""
        return chain.from_iterable(map(self.at, batched(indexes, _AT_ONCE, strict=False)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Spool, (self.at(range(len(self))),)


def _read(file: IO[bytes], start: int, size: int) -> bytes:
    if sys.platform != "win32":  # a forked child shares the file's position
        return os.pread(file.fileno(), size, start)
    file.seek(start)
    return file.read(size)
