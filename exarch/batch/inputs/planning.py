"""From the caller's rows and options to a plan."""

import os
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any, TypedDict, Unpack

from exarch._util import jsonio
from exarch.batch.inputs.examples import example_turns
from exarch.batch.inputs.files import InputFile
from exarch.batch.inputs.objects import columns_of, index_of, read_objects
from exarch.batch.inputs.plan import Plan, Shared
from exarch.batch.inputs.prompts import Prompter
from exarch.batch.inputs.row import Record
from exarch.batch.inputs.source import Source
from exarch.batch.pilot.sampling import choose
from exarch.errors import ConfigError, InputError
from exarch.types.cancel import Cancel

MOST_SAMPLES, MOST_LOGPROBS = 100, 20
_OF_A_FILE = ("format", "encoding", "sheet", "header_line")


class RowOptions(TypedDict, total=False):
    system: str | None
    schema: Any
    examples: Iterable[tuple[Any, Any]] | os.PathLike[str] | None
    """Rows with their answers, which go before each row."""
    options: Mapping[str, Any] | None
    """Further OpenAI-style parameters, such as `seed`."""
    logprobs: int | None
    samples: int | None
    """How many answers each row gets."""
    sample: int | None
    """Send only this many rows, at random, and project the cost of all."""
    seed: int | None
    """Of that choice."""
    limit: int | None
    skip_rows: int | None
    """How many rows below the header are not data."""
    attach: str | Sequence[str]
    """Columns that hold files' paths."""
    role_column: str | None
    format: str | None
    encoding: str | None
    sheet: str | None
    header_line: int | None


def plan_rows(
    rows: Any,
    template: str | None,
    *,
    roles: Sequence[str] = (),
    cancel: Cancel | None = None,
    **given: Unpack[RowOptions],
) -> Plan:
    """If `cancel` ends the reading, the plan is `limited` to the rows that were read."""
    _check(given)
    reading: dict[str, Any] = {name: value for name in _OF_A_FILE if (value := given.get(name)) is not None}
    if isinstance(rows, os.PathLike):
        rows = InputFile(Path(os.path.expanduser(rows)), **reading)
    elif reading:
        raise InputError(f"{min(reading)} is for reading a file. Pass the file's Path as the rows, or leave it out.")
    attach = given.get("attach") or ()
    attach = [attach] if isinstance(attach, str) else attach
    prompter = Prompter(template, attach, given.get("role_column"), roles, _folder(rows))
    source = Source(given.get("samples") or 1, from_file=isinstance(rows, InputFile))
    plan = Plan(prompter, _shared(template, attach, given), source)
    records = rows.records(prompter.wanted) if isinstance(rows, InputFile) else read_objects(rows)
    _read(plan, records, given.get("skip_rows") or 0, given.get("limit"), cancel)
    source.path = rows.source.resolve() if _folder(rows) else None
    source.frame_columns = columns_of(rows)
    if (index := index_of(rows)) is not None:
        source.index = index[: len(plan) // plan.samples]
    if count := given.get("sample"):
        plan.chosen = choose(plan.blank, plan.samples, count, given.get("seed") or 0)
    return plan


def _read(plan: Plan, records: Generator[Record], skip: int, limit: int | None, cancel: Cancel | None) -> None:
    with closing(records):
        for number, record in enumerate(islice(records, limit and skip + limit), 1):
            plan.add(record, skip=number <= skip)
            if number - skip == limit or (cancel and cancel.cancelled):
                plan.limited = True
                break


def _folder(rows: Any) -> Path | None:
    return rows.source.parent if isinstance(rows, InputFile) and isinstance(rows.source, Path) else None


def _shared(template: str | None, attach: Sequence[str], given: RowOptions) -> Shared:
    examples: Any = given.get("examples")
    if isinstance(examples, os.PathLike):
        examples = InputFile(Path(os.path.expanduser(examples)), encoding=given.get("encoding"))
    schema, options = given.get("schema"), given.get("options")
    prompter = Prompter(template, attach, folder=_folder(examples))
    turns = () if examples is None else example_turns(examples, prompter, schema)
    return Shared(given.get("system"), schema, turns, dict(options) if options else None, given.get("logprobs"))


def _check(given: RowOptions) -> None:
    counts = {"samples": (1, MOST_SAMPLES), "logprobs": (0, MOST_LOGPROBS), "skip_rows": (0, None), "seed": (0, None)}
    for name, (least, most) in (dict.fromkeys(("limit", "sample", "header_line"), (1, None)) | counts).items():
        count: Any = given.get(name)
        if count is not None and (type(count) is not int or count < least or count > (most or count)):
            bounds = f"from {least} to {most}" if most else f"from {least} up"
            raise ConfigError(f"{name} must be a whole number {bounds}, not {count!r}.")
    if given.get("seed") is not None and not given.get("sample"):
        raise ConfigError('seed picks the rows of a sample. The model\'s own seed is an option: {"seed": 1}.')
    if not isinstance(system := given.get("system"), str | None):
        raise InputError(f"system takes text, not a {type(system).__name__}.")
    try:
        options = {**(given.get("options") or {})}
        jsonio.encode(options)
    except TypeError, ValueError:
        raise InputError('options takes a dict of plain values, such as {"seed": 1}.') from None
    if options.get("n", 1) != 1:
        raise InputError("A row keeps one answer of each request, so `n` would waste the others. Use samples instead.")
