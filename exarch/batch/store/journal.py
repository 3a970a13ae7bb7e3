"""The output file and the folder beside it, from the lock at the start of a run to the tidying at its end.

During a run, lines are only appended, in the order that rows finish. Every later step keeps each paid result in the
output, in the folder's `kept.jsonl`, or in both, so a kill between any two of them loses nothing.
"""

from __future__ import annotations

import logging
import os
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import chain, count
from pathlib import Path
from typing import IO, Any

from exarch._util.files import sync_folder
from exarch.batch.inputs.plan import Plan
from exarch.batch.store.durable import Appender, replace_lines
from exarch.batch.store.job import Job
from exarch.batch.store.recovery import Recovery, read_results
from exarch.batch.store.results import Results
from exarch.batch.store.spending import SENT, Spending, read_ledger, settled
from exarch.batch.store.spool import write_all
from exarch.errors import ConfigError
from exarch.storage import explained
from exarch.types.usage import Usage

log = logging.getLogger("exarch")
_BALLAST_PER_SLOT, _MOST_BALLAST = 64 * 1024, 16 * 1024 * 1024
_NOT_JSONL = (".csv", ".tsv", ".xlsx", ".xls", ".parquet")


def checked_out(out: str | os.PathLike[str]) -> Path:
    """The real path, so that two names for one file share its lock."""
    path = Path(os.path.realpath(os.path.expanduser(out)))
    if path.suffix.lower() in _NOT_JSONL:
        raise ConfigError(f"The output is JSON Lines, so call it {path.stem}.jsonl, not {path.name}.")
    with explained(f"read {path}"):
        if os.path.exists(out) and not path.is_file():
            raise ConfigError(f"{out} is not a plain file, so a run could not be resumed from it. Name a file.")
        next((line for _, line in read_results(path) if line), None)  # someone else's is refused before it is locked
    return path


class Journal:
    def __init__(self, out: Path, results: Results) -> None:
        self._out, self._results = out, results
        self._folder = out.with_name(f"{out.name}.exarch")
        self._kept, self._ledger, self._draft = (self._folder / name for name in ("kept.jsonl", "spent.jsonl", "draft"))
        self._ballast: IO[bytes] | None = None
        self._appended = False
        self._aside = threading.Lock()
        self.failure: ConfigError | None = None
        """Set once a write has failed, after which no more rows may be sent."""

    @contextmanager
    def opened(self, plan: Plan, jobs: Mapping[str | None, Job], slots: int, *, restart: bool) -> Iterator[None]:
        with ExitStack() as stack:
            with explained(f"open {self._out}"):
                stack.callback(self._lock().release)
                if restart or not self._out.exists():
                    self._put_away()
                self._recovery = Recovery(plan, jobs, self._results, self._out, self._kept)
                self.spending = self._spent_before()
                self._lines = stack.enter_context(closing(Appender(self._out)))
                sync_folder(self._out.parent)
                replace_lines(self._ledger, [self.spending.line()], self._draft)
                self._entries = stack.enter_context(self._ledger.open("ab", buffering=0))
            self._take_ballast(min(slots * _BALLAST_PER_SLOT, _MOST_BALLAST))
            stack.callback(self._drop_ballast)
            yield

    def _lock(self) -> Any:
        from filelock import FileLock, Timeout

        self._folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._folder / "lock", timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise ConfigError(f"Another run is writing {self._out}. Wait for it, or choose another file.") from None
        return lock

    def _put_away(self) -> None:
        """Begin a new job. The output goes first: whatever is found without it belongs to an earlier one."""
        if found := [path for path in (self._out, self._kept, self._ledger) if path.exists()]:
            folder = next(path for number in count(1) if not (path := self._folder / f"earlier-{number}").exists())
            folder.mkdir()
            for path in found:
                path.replace(folder / ("results.jsonl" if path == self._out else path.name))
            if found != [self._ledger]:
                log.warning("Starting again. The earlier results are in %s.", folder)

    def _spent_before(self) -> Spending:
        spending = read_ledger(self._ledger)
        if spending.usage.input + spending.usage.output < self._recovery.tokens:  # the output came without its folder
            spending = Spending()
            for data, line in chain(read_results(self._out), read_results(self._kept)):
                if line:
                    spending.add(Usage.from_json(line["usage"]), len(data))
        return spending

    def _take_ballast(self, size: int) -> None:
        """Hold some disk, to give back if it fills: the rows then in flight are paid for, and need the room."""
        try:
            self._ballast = tempfile.TemporaryFile(dir=self._folder, buffering=0)  # noqa: SIM115
            write_all(self._ballast, os.urandom(size))
        except OSError:
            self._drop_ballast()

    def _drop_ballast(self) -> None:
        if self._ballast:
            with suppress(OSError):
                self._ballast.close()

    def _fail(self, error: OSError) -> None:
        self._drop_ballast()
        self.failure = self.failure or ConfigError(
            f"Cannot write {self._out}: {error.strerror or error}. Put that right and run again to go on."
        )

    def sending(self) -> bool:
        """Note a request before it goes. False means that it must not."""
        return self._enter(SENT)

    def settle(self, usage: Usage, size: int) -> None:
        self._enter(settled(usage, size))

    def _enter(self, entry: bytes) -> bool:
        try:
            write_all(self._entries, b"\n" + entry)  # so it never runs on from a torn one, and needs no lock
        except OSError as error:
            self._fail(error)
        return self.failure is None

    def keep(self, line: bytes) -> None:
        self._appended = True
        try:
            self._lines.append(line)
            self._lines.sync()
        except OSError as error:
            self._fail(error)
            with suppress(OSError):
                self._set_aside([line])

    def _set_aside(self, lines: Iterable[bytes]) -> None:
        with self._aside, closing(Appender(self._kept)) as kept:
            for line in lines:
                kept.append(line)
            kept.sync()
        sync_folder(self._folder)

    def tidy(self) -> None:
        """Leave one line per row, in order. Call it once no row is in flight."""
        recovery = self._recovery
        self._drop_ballast()
        self._lines.close()
        self._entries.close()
        try:
            replace_lines(self._ledger, [self.spending.line()], self._draft)
            if recovery.removed:
                self._set_aside(recovery.rowless(only_new=True))
                log.warning("Results that no longer match a row: %s. They are in %s.", recovery.removed, self._kept)
            if self._appended or not recovery.tidy:
                replace_lines(self._out, chain(self._results.lines(), recovery.beyond()), self._draft)
            if next(recovery.rowless(), None):
                replace_lines(self._kept, recovery.rowless(), self._draft)
            else:
                self._kept.unlink(missing_ok=True)
        except OSError as error:
            self._fail(error)
