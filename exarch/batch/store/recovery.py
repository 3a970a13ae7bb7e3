"""Finding the rows that earlier runs' results belong to, by content."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from pydantic_core import from_json

from exarch._util import jsonio
from exarch._util.text import one_line
from exarch.batch.inputs.plan import Plan
from exarch.batch.store import lines
from exarch.batch.store.job import Job
from exarch.batch.store.lines import Line
from exarch.batch.store.results import DONE, FAILED, SKIPPED, Results
from exarch.batch.store.saved_line import decode_line
from exarch.batch.store.spool import Spool
from exarch.errors import ConfigError

START_AGAIN = "Choose another output file, or start again with --restart (restart=True in code), which keeps a copy."


def _as_dict(data: bytes) -> Line:
    decode_line(data)
    line: Line = from_json(data)
    return line


def read_results(path: Path) -> Iterator[tuple[bytes, Line | None]]:
    return read_lines(path, _as_dict)


def read_lines[T](path: Path, decode: Callable[[bytes], T]) -> Iterator[tuple[bytes, T | None]]:
    """Each line of one of exarch's files, with None for one that is torn or blank. Any other file is refused."""
    if not path.exists():
        return
    with path.open("rb") as file:
        for number, raw in enumerate(file, 1):
            data = raw.removeprefix(b"\xef\xbb\xbf").strip() + b"\n"  # as an editor may have saved it
            try:
                line = decode(data)
            except ValueError, RecursionError:
                _refuse_unless_torn(data, path, number)
                yield data, None
            else:
                yield data, line
                if data != raw:
                    yield b"", None


def _refuse_unless_torn(data: bytes, path: Path, number: int) -> None:
    found = jsonio.decode_or_text(data)
    if isinstance(version := jsonio.dig(found, "exarch", "version"), int) and version > lines.VERSION:
        raise ConfigError(f"{path} has format version {version}, from a newer exarch. Upgrade exarch.") from None
    if not (isinstance(found, str) and lines.is_torn(data)):
        raise ConfigError(
            f"{path} is not a batch's output: exarch did not write line {number}, or it has been changed. "
            "Nothing was touched. Choose another output file, or remove that line."
        ) from None


class _Stray(NamedTuple):
    slot: int
    row: int
    key: str
    shown: int
    """A hash of the row as it was then."""
    state: int
    was_kept: bool


class Recovery:
    """Puts each result with its row. A paid one that has no row is never dropped."""

    def __init__(self, plan: Plan, jobs: Mapping[str | None, Job], results: Results, out: Path, kept: Path) -> None:
        self._plan, self._jobs, self._results, self._out = plan, jobs, results, out
        self._spool = Spool()
        self._strays: list[_Stray] = []
        self.tidy = True
        """The output is already what the run would end by writing."""
        self.tokens = 0
        # A kill can leave a line in both files.
        aside = {line["exarch"]["id"]: data for data, line in read_results(kept) if line}
        last = -1
        for data, line in read_results(out):
            if line:
                aside.pop(line["exarch"]["id"], None)
                self._take(data, line, was_kept=False)
            index = lines.index_of(line, plan.samples) if line else -1
            self.tidy &= index > last
            last = max(index, last)
        for data in aside.values():
            self._take(data, from_json(data), was_kept=True)
        for state in (DONE, FAILED):
            self._match(state, exactly=True)
            self._match(state, exactly=False)
        self._beyond = self._beyond_the_limit()
        self._strays = [stray for stray in self._strays if stray.state == DONE]
        self.removed = sum(not stray.was_kept for stray in self._strays)
        """How many results in the output have lost their row."""
        if self.removed > bool(plan) and DONE not in results.states and not self._beyond:
            raise ConfigError(f"None of the results in {out} is for a row of this input. {START_AGAIN}")

    def _take(self, data: bytes, line: Line, *, was_kept: bool) -> None:
        plan, stamp, state = self._plan, line["exarch"], lines.state_of(line)
        row = lines.index_of(line, plan.samples)
        self.tokens += line["usage"].get("input", 0) + line["usage"].get("output", 0)
        job = self._jobs.get(line["role"])
        if job and (job.model != line["model"] or job.marks != stamp["job"]):
            if state == DONE:
                changes = one_line(" and ".join(job.differences(Job(line["model"], stamp["job"]))))
                raise ConfigError(f"{self._out} holds results from {changes}, which would be mixed in. {START_AGAIN}")
            self.tidy = False
            return
        key = stamp["key"] if job is None or stamp.get("max_tokens", job.max_tokens) == job.max_tokens else ""
        in_place = 0 <= row < len(plan) and plan.keys[row] == key and lines.is_in_place(line, plan, row)
        if in_place and self._results.states[row] < DONE and (state == SKIPPED) == plan.blank[row]:
            self._results.put(row, data, state)
            self._results.spool.shed()
            self.tidy &= not was_kept
        else:
            shown = hash(jsonio.encode(line["input"]))
            self._strays.append(_Stray(self._spool.append(data), row, key, shown, state, was_kept))
            self._spool.shed()
            self.tidy &= was_kept

    def adopt(self, rowless: list[bytes]) -> list[bytes]:
        """Take on results that have no row, and give those that were not here already."""
        known = {from_json(self._spool[stray.slot])["exarch"]["id"] for stray in self._strays}
        new = [data for data in rowless if from_json(data)["exarch"]["id"] not in known]
        self._strays += [_Stray(self._spool.append(data), -1, "", 0, DONE, was_kept=True) for data in new]
        return new

    def _match(self, state: int, *, exactly: bool) -> None:
        """Rows that send the same thing can share out its results, but each takes its own first."""
        plan, results = self._plan, self._results
        waiting: dict[object, list[_Stray]] = defaultdict(list)
        for stray in sorted(self._strays, key=lambda stray: (stray.was_kept, stray.row), reverse=True):
            if stray.state == state:
                waiting[(stray.key, stray.shown) if exactly else stray.key].append(stray)
        taken = set()
        for row, key in enumerate(plan.keys if waiting else ()):
            if (
                results.states[row] < state
                and not plan.blank[row]
                and (found := waiting.get((key, hash(plan.inputs[row])) if exactly else key))
            ):
                taken.add(slot := found.pop().slot)
                results.put(row, lines.moved(self._spool[slot], plan, row), state)
                results.spool.shed()
                self.tidy = False
        self._strays = [stray for stray in self._strays if stray.slot not in taken]

    def _beyond_the_limit(self) -> list[_Stray]:
        """Rows past a limit were not read, so their lines stay in the output."""
        best: dict[int, _Stray] = {}
        for stray in self._strays if self._plan.limited else ():
            is_better = stray.state == DONE or stray.row not in best or best[stray.row].state != DONE
            if stray.row >= len(self._plan) and not stray.was_kept and is_better:
                best[stray.row] = stray
        self._strays = [stray for stray in self._strays if best.get(stray.row) is not stray]
        return [best[row] for row in sorted(best)]

    def beyond(self) -> Iterator[bytes]:
        return (self._spool[stray.slot] for stray in self._beyond)

    def rowless(self, *, only_new: bool = False) -> Iterator[bytes]:
        return (self._spool[stray.slot] for stray in self._strays if not (only_new and stray.was_kept))
