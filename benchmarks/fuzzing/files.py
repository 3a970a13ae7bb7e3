"""What is read back from disk: records, a batch's results, stored requests and shared limits."""

import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

import exarch
from benchmarks.fuzzing.mutation import chosen, lines
from exarch._util.clock import Clock
from exarch.chat.record import Record
from exarch.faults.reset import Bucket
from exarch.rations.holds import Scope
from exarch.rations.shared import FILE_NAME, SharedLimits
from exarch.rations.state import LimitState
from exarch.testing import scripted
from exarch.wire.reuse import disk_cache
from exarch.wire.reuse.template import Fragment, Template

_TEMPLATE = Template("/messages", {}, Fragment([(b'{"a":', 0, 0)], b","), {}, Fragment([], b"}"))


def record(data, folder):
    """A record is read, or refused with a message."""
    (folder / "record.jsonl").write_bytes(data)
    with suppress(exarch.ConfigError):
        Record(folder / "record.jsonl").read()


@cache
def _finished_job():
    folder = Path(tempfile.mkdtemp(prefix="exarch-fuzz-"))
    (rows := folder / "in.csv").write_text("text,n\na,1\n,2\nb,3\n")
    scripted('{"value": 1}', then="no").map(rows, "{text}", schema=int, out=folder / "out.jsonl", progress=False)
    return folder


def _job_files():
    return sorted(path.relative_to(_finished_job()) for path in _finished_job().rglob("*.json*") if path.is_file())


def results(data, folder):
    """With any one of its files changed, a job loads and exports, or is refused with a message."""
    job = shutil.copytree(_finished_job(), folder / "job", dirs_exist_ok=True)
    name, data = chosen(data, _job_files())
    (job / name).write_bytes(data)
    with suppress(exarch.ConfigError, exarch.InputError):
        run = exarch.load(job / "out.jsonl")
        str(run), [repr(result) for result in run], run.export(folder / "export.csv")


def stored_requests(data, folder):
    """An entry is what was written, or a miss. If the fuzzer forges the checksum, it must only not raise."""
    (path := folder / "entry").write_bytes(data)
    checksum, _, entry = data.partition(b"\n")
    assert disk_cache.read(path, []) in (None, _TEMPLATE) or checksum == disk_cache._checksum(path, entry)


def _stored_request():
    disk_cache.write(path := Path(tempfile.mkdtemp(prefix="exarch-fuzz-")) / "entry", [], _TEMPLATE)
    return path.read_bytes()


def _use(state):
    state.tick()
    if not isinstance(ticket := state.admit(100, 60), float | int) and hasattr(ticket, "sent_at"):
        state.accepted(ticket, [Bucket("tokens", 1000, 10, state.now + 5, 1)])
        state.settle(ticket, exarch.Usage(10, 5))


def shared_limits(data, folder):
    """Whatever another process has left in the store, this one goes on."""
    limits = _limits(folder)
    with closing(sqlite3.connect(folder / FILE_NAME)) as connection, connection:
        connection.execute("UPDATE limits SET state = ?", (data,))
    state = LimitState(Scope(), Clock())
    limits.entry("address", "key", "m").change(state, lambda: _use(state))


@cache
def _limits(folder):
    limits, state = SharedLimits(folder), LimitState(Scope(), Clock())
    limits.entry("address", "key", "m").change(state, lambda: _use(state))
    return limits


def _limit_states():
    state = LimitState(Scope(), Clock())
    _use(state)
    ticket = state.pace.take(100, state.now)
    yield lines(state.states()[1])
    state.settle(ticket, exarch.RefusedError("Slow down.", limit="rate"))
    yield lines(state.states()[1])


MESSAGES = [{"role": "user", "content": [{"type": "text", "text": "Hi"}]}, {"role": "assistant", "content": "Yes"}]
SEEDS = {
    record: [
        lines(
            {"type": "started", "version": 1, "account": "a", "model": "m", "via": ["x"], "messages": MESSAGES},
            {"type": "turn", "messages": MESSAGES, "usage": {"input": 1, "cost": 0.5, "unreported_turns": 0}},
            {"type": "shed", "count": 2},
            {"type": "window_narrowed", "window": 4096},
            {"type": "resumed", "account": "a", "model": "n", "system": "S"},
        )
    ],
    results: [bytes([at]) + (_finished_job() / name).read_bytes() for at, name in enumerate(_job_files())],
    stored_requests: [_stored_request()],
    shared_limits: list(_limit_states()),
}
