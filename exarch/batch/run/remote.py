"""Making the calls on a Dask cluster, or any other executor. It schedules them; the driver only counts and holds."""

import logging
import os
import pickle
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from copy import replace
from functools import partial
from typing import Any

from exarch._util.threads import in_background
from exarch.batch.cap.budget import OverBudgetError
from exarch.batch.cap.row_limit import RowLimit
from exarch.batch.run.local import Tools, links_of
from exarch.batch.run.outcome import Caller, Outcome
from exarch.batch.run.worker import Ending, cancel_rows, exarch_row
from exarch.batch.store.amount import ZERO
from exarch.errors import CancelledError, ConfigError
from exarch.types.cancel import Cancel
from exarch.types.completer import Completer
from exarch.types.request import Request
from exarch.types.usage import NOTHING_SPENT, UNREPORTED, Usage

log = logging.getLogger("exarch")
_STARTS = "exarch-starts"
_CONNECT_TIMEOUT, _CANCEL_PATIENCE = 10, 0.1


@contextmanager
def remote_caller(
    executor: Any, completers: Mapping[str | None, Completer], tools: Tools, cancel: Cancel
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
        # The workers are told on another thread, since a cancel must not wait for the cluster.
        told: list[Future[Any]] = []
        cancel.watch(tell := lambda: told.append(in_background(partial(client.run, cancel_rows, caller.run))))
        stack.callback(wait, told, _CANCEL_PATIENCE)
        stack.callback(cancel.unwatch, tell)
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
        tools: Tools,
        topic: str | None = None,
        shared: bool = False,
    ) -> None:
        self._submit, self._tools, self._topic, self._shared = submit, tools, topic, shared
        self._local, self.run = completers, os.urandom(8).hex()
        # A worker unpickles each once per run, and so connects once. Threads share the driver's own.
        self._sent = {role: one if shared else pickle.dumps((self.run, one)) for role, one in completers.items()}
        self._starts: dict[str, set[str]] = {}
        self._learning = threading.Lock()
        self._usual_need = ZERO

    def hear_start(self, event: tuple[float, Sequence[str]]) -> None:
        _, (task, start) = event
        self._starts.get(task, set()).add(start)

    def __call__(self, role: str | None, request: Request, cancel: Cancel) -> Outcome:
        if self._shared or not isinstance(limit := request.spend_limit, RowLimit):
            return self._once(role, request, cancel).outcome
        links = links_of(self._local[role])
        if limit.budget.must_learn(links, request):
            with self._learning:
                if limit.budget.must_learn(links, request):
                    return self._within(limit, role, request, cancel)
        return self._within(limit, role, request, cancel)

    def _within(self, limit: RowLimit, role: str | None, request: Request, cancel: Cancel) -> Outcome:
        """A worker cannot ask for more money, so a row that needs more than its part starts again with that."""
        needed, usage = self._usual_need, NOTHING_SPENT
        while True:
            try:
                part, held = limit.budget.split_off(needed, cancel)
            except CancelledError as error:
                return Outcome(usage, error=error)
            used: RowLimit | None = RowLimit(part)
            try:
                limit.reserve(held)
                outcome, _, used = self._once(role, replace(request, spend_limit=used), cancel)
            except CancelledError as error:  # the ledger cannot be written
                outcome = Outcome.failed(error)
            finally:
                limit.absorb(held, used)
            usage = outcome.usage = usage + outcome.usage
            if not (isinstance(outcome.error, OverBudgetError) and outcome.error.needed):
                return outcome
            needed = outcome.error.needed + (used.spent if used else ZERO)
            if not usage:
                self._usual_need = needed

    def _once(self, role: str | None, request: Request, cancel: Cancel) -> Ending:
        task = os.urandom(8).hex()
        starts = self._starts[task] = set()
        try:
            ending = self._ending(cancel, self._sent[role], request, self._tools, self._topic, self.run, task)
        finally:
            del self._starts[task]
        # Dask runs a dead worker's task again without a word, but the service may have billed the first try.
        if lost := len(starts - {ending.start}) - (ending.start is None and bool(starts)):
            ending.outcome.usage += Usage(unreported=lost)
        return ending

    def _ending(self, cancel: Cancel, *arguments: Any) -> Ending:
        future, ended = None, Future[None]()
        try:
            future = self._submit(exarch_row, *arguments)
            future.add_done_callback(lambda _: ended.set_result(None))
            try:
                cancel.result(ended)
            except CancelledError:
                cancel_rows(self.run)
                if not self._shared:
                    raise
                if future.cancel():
                    return Ending(Outcome.failed(CancelledError()))
            return future.result()  # type: ignore[no-any-return]
        except CancelledError as error:
            if future:
                future.cancel()
            return Ending(Outcome(UNREPORTED, error=error))
        except Exception as error:
            if type(error).__name__ == "KilledWorker":  # this row's workers died, time after time
                return Ending(Outcome.crashed(error))
            advice = "The executor cannot run the rows. Check that it is up, with exarch on every worker. "
            outcome = Outcome.crashed(error, ConfigError, advice)
            return Ending(outcome if future else replace(outcome, usage=NOTHING_SPENT))
