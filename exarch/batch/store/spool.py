"""A list of byte strings that lives on disk once it is large."""

import os
import sys
import tempfile
import weakref
from array import array
from collections.abc import Iterable
from typing import IO, Any

from exarch._util.append_log import write_all
from exarch._util.threads import Guarded
from exarch.storage import explained

_IN_MEMORY, _READ_AHEAD = 4 * 1024 * 1024, 32 * 1024


class Spool(Guarded):
    """Safe across threads. Its file has no name, so not even `kill -9` leaves it behind."""

    def __init__(self, items: Iterable[bytes] = ()) -> None:
        super().__init__()
        self._ends = array("q", [0])
        self._tail = bytearray()
        self._file: IO[bytes] | None = None
        self._flushed = 0
        self._last_read = 0, b""
        for item in items:
            self.append(item)
            self.shed()

    def append(self, item: bytes) -> int:
        """Keep `item`, and give its index. This cannot fail for want of disk."""
        with self._lock:
            self._tail += item
            self._ends.append(self._flushed + len(self._tail))
            return len(self._ends) - 2

    def shed(self) -> None:
        """Move what has piled up in memory to disk. After a ConfigError, it is all still there."""
        if len(self._tail) < _IN_MEMORY:
            return
        with self._lock, explained("keep the rows in the temporary directory (TMPDIR)"):
            if self._file is None:
                self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            self._file.seek(self._flushed)
            write_all(self._file, bytes(self._tail))
            self._flushed += len(self._tail)
            self._tail = bytearray()

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __getitem__(self, index: int) -> bytes:
        with self._lock:
            start, end = self._ends[index], self._ends[index + 1]
            if self._file is None or start >= self._flushed:
                return bytes(self._tail[start - self._flushed : end - self._flushed])
            at, block = self._last_read
            if start < at or end > at + len(block):
                is_in_order = at <= start <= at + len(block)
                size = max(end - start, min(_READ_AHEAD * is_in_order, self._flushed - start))
                at, block = self._last_read = start, _read(self._file, start, size)
            return block[start - at : end - at]

    def __reduce__(self) -> tuple[Any, ...]:
        return Spool, ([self[index] for index in range(len(self))],)


def _read(file: IO[bytes], start: int, size: int) -> bytes:
    if sys.platform != "win32":  # a forked child shares the file's position
        return os.pread(file.fileno(), size, start)
    file.seek(start)
    return file.read(size)
