"""Writing files privately and atomically, and noticing when they change."""

import glob
import os
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path


def open_private(path: Path, flags: int) -> int:
    """A descriptor for `path`, which is owner-only from the moment that it is created."""
    if sys.platform == "win32":
        from exarch._util.windows_acl import create_owner_only

        create_owner_only(path, exist_ok=not flags & os.O_EXCL)
        return os.open(path, flags & ~os.O_EXCL | os.O_BINARY)
    return os.open(path, flags | os.O_CREAT, 0o600)


def replace_atomically(
    path: Path, data: bytes | Iterable[bytes], *, durable: bool = True, like: Path | None = None
) -> None:
    """Replace `path` with an owner-only file. Whatever goes wrong, the old file or the new one is there, whole.

    Without `durable` it does not wait for the disk, so that promise stops short of a power cut. That suits a cache.
    With `like`, the new file is exactly as open as that one.
    """
    path = real(path)
    draft = path.with_name(f"{path.name}.{os.urandom(6).hex()}.draft")
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with open(open_private(draft, os.O_WRONLY | os.O_EXCL), "wb") as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            if like:
                copy_access(like, draft)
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


def copy_access(model: Path, path: Path, *, only_narrow: bool = False) -> None:
    """Open `path` to those who can use the file `model`, and to nobody else."""
    if sys.platform != "win32":  # there it stays as it was made
        wanted, found = model.stat(), path.stat()
        mode = wanted.st_mode & 0o666 | 0o600
        if path.is_dir():
            mode |= (mode & 0o444) >> 2
        if only_narrow:
            mode &= found.st_mode
        if wanted.st_gid != found.st_gid:
            try:
                os.chown(path, -1, wanted.st_gid)
            except OSError:
                mode &= ~0o070
        with suppress(OSError):  # it is a colleague's, or the disk has no modes
            path.chmod(mode)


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


class Watched[T]:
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
