"""`Provider.map`."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from exarch.batch.inputs.files import InputFile
from exarch.batch.inputs.objects import index_of, read_objects
from exarch.batch.inputs.plan import Plan
from exarch.batch.inputs.prompts import Prompter
from exarch.batch.outputs.run import Run
from exarch.batch.running import RunOptions, require_count, run_plan
from exarch.types.completer import Completer


class MapOptions(RunOptions, total=False):
    system: str | None
    schema: Any
    limit: int | None
    attach: str | Sequence[str]
    """Columns that hold files' paths."""
    role_column: str | None
    roles: Mapping[str, Completer]


def map_rows(completer: Completer, rows: Any, template: str | None = None, **options: Unpack[MapOptions]) -> Run:
    if unknown := options.keys() - MapOptions.__optional_keys__:
        raise TypeError(f"map takes no {min(unknown)!r}. It takes {', '.join(sorted(MapOptions.__optional_keys__))}.")
    given: dict[str, Any] = dict(options)
    roles = given.pop("roles", None) or {}
    reading = {name: given.pop(name) for name in given.keys() - RunOptions.__optional_keys__}
    return run_plan(plan_rows(rows, template, roles=list(roles), **reading), {None: completer, **roles}, **given)


def plan_rows(
    rows: Any,
    template: str | None,
    *,
    system: str | None = None,
    schema: Any = None,
    limit: int | None = None,
    attach: str | Sequence[str] = (),
    role_column: str | None = None,
    roles: Sequence[str] = (),
) -> Plan:
    require_count("limit", limit)
    file = InputFile(Path(os.path.expanduser(rows))) if isinstance(rows, os.PathLike) else rows
    folder = file.source.parent if isinstance(file, InputFile) and isinstance(file.source, Path) else None
    prompter = Prompter(template, [attach] if isinstance(attach, str) else attach or (), role_column, roles, folder)
    records = file.records(prompter.wanted) if isinstance(file, InputFile) else read_objects(rows)
    return Plan(records, prompter, system, schema, limit, index_of(rows))
