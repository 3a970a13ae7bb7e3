"""Sends rows live. It owns the output, the budget and the holds, wherever the calls are made."""

import logging
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable
from contextvars import copy_context

from exarch._util.clock import instant, local_time
from exarch._util.text import span
from exarch.batch.cap.budget import OverBudgetError
from exarch.batch.cap.row_limit import RowLimit
from exarch.batch.run.breaker import Breaker
from exarch.batch.run.outcome import Caller, Outcome
from exarch.batch.run.state import RunState
from exarch.batch.store.amount import ZERO
from exarch.batch.store.results import DONE, FAILED
from exarch.batch.store.spending import Doubt
from exarch.errors import CancelledError, InputError, RefusedError, TransientError

log = logging.getLogger("exarch")
_NEAR = 60.0
"""A reset within this many seconds is ordinary pacing."""
_MOST_NEAR_REFUSALS = 8
_TICK = 0.2


class Driver:
    def __init__(self, state: RunState, caller: Caller, concurrency: int, tick: Callable[[], object]) -> None:
        self._state, self._caller, self._concurrency, self._tick = state, caller, concurrency, tick
        self._queue = deque[int]()
        self._second_go: list[int] = []
        """Rows that met an outage. They go again at the end, if the service has answered others."""
        self._had_second_go: set[int] = set()
        self._refusals = Counter[int]()
        self._breaker = Breaker(has_worked=DONE in state.results.states)
        self._lock = threading.Lock()
        self._ended: list[threading.Event] = []
        self._extra_workers = 0
        """One for each that is idle, because its long answer waits for room under the cap."""
        self._told_until = 0.0
        self._too_long: OverBudgetError | None = None
        """Met by an answer that outgrew what is left. Shorter ones may still fit."""

    def run(self, rows: Iterable[int]) -> None:
        """An interrupt cancels the rows in flight and waits for them, unless a second one follows."""
        state, ended = self._state, self._ended
        self._queue = deque(rows)
        if state.budget:
            state.budget.make_up_for_waiting = self._add_extra_worker
        try:
            for _ in range(min(self._concurrency, len(self._queue))):
                self._start_worker()
            for event in ended:
                while not event.wait(_TICK):
                    self._tick()
        except BaseException:
            state.cancel()
            for event in ended:
                event.wait()
            raise
        if self._too_long:
            state.stop("budget", str(self._too_long))

    @property
    def idle(self) -> bool:
        return all(event.is_set() for event in self._ended)

    def _start_worker(self) -> None:
        work = (self._work, ended := threading.Event())
        threading.Thread(target=copy_context().run, args=work, name="exarch-batch", daemon=True).start()
        self._ended.append(ended)

    def _extra_workers_wanted(self) -> int:
        return min(self._state.budget.answers_waiting, self._concurrency) if self._state.budget else 0

    def _add_extra_worker(self) -> None:
        with self._lock:
            if not self._queue or self._state.stopped or self._extra_workers >= self._extra_workers_wanted():
                return
            self._extra_workers += 1
        self._start_worker()

    def _work(self, ended: threading.Event) -> None:
        try:
            while (row := self._next()) is not None:
                self._send(row)
        except BaseException as error:
            self._state.stop("fault", str(error), error)
        finally:
            ended.set()

    def _next(self) -> int | None:
        state = self._state
        while self._queue and state.held_until and state.nap(state.held_until):
            pass
        with self._lock:
            if self._extra_workers and self._extra_workers > self._extra_workers_wanted():
                self._extra_workers -= 1
                return None
            if not self._queue and state.succeeded:
                self._queue.extend(self._second_go)
                self._second_go.clear()
            if state.budget:
                state.budget.rows_to_start = len(self._queue)
            return self._queue.popleft() if self._queue and not state.stopped else None

    def _send(self, row: int) -> None:
        state, journal = self._state, self._state.journal
        limit = RowLimit(state.budget, journal.reserve if journal else None) if state.budget else None
        try:
            request = state.plan.request(row, limit)
            state.cancelled.check()
            if journal and not limit:
                journal.sending()
        except (InputError, CancelledError) as error:
            outcome = Outcome.failed(error)
        else:
            outcome = self._caller(state.plan.roles[row], request, state.cancelled)
            self._count_spending(outcome, limit)
        with self._lock:
            final = self._judge(row, outcome, limit)
        if final:
            state.record(row, outcome)
            if isinstance(outcome.error, TransientError) and row not in self._had_second_go:
                with self._lock:
                    self._had_second_go.add(row)
                    self._second_go.append(row)
            elif state.in_order:
                state.in_order.ended(row)
        if journal and journal.failure:
            raise journal.failure

    def _count_spending(self, outcome: Outcome, limit: RowLimit | None) -> None:
        state, usage = self._state, outcome.usage
        doubt = limit.doubt(usage) if limit else Doubt.unbounded(usage)
        if state.journal and not (limit and limit.reserved is ZERO):
            state.journal.settle(usage, doubt, limit.reserved if limit else None)
        with self._lock:
            state.spending.add(usage, doubt)
            state.spent += usage
        if limit:
            limit.budget.release(limit.spent)

    def _judge(self, row: int, outcome: Outcome, limit: RowLimit | None) -> bool:
        """Whether the outcome is the row's result, and what it means for the others."""
        state, error = self._state, outcome.error
        if isinstance(error, OverBudgetError):
            if limit and limit.was_cut and error.needed:
                self._too_long = error
            else:
                state.stop("budget", str(error))
        if isinstance(error, CancelledError):
            return False
        if isinstance(error, RefusedError) and self._hold(row, error, handed_back=outcome.handed_back):
            self._queue.appendleft(row)
            return False
        if self._breaker.trips(error, failed_before=state.results.states[row] == FAILED):
            state.stop("fault", "The other rows would fail in the same way.", error)
        state.count(row, outcome)
        return True

    def _hold(self, row: int, refusal: RefusedError, *, handed_back: bool) -> bool:
        """Pause every row until the reset. False if waiting is no use."""
        from exarch.faults.retrying import backoff

        state, now = self._state, self._state.clock.now()
        if refusal.resets_at:
            until = refusal.resets_at.timestamp()
        elif refusal.limit == "allowance":
            state.stop("hold", str(refusal))
            return True
        elif handed_back:
            until = now + backoff(self._refusals[row] + 1, 2.0, _NEAR)
        else:
            return False
        if not state.wait and until > now and (until - now > _NEAR or not handed_back):
            state.stop("hold", str(refusal))
            return True
        if until - now <= _NEAR:
            self._refusals[row] += 1
            if self._refusals[row] >= _MOST_NEAR_REFUSALS:
                return False
        elif until > self._told_until + _NEAR:
            self._told_until = until
            log.warning("Paused until %s, in %s. %s", local_time(instant(until)), span(until - now), refusal.summary)
        state.held_until = max(state.held_until, until)
        return True
