"""One row, on an executor's worker."""

import os
import pickle
import socket
from functools import lru_cache
from typing import Any, NamedTuple

from exarch.batch.cap.budget import OverBudgetError
from exarch.batch.cap.row_limit import RowLimit
from exarch.batch.run.local import Tools, call
from exarch.batch.run.outcome import Outcome
from exarch.batch.store.amount import ZERO
from exarch.errors import ConfigError, InputError, RefusedError
from exarch.types.cancel import Cancel
from exarch.types.completer import Completer
from exarch.types.deltas import Delta, Retry
from exarch.types.request import Request

_cancels: dict[str, Cancel] = {}


class Ending(NamedTuple):
    outcome: Outcome
    start: str | None = None
    """Tells this run of the task from any that died."""
    limit: RowLimit | None = None
    """What it used of its part of the cap, if that is known."""


def cancel_rows(run: str) -> None:
    """End that run's rows in this process."""
    _cancel_of(run).cancel()


def _cancel_of(run: str) -> Cancel:
    return _cancels.setdefault(run, Cancel())


@lru_cache(maxsize=32)
def _unpickled(data: bytes) -> Any:
    return pickle.loads(data)[1]


def exarch_row(
    completer: Completer | bytes, request: Request, tools: Tools, topic: str | None, run: str, task: str
) -> Ending:
    """The name is what Dask's dashboard shows."""
    start, limit = os.urandom(8).hex(), request.spend_limit
    if topic:
        from distributed import get_worker

        get_worker().log_event(topic, [task, start])
    local = _unpickled(completer) if isinstance(completer, bytes) else completer
    if not isinstance(limit, RowLimit):
        return Ending(_outcome(local, request, tools, run), start)
    if not topic:
        return Ending(_outcome(local, request, tools, run), start, limit)
    from distributed import Event

    # Dask runs a dead worker's task again, but the first try may have spent this task's part of the cap.
    begun = Event(f"exarch-{task}")
    try:
        if begun.is_set():
            return Ending(Outcome.failed(OverBudgetError(needed=ZERO)), start)
        begun.set()
        return Ending(_outcome(local, request, tools, run), start, limit)
    finally:
        begun.clear()


def _outcome(completer: Completer, request: Request, tools: Tools, run: str) -> Outcome:
    cancel, refusals = Cancel(), list[RefusedError]()

    def hand_back(delta: Delta) -> None:
        if isinstance(delta, Retry) and isinstance(delta.cause, RefusedError):
            refusals.append(delta.cause.detached())
            cancel.cancel()

    _cancel_of(run).watch(cancel.cancel)
    try:
        # Starting a row again would run its tools twice, so such a row waits where it is.
        outcome = call(completer, request, cancel, tools, None if tools else hand_back)
    finally:
        _cancel_of(run).unwatch(cancel.cancel)
    if refusals:
        outcome.error, outcome.handed_back = refusals[0], True
    elif isinstance(outcome.error, ConfigError) and not isinstance(outcome.error, InputError):
        where = f"The worker on {socket.gethostname()} uses its own accounts and keys, and could not connect."
        outcome.error = ConfigError(f"{where} {outcome.error}")
    return outcome
