"""Opening a job's results again, from its files alone."""

import os
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from exarch._util import jsonio
from exarch.batch.inputs.plan import MOST_ROWS
from exarch.batch.inputs.row import PLAIN, Layout
from exarch.batch.inputs.source import Source
from exarch.batch.outputs.answers import Answers
from exarch.batch.outputs.description import INPUT, read_description
from exarch.batch.outputs.run import Run
from exarch.batch.store.recovery import read_lines
from exarch.batch.store.results import DONE, Results
from exarch.batch.store.saved_line import SavedAnswer, decode_answer, decode_count, decode_line
from exarch.batch.store.spending import read_ledger
from exarch.batch.store.spool import Spool
from exarch.errors import ConfigError
from exarch.storage import explained
from exarch.types.schema import Schema
from exarch.types.usage import NOTHING_SPENT

_UNKNOWN = b"null"


def load(path: str | os.PathLike[str], schema: Any = None) -> Run:
    """The results in a batch's output. It needs no account and changes nothing, so the job may be running.

    Values are plain JSON, unless `schema` gives their type.
    """
    out = Path(os.path.realpath(os.path.expanduser(path)))
    folder = out.with_name(f"{out.name}.exarch")
    if schema is not None:
        Schema.of(schema)
    with explained(f"read {path}"):
        out.stat()
        job, saved, usage = read_description(folder), _Lines(out), read_ledger(folder / "spent.jsonl").usage
        last: Any = (job.get("runs") or [None])[-1]
        answers = _answers(saved, folder / INPUT, jsonio.dig(last, "samples") or 1)
    answers.schema = job.get("schema") if schema is None else schema
    if usage.input + usage.output < saved.tokens:  # the output came without its folder
        usage = sum((saved[slot].usage.restored() for slot in range(len(saved.rows))), NOTHING_SPENT)
    run = Run(answers, usage)
    run.job = job or None
    return run


class _Lines:
    """After a kill they may be in any order, and a row may have several."""

    def __init__(self, out: Path) -> None:
        self.data = Spool()
        self.rows, self.samples, self.source_lines, self.states = array("q"), array("q"), array("q"), bytearray()
        self.tokens: float = 0
        for data, line in read_lines(out, decode_line):
            if line and 0 <= line.row < MOST_ROWS and line.sample < MOST_ROWS // (line.row + 1):
                self.data.keep(data)
                self.rows.append(line.row)
                self.samples.append(line.sample)
                self.source_lines.append(line.line)
                self.states.append(line.state)
                self.tokens += (line.usage.input or 0) + (line.usage.output or 0)

    def __getitem__(self, slot: int) -> SavedAnswer:
        return decode_answer(self.data[slot])


def _answers(saved: _Lines, inputs: Path, samples: int) -> Answers:
    source = Source(samples := max(samples, max(saved.samples, default=0) + 1))

    def add(shown: bytes, line: int | None, layout: Layout = PLAIN) -> None:
        source.from_file |= bool(line)
        for _ in range(samples):
            source.append(shown, line, layout)

    for row in _saved_rows(inputs):
        add(*row)
    known = len(source) // samples
    latest = array("q", [-1]) * (max(saved.rows, default=-1) + 1)
    for slot, number in enumerate(saved.rows):
        latest[number] = slot
    for slot in latest[known:]:
        if slot < 0:
            add(_UNKNOWN, None)
        else:  # only a sample that has no line is shown from the source
            add(jsonio.encode(saved[slot].input) if samples > 1 else _UNKNOWN, saved.source_lines[slot])
    results = Results(source)
    results.spool = saved.data

    def is_its_row(slot: int, number: int) -> bool:
        """A run that was killed leaves lines at the places that their rows had in an earlier input."""
        if number < known:
            shown = source[number * samples]
            as_written = saved.data[slot].startswith(b'{"row":%d,"input":%b,' % (number, shown))
            return as_written or bool(saved[slot].input == from_json(shown))
        return slot == latest[number] or saved[slot].input == saved[latest[number]].input

    for slot, (number, sample, state) in enumerate(zip(saved.rows, saved.samples, saved.states, strict=True)):
        index = number * samples + sample
        if is_its_row(slot, number) and (state == DONE or results.states[index] != DONE):
            results.place(index, slot, state)
    source.loaded = True
    return Answers(source, results)


def _saved_rows(path: Path) -> Iterator[tuple[bytes, int, Layout]]:
    try:
        with path.open("rb") as file:
            layouts = [Layout(gap, tuple(map(tuple, kinds))) for gap, kinds in from_json(file.readline())["layouts"]]
            for data in file:
                line, layout, shown = data.rstrip()[1:-1].split(b",", 2)
                from_json(shown)
                yield shown, decode_count(line), layouts[decode_count(layout)]
    except FileNotFoundError:
        return
    except ValueError, TypeError, LookupError:
        raise ConfigError(f"{path} is damaged. Delete it, or run the job again.") from None
