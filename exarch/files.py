"""Where exarch's files live, and how they are written, locked and re-read."""

from __future__ import annotations

import glob
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from exarch import jsonio
from exarch.errors import ConfigError

T = TypeVar("T")
LOCK_WAIT = 60.0


class NewerFormatError(ConfigError):
    """A later exarch wrote the file, so it is neither read nor replaced."""


@dataclass(frozen=True)
class App:
    """A product built on exarch. Each has its own directories and its own entries in the keychain."""

    name: str = "exarch"

    def __post_init__(self) -> None:
        if not (self.name.isascii() and self.name.replace("-", "").replace("_", "").isalnum()):
            raise ConfigError(f"An app's name takes letters, digits, - and _ only, unlike {self.name!r}.")

    def directory(self, kind: Literal["config", "state", "cache"]) -> Path:
        if home := os.environ.get("EXARCH_HOME"):
            root = Path(home).expanduser().absolute()
            root = root if self == EXARCH else root / "apps" / self.name
            return root / "cache" if kind == "cache" else root
        import platformdirs

        path: Path = getattr(platformdirs.PlatformDirs(self.name, appauthor=False), f"user_{kind}_path")
        return path


EXARCH = App()


def open_private(path: Path, flags: int) -> int:
    """A descriptor for `path`, which is owner-only from the moment that it is created."""
    if sys.platform == "win32":
        from exarch.windows_acl import create_owner_only

        create_owner_only(path, exist_ok=not flags & os.O_EXCL)
        return os.open(path, flags & ~os.O_EXCL | os.O_BINARY)
    return os.open(path, flags | os.O_CREAT, 0o600)


def write_private(path: Path, data: bytes, *, durable: bool = True) -> None:
    """Replace `path` with an owner-only file. Whatever goes wrong, the old file or the new one is there, whole.

    Without `durable` it does not wait for the disk, so that promise stops short of a power cut. That suits a cache.
    """
    path = real(path)
    draft = path.with_name(f"{path.name}.{os.urandom(6).hex()}.draft")
    with explained(f"write {path}"):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            with open(open_private(draft, os.O_WRONLY | os.O_EXCL), "wb") as file:
                file.write(data)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            # The kernel's own stamp is too coarse for Watched to tell two quick writes apart.
            with suppress(OSError):
                os.utime(draft, ns=(time.time_ns(),) * 2)
            _replace(draft, path)
        finally:
            draft.unlink(missing_ok=True)
    if durable:
        sync_folder(path.parent)


def _replace(draft: Path, path: Path) -> None:
    if sys.platform == "win32":
        for _ in range(50):
            with suppress(PermissionError):  # somebody is reading it
                os.replace(draft, path)
                return
            time.sleep(0.02)
    os.replace(draft, path)


def sync_folder(path: Path) -> None:
    """Make the folder's new names survive a power cut."""
    with suppress(OSError):  # not every system can
        folder = os.open(path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def real(path: Path) -> Path:
    """Where the bytes are. Writing there keeps a dotfile manager's symlink."""
    return Path(os.path.realpath(path))


def drafts_of(path: Path) -> list[Path]:
    """The copies of `path` that are being written, or that a killed writer left."""
    path = real(path)
    return sorted(path.parent.glob(f"{glob.escape(path.name)}.*.draft"))


@contextmanager
def explained(action: str) -> Iterator[None]:
    """Turn the system's refusal of `action` into a ConfigError."""
    try:
        yield
    except OSError as error:
        raise ConfigError(f"Cannot {action}: {error.strerror or error}.") from None


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Exclude other threads and processes from changing `path`."""
    from filelock import FileLock

    path = real(path)
    lock = FileLock(f"{path}.lock", timeout=LOCK_WAIT, mode=0o600)
    with explained(f"lock {path}"):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire()
    try:
        for orphan in drafts_of(path):  # which may hold secrets
            orphan.unlink(missing_ok=True)
        yield
    finally:
        lock.release()


def read_document(path: Path, shape: type[T], version: int, remedy: str) -> T | None:
    """One of exarch's versioned JSON files, or None if there is none."""
    with explained(f"read {path}"):
        try:
            data = jsonio.decode_or_text(path.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return None
    found: Any = jsonio.dig(data, "version")
    if isinstance(found, int) and found > version:
        raise NewerFormatError(f"{path} has format version {found}, from a newer exarch. Upgrade exarch to read it.")
    try:
        return jsonio.parse(shape, data)
    except ValueError as error:
        raise ConfigError(f"{path} is damaged ({error}). {remedy}") from None


class Watched(Generic[T]):
    """A file's contents, loaded again whenever any process has changed it."""

    def __init__(self, path: Path, load: Callable[[], T]) -> None:
        self._path = str(path)
        self._load = load
        self._seen: tuple[object, T] | None = None

    def get(self) -> T:
        stamp: object = None
        if os.access(self._path, os.F_OK):
            with suppress(OSError):
                stat = os.stat(self._path)
                stamp = (stat.st_mtime_ns, stat.st_size, stat.st_ino)
        seen = self._seen
        if seen is None or seen[0] != stamp:
            seen = self._seen = (stamp, self._load())
        return seen[1]
