"""Files of lines that stay readable whenever the process or the disk gives out."""

from __future__ import annotations

import os
import shutil
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from exarch._util.files import sync_folder
from exarch.batch.store.spool import write_all

_sync = getattr(os, "fdatasync", os.fsync)


class Appender:
    """Any number of threads may append. A line never runs on from a torn one."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("a+b", buffering=0)
        self._writing, self._syncing = threading.Lock(), threading.Lock()
        self._written = self._synced = 0
        self._file.seek(max(self._file.seek(0, os.SEEK_END) - 1, 0))
        self._torn = self._file.read(1) not in (b"", b"\n")

    def append(self, line: bytes) -> None:
        """On return it survives the process."""
        with self._writing:
            line, self._torn = b"\n" * self._torn + line, True
            write_all(self._file, line)
            self._torn = False
            self._written += 1

    def sync(self) -> None:
        """On return what was appended survives the machine. Threads that wait together share one flush."""
        needed = self._written
        with self._syncing:
            if self._synced < needed:
                covered = self._written
                _sync(self._file.fileno())
                self._synced = covered

    def close(self) -> None:
        with self._writing, self._syncing:
            self._file.close()


def replace_lines(path: Path, lines: Iterable[bytes], draft: Path) -> None:
    """Whatever goes wrong, the old file or the new one is there, whole."""
    try:
        with draft.open("wb") as file:
            with suppress(OSError):
                shutil.copymode(path, draft)
            file.writelines(lines)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)
