"""`Provider.map`."""

import logging
from collections.abc import Mapping
from operator import length_hint
from typing import Any, Unpack

from exarch._util.interrupts import ctrl_c_raises
from exarch.batch.inputs.planning import RowOptions, plan_rows
from exarch.batch.outputs.run import Run
from exarch.batch.running import RunOptions, run_plan
from exarch.types.completer import Completer

log = logging.getLogger("exarch")
_READ_AT_ONCE = 1000
"""So few rows are all read, even after a cancel, and count as pending."""


class MapOptions(RunOptions, RowOptions, total=False):
    roles: Mapping[str, Completer]


def map_rows(completer: Completer, rows: Any, template: str | None = None, **options: Unpack[MapOptions]) -> Run:
    if unknown := options.keys() - MapOptions.__optional_keys__:
        raise TypeError(f"map takes no {min(unknown)!r}. It takes {', '.join(sorted(MapOptions.__optional_keys__))}.")
    given: dict[str, Any] = dict(options)
    roles = given.pop("roles", None) or {}
    reading = {name: given.pop(name) for name in given.keys() & RowOptions.__optional_keys__}
    cancel = None if 0 < length_hint(rows) <= _READ_AT_ONCE else given.get("cancel")
    with ctrl_c_raises():
        plan = plan_rows(rows, template, roles=list(roles), cancel=cancel, **reading)
    if cancel and cancel.cancelled:  # the rows are not all there, so the job's files are left alone
        given = {"cancel": cancel, "progress": False}
    run = run_plan(plan, {None: completer, **roles}, **given)
    if run.model_change:
        log.warning("%s", run.model_change)
    return run
