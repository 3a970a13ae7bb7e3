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
from exarch.batch.store import lines
from exarch.batch.store.recovery import read_results
from exarch.batch.store.results import DONE, Results
from exarch.batch.store.spending import read_ledger
from exarch.batch.store.spool import Spool
from exarch.errors import ConfigError
from exarch.storage import explained
from exarch.types.schema import Schema
from exarch.types.usage import NOTHING_SPENT, Usage

_Row = tuple[bytes, int | None, Layout]
_UNKNOWN: _Row = (b"null", None, PLAIN)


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
        usage = sum((Usage.from_json(from_json(data)["usage"]) for data in saved), NOTHING_SPENT)
    run = Run(answers, usage)
    run.job = job or None
    return run


class _Lines:
    """After a kill they may be in any order, and a row may have several."""

    def __init__(self, out: Path) -> None:
        self.data, self.inputs = Spool(), Spool()
        self.rows, self.samples, self.source_lines, self.states = array("q"), array("q"), array("q"), bytearray()
        self.tokens = 0
        for data, line in read_results(out):
            if line and 0 <= line["row"] < MOST_ROWS and 0 <= line.get("sample", 0) < MOST_ROWS // (line["row"] + 1):
                self.data.append(data)
                self.data.shed()
                self.inputs.append(jsonio.encode(line["input"]))
                self.inputs.shed()
                self.rows.append(line["row"])
                self.samples.append(line.get("sample", 0))
                self.source_lines.append(line.get("line", 0))
                self.states.append(lines.state_of(line))
                self.tokens += line["usage"].get("input", 0) + line["usage"].get("output", 0)

    def __iter__(self) -> Iterator[bytes]:
        return (self.data[slot] for slot in range(len(self.rows)))


def _answers(saved: _Lines, inputs: Path, samples: int) -> Answers:
    source = Source(samples := max(samples, max(saved.samples, default=0) + 1))

    def add(row: _Row) -> None:
        source.from_file |= bool(row[1])
        for _ in range(samples):
            source.append(*row)

    for row in _saved_rows(inputs):
        add(row)
    known = len(source) // samples
    latest = array("q", [-1]) * (max(saved.rows, default=-1) + 1)
    for slot, number in enumerate(saved.rows):
        latest[number] = slot
    for slot in latest[known:]:
        add(_UNKNOWN if slot < 0 else (saved.inputs[slot], saved.source_lines[slot], PLAIN))
    results = Results(len(source))
    for slot, state in enumerate(saved.states):
        index = saved.rows[slot] * samples + saved.samples[slot]
        # A run that was killed leaves lines at the places that their rows had in an earlier input.
        is_its_row = (saved.rows[slot] >= known and latest[saved.rows[slot]] == slot) or (
            from_json(saved.inputs[slot]) == from_json(source[index])
        )
        if is_its_row and (state == DONE or results.states[index] != DONE):
            results.put(index, saved.data[slot], state)
            results.spool.shed()
    source.loaded = True
    return Answers(source, results)


def _saved_rows(path: Path) -> Iterator[_Row]:
    try:
        with path.open("rb") as file:
            layouts = [Layout(gap, tuple(map(tuple, kinds))) for gap, kinds in from_json(file.readline())["layouts"]]
            for data in file:
                line, layout, shown = data.rstrip()[1:-1].split(b",", 2)
                from_json(shown)
                yield shown, int(line), layouts[int(layout)]
    except FileNotFoundError:
        return
    except ValueError, TypeError, LookupError:
        raise ConfigError(f"{path} is damaged. Delete it, or run the job again.") from None
