"""exarch's own versioned files: written, locked and read, with errors that say what to do."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from exarch._util import jsonio
from exarch._util.files import drafts_of, real, replace_atomically
from exarch.errors import ConfigError

LOCK_WAIT = 60.0


class NewerFormatError(ConfigError):
    """A later exarch wrote the file, so it is neither read nor replaced."""


def write_private(path: Path, data: bytes, *, durable: bool = True) -> None:
    with explained(f"write {real(path)}"):
        replace_atomically(path, data, durable=durable)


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


def read_document[T](path: Path, shape: type[T], version: int, remedy: str) -> T | None:
    """One of exarch's versioned JSON files, or None if there is none."""
    with explained(f"read {path}"):
        try:
            data = jsonio.decode_or_text(path.read_bytes())
        except FileNotFoundError, NotADirectoryError:
            return None
    found: Any = jsonio.dig(data, "version")
    if isinstance(found, int) and found > version:
        raise NewerFormatError(f"{path} has format version {found}, from a newer exarch. Upgrade exarch to read it.")
    try:
        return jsonio.parse(shape, data)
    except ValueError as error:
        raise ConfigError(f"{path} is damaged ({error}). {remedy}") from None
