"""A file of lines that is only added to, and stays readable whenever the process or the disk gives out."""

import os
import threading
from pathlib import Path
from typing import IO, Self

from exarch._util.files import open_private

_sync = getattr(os, "fdatasync", os.fsync)


class AppendLog:
    """Any number of threads and processes may append. A line never runs on from a torn one."""

    def __init__(self, path: Path, *, private: bool = True) -> None:
        """A new file is owner-only if `private`, and otherwise as open as the umask lets it be."""
        opener = (lambda _, flags: open_private(path, flags)) if private else None
        self._file = open(path, "a+b", buffering=0, opener=opener)  # noqa: SIM115
        self._syncing, self._unsynced = threading.Lock(), False
        self.size = self._file.seek(0, os.SEEK_END)
        """In bytes: what it held when it was opened, and what has been appended here since."""
        self._file.seek(max(self.size - 1, 0))
        self.torn = self._file.read(1) not in (b"", b"\n")
        """The last line has no end. The next append gives it one."""

    def append(self, lines: bytes) -> None:
        """Add whole lines in one write, so that no other writer's come between. On return they survive the process."""
        # No lock: it would be held across a system call, and every thread of a batch would queue behind it.
        if self.torn:
            lines, self.torn = b"\n" + lines, False
        try:
            write_all(self._file, lines)
        except BaseException:
            self.torn = True
            raise
        self._unsynced = True
        self.size += len(lines)

    def sync(self) -> None:
        """On return, what was appended survives the machine."""
        with self._syncing:
            if self._unsynced:
                self._unsynced = False
                _sync(self._file.fileno())

    def close(self) -> None:
        with self._syncing:
            self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def write_all(file: IO[bytes], data: bytes) -> None:
    """An unbuffered file may take only part of a write, as when the disk fills."""
    while data:
        data = data[file.write(data) :]
