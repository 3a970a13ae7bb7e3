"""A SQLite file that many processes share, and that a program can do without."""

import logging
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from exarch._util.files import open_private, real

log = logging.getLogger("exarch")
_NETWORK_DISKS = ("nfs", "cifs", "smb", "afp", "afs", "9p", "ceph", "lustre", "gpfs", "beegfs", "webdav", "fuse.")
_REST_AFTER_BUSY, _REST_AFTER_FAULT = 0.25, 60.0
_PATIENCE_TO_OPEN = 1.0
_databases: weakref.WeakSet[Database] = weakref.WeakSet()
_forking: list[Database] = []


class UnavailableError(Exception):
    """The file is damaged, read-only, full, locked for too long or on a network disk."""


class Database:
    """Owner-only, and opened on first use. A killed process leaves no lock and no half-made change."""

    def __init__(self, path: Path | None, schema: str, *, patience: float) -> None:
        """`patience` is the seconds to wait for another process's change. With no `path` it is in memory."""
        self._path, self._schema, self._patience = path, schema, patience
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._resting_until = 0.0
        _databases.add(self)

    def run[T](self, work: Callable[[sqlite3.Connection], T], *, exclusive: bool = False) -> T:
        """`exclusive` makes `work` one transaction, which no other writer can come between."""
        with self._lock:
            if self._connection is None and time.monotonic() < self._resting_until:
                raise UnavailableError
            try:
                connection = self._connection or self._open()
                if not exclusive:
                    return work(connection)
                with connection:
                    connection.execute("BEGIN IMMEDIATE")
                    return work(connection)
            except (sqlite3.Error, OSError) as error:
                self._give_up(error)
        raise UnavailableError

    def _open(self) -> sqlite3.Connection:
        if self._path and not self._path.exists():
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if _is_on_a_network_disk(self._path):
                raise OSError("its locks cannot be trusted on a network disk")
            with suppress(FileExistsError):  # SQLite gives its side files the same mode
                os.close(open_private(self._path, os.O_WRONLY | os.O_EXCL))
        connection = self._connection = sqlite3.connect(
            self._path or ":memory:", timeout=self._patience, isolation_level=None, check_same_thread=False
        )
        give_up = time.monotonic() + _PATIENCE_TO_OPEN
        while True:
            try:
                # Syncing would cost a short program more than its call. What a power cut damages is made again.
                connection.executescript(f"PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; {self._schema}")
            except sqlite3.OperationalError as error:
                # SQLite itself does not wait when several processes set a new file's journal mode at once.
                if _code_of(error) != sqlite3.SQLITE_BUSY or time.monotonic() > give_up:
                    raise
                time.sleep(0.002)
            else:
                return connection

    def _give_up(self, error: Exception) -> None:
        log.debug("Doing without %s: %s", self._path, error)
        self.close()
        if (code := _code_of(error)) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) and self._path:
            for suffix in ("", "-wal", "-shm", "-journal"):
                with suppress(OSError):
                    os.unlink(f"{self._path}{suffix}")
        else:
            self._resting_until = time.monotonic() + (
                _REST_AFTER_BUSY if code == sqlite3.SQLITE_BUSY else _REST_AFTER_FAULT
            )

    def close(self) -> None:
        if connection := self._connection:
            self._connection = None
            connection.close()

    __del__ = close


def _code_of(error: Exception) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def _is_on_a_network_disk(path: Path) -> bool:
    import psutil

    path = real(path)
    disks = [disk for disk in psutil.disk_partitions(all=True) if path.is_relative_to(disk.mountpoint)]
    if not disks:
        return path.drive.startswith("\\\\")
    disk = max(reversed(disks), key=lambda disk: len(disk.mountpoint))
    return "remote" in disk.opts.split(",") or disk.fstype.lower().startswith(_NETWORK_DISKS)


def _close_before_fork() -> None:
    """A child that inherited a connection would believe that it holds the parent's locks."""
    for database in list(_databases):
        database._lock.acquire()
        _forking.append(database)
        database.close()


def _go_on_after_fork() -> None:
    for database in list(_forking):
        with suppress(RuntimeError):  # another thread is forking too
            database._lock.release()
            _forking.remove(database)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_before_fork, after_in_parent=_go_on_after_fork, after_in_child=_go_on_after_fork)
