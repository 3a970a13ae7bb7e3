import errno
import os
import signal
import stat
import sys

import pytest

from exarch import App, ConfigError, storage
from exarch._util import files
from tests.support.command import python

posix = pytest.mark.skipif(os.name != "posix", reason="needs modes, symlinks and signals")


@pytest.fixture
def path(home):
    storage.write_private(home / "a[1].json", b"old")
    return home / "a[1].json"


@posix
def test_a_file_is_owner_only_from_its_first_moment(path, monkeypatch):
    modes, create = [], os.open

    def watched(name, flags, *mode):
        descriptor = create(name, flags, *mode)
        if flags & os.O_CREAT:
            modes.append(stat.S_IMODE(os.fstat(descriptor).st_mode))
        return descriptor

    path.chmod(0o666)
    monkeypatch.setattr(os, "open", watched)
    umask = os.umask(0)
    try:
        storage.write_private(path, b"new")
        storage.write_private(path.parent / "folder" / "file", b"new")
    finally:
        os.umask(umask)
    assert modes == [0o600, 0o600]
    assert [stat.S_IMODE(made.stat().st_mode) for made in (path, path.parent / "folder")] == [0o600, 0o700]


@pytest.mark.parametrize("step", ["open", "fsync", "replace"])
def test_a_failed_write_keeps_the_old_file_and_leaves_no_draft(path, monkeypatch, step):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(ConfigError, match=r"Cannot write .*: No space left"):
        patch.setattr(os, step, full)
        storage.write_private(path, b"new")
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == {path: b"old"}


def test_only_a_durable_write_waits_for_the_disk(path, monkeypatch):
    flushed = []
    monkeypatch.setattr(os, "fsync", flushed.append)
    storage.write_private(path, b"new", durable=False)
    assert (path.read_bytes(), flushed) == (b"new", [])
    storage.write_private(path, b"newer")
    assert flushed


KILLED = """
import os, pathlib, signal, sys
from exarch._util import files
from exarch import storage
from exarch.types.app import App, EXARCH
os.replace = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
with storage.locked(path := pathlib.Path(sys.argv[1])):
    storage.write_private(path, b"new")
"""


@posix
def test_a_killed_writer_leaves_the_old_file_and_the_next_one_tidies_up(path):
    assert python(KILLED, path).returncode == -signal.SIGKILL
    assert (path.read_bytes(), len(files.drafts_of(path))) == (b"old", 1)
    with storage.locked(path):
        assert files.drafts_of(path) == []


@posix
def test_a_symlink_is_written_through_and_shares_its_targets_lock(path, tmp_path, monkeypatch):
    (link := tmp_path / "link").symlink_to(path)
    storage.write_private(link, b"new")
    assert link.is_symlink() and path.read_bytes() == b"new"
    monkeypatch.setattr(storage, "LOCK_WAIT", 0.01)
    with storage.locked(path), pytest.raises(ConfigError, match="Cannot lock"), storage.locked(link):
        pass


def test_a_file_in_place_of_the_folder_is_named(path):
    with pytest.raises(ConfigError, match="Cannot write"):
        storage.write_private(path / "inside", b"new")


def test_a_watched_file_is_loaded_once_for_each_change(path):
    loads = []
    watched = files.Watched(path, lambda: loads.append(1) or (path.exists() and path.read_bytes()))
    for count in range(20):
        storage.write_private(path, b"...")  # so that the inode may come round again
        storage.write_private(path, b"%03d" % count)
        assert watched.get() == watched.get() == b"%03d" % count
    storage.write_private(path.with_name("other"), b"")
    watched.get()
    assert len(loads) == 20
    path.unlink()
    assert watched.get() is False


@pytest.mark.parametrize("name", ["", "../other", "a b"])
def test_an_apps_name_cannot_leave_its_directory(name):
    with pytest.raises(ConfigError, match="An app's name"):
        App(name)


def test_without_exarch_home_each_app_has_the_platforms_directories(monkeypatch):
    monkeypatch.delenv("EXARCH_HOME")
    assert "exarch" in App().directory("config").parts
    assert "synod" in App("synod").directory("config").parts


@pytest.mark.skipif(sys.platform == "win32", reason="modes")
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664])
def test_a_file_can_be_streamed_and_be_as_open_as_another(tmp_path, mode):
    (model := tmp_path / "model").touch()
    model.chmod(mode)
    files.replace_atomically(tmp_path / "new", iter([b"a", b"b"]), like=model)
    assert ((tmp_path / "new").read_bytes(), (tmp_path / "new").stat().st_mode & 0o777) == (b"ab", mode)
