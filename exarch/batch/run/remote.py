"""Making the calls on a Dask cluster, or any other executor. It schedules them; the driver only counts and holds."""

from __future__ import annotations

import logging
import os
import pickle
import socket
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from exarch.batch.run.outcome import Caller, Outcome, call
from exarch.chat.tools import Function
from exarch.errors import CancelledError, ConfigError, InputError, RefusedError
from exarch.types.cancel import Cancel
from exarch.types.completer import Completer
from exarch.types.deltas import Delta, Retry
from exarch.types.request import Request
from exarch.types.usage import NOTHING_SPENT, UNREPORTED, Usage

log = logging.getLogger("exarch")
_STARTS = "exarch-starts"
_CONNECT_TIMEOUT = 10


@contextmanager
def remote_caller(
    executor: Any, completers: Mapping[str | None, Completer], tools: Sequence[Function]
) -> Iterator[tuple[Caller, int | None]]:
    """A caller, and how many calls the executor can make at once if it says."""
    if isinstance(executor, Executor):
        yield _Remote(executor.submit, completers, tools, shared=isinstance(executor, ThreadPoolExecutor)), None
        return
    with ExitStack() as stack:
        client = _client(executor, stack)
        topic = f"{_STARTS}-{os.urandom(6).hex()}"
        # Not get_executor(), whose futures never end if the scheduler dies as a result is fetched.
        caller = _Remote(partial(client.submit, pure=False), completers, tools, topic)
        client.subscribe_topic(topic, caller.hear_start)
        stack.callback(lambda: client.status == "running" and client.unsubscribe_topic(topic))
        if not (threads := sum(client.nthreads().values())):
            log.warning("The Dask cluster has no workers yet. The rows will wait for one.")
        yield caller, threads or None


def _client(executor: Any, stack: ExitStack) -> Any:
    if hasattr(executor, "subscribe_topic"):
        return executor
    if not (isinstance(executor, str) or hasattr(executor, "scheduler_address")):
        raise ConfigError("executor takes a Dask client, cluster or address, or a concurrent.futures.Executor.")
    try:
        from distributed import Client
    except ImportError:
        raise ConfigError("Running on Dask needs the `dask` extra: pip install 'dask[distributed]'.") from None
    try:
        return stack.enter_context(Client(executor, timeout=_CONNECT_TIMEOUT, set_as_default=False))
    except (OSError, ValueError) as error:
        raise ConfigError(f"Cannot reach the Dask scheduler: {error}. Check that it runs at that address.") from None


class _Remote:
    def __init__(
        self,
        submit: Callable[..., Any],
        completers: Mapping[str | None, Completer],
        tools: Sequence[Function],
        topic: str | None = None,
        shared: bool = False,
    ) -> None:
        self._submit, self._tools, self._topic = submit, tools, topic
        # A worker unpickles each once per run, and so connects once. Threads share the driver's own.
        run = os.urandom(8)
        self._completers = {role: one if shared else pickle.dumps((run, one)) for role, one in completers.items()}
        self._starts: dict[str, set[str]] = {}

    def hear_start(self, event: tuple[float, Sequence[str]]) -> None:
        _, (task, start) = event
        self._starts.get(task, set()).add(start)

    def __call__(self, role: str | None, request: Request, cancel: Cancel) -> Outcome:
        task = os.urandom(8).hex()
        starts = self._starts[task] = set()
        try:
            outcome, start = self._outcome(cancel, self._completers[role], request, self._tools, self._topic, task)
        finally:
            del self._starts[task]
        # Dask runs a dead worker's task again without a word, but the service may have billed the first try.
        if lost := len(starts - {start}) - (start is None and bool(starts)):
            outcome.usage += Usage(unreported=lost)
        return outcome

    def _outcome(self, cancel: Cancel, *arguments: Any) -> tuple[Outcome, str | None]:
        future, ended = None, Future[None]()
        try:
            future = self._submit(exarch_row, *arguments)
            future.add_done_callback(lambda _: ended.set_result(None))
            cancel.result(ended)
            return future.result()  # type: ignore[no-any-return]
        except CancelledError as error:
            if future:
                future.cancel()
            return Outcome(UNREPORTED, error=error), None
        except Exception as error:
            if type(error).__name__ == "KilledWorker":  # this row's workers died, time after time
                return Outcome.crashed(error), None
            advice = "The executor cannot run the rows. Check that it is up, with exarch on every worker. "
            outcome = Outcome.crashed(error, ConfigError, advice)
            return (outcome if future else replace(outcome, usage=NOTHING_SPENT)), None


@lru_cache(maxsize=32)
def _unpickled(data: bytes) -> Any:
    return pickle.loads(data)[1]


def exarch_row(
    completer: Completer | bytes, request: Request, tools: Sequence[Function], topic: str | None, task: str
) -> tuple[Outcome, str]:
    """Runs on a worker. The name is what Dask's dashboard shows."""
    start, cancel, refusals = os.urandom(8).hex(), Cancel(), list[RefusedError]()
    if topic:
        from distributed import get_worker

        get_worker().log_event(topic, [task, start])

    def hand_back(delta: Delta) -> None:
        if isinstance(delta, Retry) and isinstance(delta.cause, RefusedError):
            refusals.append(delta.cause.detached())
            cancel.cancel()

    # Starting a row again would run its tools twice, so such a row waits where it is.
    listener: Callable[[Delta], None] | None = None if tools else hand_back
    outcome = call(
        _unpickled(completer) if isinstance(completer, bytes) else completer, request, cancel, tools, listener
    )
    if refusals:
        outcome.error, outcome.handed_back = refusals[0], True
    elif isinstance(outcome.error, ConfigError) and not isinstance(outcome.error, InputError):
        where = f"The worker on {socket.gethostname()} uses its own accounts and keys, and could not connect."
        outcome.error = ConfigError(f"{where} {outcome.error}")
    return outcome, start
