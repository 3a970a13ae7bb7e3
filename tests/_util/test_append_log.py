import errno
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from exarch._util import append_log
from exarch._util.append_log import AppendLog


@pytest.fixture
def path(tmp_path):
    return tmp_path / "log.jsonl"


def test_writers_never_mix_their_lines(path):
    def write(letter):
        with AppendLog(path) as log:
            for _ in range(100):
                log.append(letter * 50 + b"\n" + letter + b"\n")

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, [b"a", b"b", b"c"]))
    lines = path.read_bytes().split()
    assert len(lines) == 600
    assert all(first == second * 50 for first, second in zip(lines[::2], lines[1::2], strict=True))


def test_a_line_does_not_run_on_from_one_that_a_kill_tore(path):
    path.write_bytes(b"whole\ntor")
    with AppendLog(path) as log:
        assert (log.torn, log.size) == (True, 9)
        log.append(b"next\n")
        log.sync()
        assert (log.torn, log.size) == (False, 15)
    assert path.read_bytes() == b"whole\ntor\nnext\n"


def test_nor_from_one_that_a_full_disk_tore(path, monkeypatch):
    def filling(file, data):
        file.write(data[:2])
        raise OSError(errno.ENOSPC, "No space left on device")

    with AppendLog(path) as log:
        with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
            patch.setattr(append_log, "write_all", filling)
            log.append(b"first\n")
        log.append(b"second\n")
    assert path.read_bytes() == b"fi\nsecond\n"


@pytest.mark.skipif(sys.platform == "win32", reason="modes")
def test_a_new_log_is_owner_only(path):
    AppendLog(path).close()
    assert path.stat().st_mode & 0o777 == 0o600
