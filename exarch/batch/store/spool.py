"""A list of byte strings that lives on disk once it is large."""

import os
import sys
import tempfile
import weakref
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, batched, chain
from typing import IO, Any

from exarch._util.append_log import write_all
from exarch._util.threads import Guarded
from exarch.storage import explained

_IN_MEMORY, _READ_AHEAD, _LONGEST_READ = 16 * 1024 * 1024, 32 * 1024, 256 * 1024
_AT_ONCE = 64
_OVERHEAD = 48
"""What an item takes in memory besides its bytes."""
_BUFFER = 128 * 1024
"""Once there is a file. So little stays in the processor's cache."""


class Spool(Guarded):
    """Safe across threads. Its file has no name, so not even `kill -9` leaves it behind."""

    def __init__(self, items: Iterable[bytes] = ()) -> None:
        super().__init__()
        self._ends = array("Q", [0])
        """Of the items in the file."""
        self._memory: tuple[int, list[bytes]] = 0, []
        """How many items are in the file, and those that follow them."""
        self._file: IO[bytes] | None = None
        self._room = _IN_MEMORY
        self._last_read = 0, b""
        for item in items:
            self.keep(item)

    def keep(self, item: bytes) -> None:
        """`append` and `shed`, for a spool that no other thread has yet."""
        self._memory[1].append(item)
        self._room -= len(item) + _OVERHEAD
        if self._room < 0:
            self.shed()

    def append(self, *items: bytes) -> int:
        """Keep them, and give the index of the first. This cannot fail for want of disk."""
        with self._lock:
            in_file, kept = self._memory
            kept += items
            self._room -= sum(map(len, items)) + _OVERHEAD * len(items)
            return in_file + len(kept) - len(items)

    def shed(self) -> None:
        """Move what has piled up in memory to disk. After a ConfigError, it is all still there."""
        if self._room >= 0:
            return
        with self._lock, explained("keep the rows in the temporary directory (TMPDIR)"):
            if self._file is None:
                self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            in_file, items = self._memory
            self._file.seek(self._ends[in_file])
            for some in batched(items, _AT_ONCE, strict=False):
                write_all(self._file, b"".join(some))
            self._ends[in_file:] = array("Q", accumulate(map(len, items), initial=self._ends[in_file]))
            self._memory, self._room = (len(self), []), _BUFFER

    def __len__(self) -> int:
        in_file, items = self._memory
        return in_file + len(items)

    def __getitem__(self, index: int) -> bytes:
        in_file, items = self._memory
        if index >= in_file:
            return items[index - in_file]
        start, end, (at, block) = self._ends[index], self._ends[index + 1], self._last_read
        if start < at or end > at + len(block):
            ahead = min(start + _READ_AHEAD, self._ends[in_file]) if at <= start <= at + len(block) else end
            at, block = self._last_read = start, self._read(start, max(end, ahead))
        return block[start - at : end - at]

    def each(self, indexes: Iterable[int]) -> Iterator[bytes]:
        """Quicker than asking for one at a time."""
        return chain.from_iterable(map(self._some, batched(indexes, _AT_ONCE, strict=False)))

    def _some(self, indexes: Sequence[int]) -> Iterable[bytes]:
        ends, (in_file, items), read, first, last = self._ends, self._memory, self._read, min(indexes), max(indexes)
        if first >= in_file:
            return [items[index - in_file] for index in indexes]
        if last < in_file and ends[last + 1] - (at := ends[first]) <= _LONGEST_READ:
            block = read(at, ends[last + 1])
            return [block[ends[index] - at : ends[index + 1] - at] for index in indexes]
        return (read(ends[index], ends[index + 1]) if index < in_file else items[index - in_file] for index in indexes)

    def _read(self, start: int, end: int) -> bytes:
        assert self._file
        if sys.platform != "win32":  # a forked child shares the file's position
            return os.pread(self._file.fileno(), end - start, start)
        with self._lock:
            self._file.seek(start)
            return self._file.read(end - start)

    def __reduce__(self) -> tuple[Any, ...]:
        return Spool, (list(self.each(range(len(self)))),)
