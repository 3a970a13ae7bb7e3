"""Sends the rows that have no result. It owns the output, the budget and the holds, wherever the calls are made."""

from __future__ import annotations

import logging
import random
import threading
from collections import Counter, deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Literal

from exarch._util.clock import Clock, instant, local_time
from exarch._util.text import span
from exarch.batch.inputs.plan import Plan
from exarch.batch.run.breaker import Breaker
from exarch.batch.run.budget import Budget
from exarch.batch.run.outcome import Caller, Outcome
from exarch.batch.store import lines
from exarch.batch.store.job import Job
from exarch.batch.store.journal import Journal
from exarch.batch.store.results import DONE, FAILED, PENDING, Results
from exarch.batch.store.spending import Spending
from exarch.errors import CancelledError, InputError, RefusedError, TransientError
from exarch.types.cancel import Cancel

log = logging.getLogger("exarch")
StopKind = Literal["budget", "hold", "fault", "cancel"]
_NEAR = 60.0
"""A reset within this many seconds is ordinary pacing."""
_MOST_NEAR_REFUSALS = 8
_LONGEST_NAP = 1.0  # so that a laptop's sleep counts towards a hold
_TICK = 0.2


class Driver:
    def __init__(
        self,
        plan: Plan,
        jobs: Mapping[str | None, Job],
        results: Results,
        journal: Journal | None,
        budget: Budget,
        clock: Clock,
        *,
        wait: bool,
    ) -> None:
        self._plan, self._jobs, self._results, self._journal = plan, jobs, results, journal
        self._budget, self._clock, self._wait = budget, clock, wait
        self.spending = journal.spending if journal else Spending()
        self._queue = deque([*results.rows(PENDING), *results.rows(FAILED)])
        self._second_go: list[int] = []
        """Rows that met an outage. They go again at the end, if the service has answered others."""
        self._had_second_go: set[int] = set()
        self._refusals = Counter[int]()
        self._breaker = Breaker(has_worked=DONE in results.states)
        self._state = threading.Condition(threading.Lock())
        self._cancel, self._halt = Cancel(), Cancel()
        self._ended: list[threading.Event] = []
        self._ids = random.Random()
        self._told_until = 0.0
        self.held_until = 0.0
        self.succeeded = self.failed = 0
        """In this run."""
        self.stopped: StopKind | None = None
        self.reason = ""
        self.fault: BaseException | None = None

    def run(self, caller: Caller, concurrency: int, tick: Callable[[], object]) -> None:
        """An interrupt cancels the rows in flight and waits for them, unless a second one follows."""
        ended = self._ended
        try:
            for _ in range(min(concurrency, len(self._queue))):
                event = threading.Event()
                threading.Thread(target=self._work, args=(caller, event), name="exarch-batch", daemon=True).start()
                ended.append(event)
            for event in ended:
                while not event.wait(_TICK):
                    tick()
        except BaseException:
            self.cancel()
            for event in ended:
                event.wait()
            raise

    @property
    def idle(self) -> bool:
        return all(event.is_set() for event in self._ended)

    def cancel(self) -> None:
        """Safe in a signal handler. Whoever waits for the budget is woken by the rows that this ends."""
        self._stop("cancel", "The run was cancelled.")
        self._cancel.cancel()

    def _stop(self, kind: StopKind, reason: str, fault: BaseException | None = None) -> None:
        """Send no more. Rows in flight are paid for, so they finish."""
        if self.stopped is None:
            self.stopped, self.reason, self.fault = kind, reason, fault
        self._halt.cancel()

    def _work(self, caller: Caller, ended: threading.Event) -> None:
        try:
            while (row := self._next()) is not None:
                self._send(row, caller)
        except BaseException as error:
            self._stop("fault", str(error), error)
            with self._state:
                self._state.notify_all()
        finally:
            ended.set()

    def _next(self) -> int | None:
        plan = self._plan
        while not self.stopped:
            with self._state:
                if not self._queue and self.succeeded:
                    self._queue.extend(self._second_go)
                    self._second_go.clear()
                if self.stopped or not self._queue:
                    break
                if (pause := self.held_until - self._clock.now()) <= 0:
                    row = self._queue[0]
                    verdict = self._budget.admit(self.spending, row, plan.roles[row], plan.sizes[row])
                    if verdict is True:
                        return self._queue.popleft()
                    if verdict:
                        self._stop("budget", verdict)
                    else:
                        self._state.wait()
                    continue
            with suppress(CancelledError):
                self._clock.sleep(min(pause, _LONGEST_NAP), self._halt)
        return None

    def _send(self, row: int, caller: Caller) -> None:
        plan, journal = self._plan, self._journal
        try:
            request = plan.request(row)
            self._cancel.check()
            if journal and not journal.sending():
                raise CancelledError
        except (InputError, CancelledError) as error:
            outcome = Outcome.failed(error)
        else:
            outcome = caller(plan.roles[row], request, self._cancel)
            if journal:
                journal.settle(outcome.usage, plan.sizes[row])
        with self._state:
            self.spending.add(outcome.usage, plan.sizes[row])
            self._budget.settle(row, outcome)
            final = self._judge(row, outcome)
            self._state.notify_all()
        if final:
            self._record(row, outcome)
            if isinstance(outcome.error, TransientError) and row not in self._had_second_go:
                with self._state:
                    self._had_second_go.add(row)
                    self._second_go.append(row)
        if journal and journal.failure:
            raise journal.failure

    def _judge(self, row: int, outcome: Outcome) -> bool:
        """Whether the outcome is the row's result, and what it means for the others."""
        error = outcome.error
        if isinstance(error, CancelledError):
            return False
        if isinstance(error, RefusedError) and self._hold(row, error, handed_back=outcome.handed_back):
            self._queue.appendleft(row)
            return False
        if self._breaker.trips(error, failed_before=self._results.states[row] == FAILED):
            self._stop("fault", "The other rows would fail in the same way.", error)
        self.succeeded += error is None
        self.failed += (error is not None) - (row in self._had_second_go)
        return True

    def _hold(self, row: int, refusal: RefusedError, *, handed_back: bool) -> bool:
        """Pause every row until the reset. False if waiting is no use."""
        now = self._clock.now()
        if refusal.resets_at:
            until = refusal.resets_at.timestamp()
        elif refusal.limit == "allowance":
            self._stop("hold", str(refusal))
            return True
        elif handed_back:
            until = now + min(2.0 ** self._refusals[row], _NEAR)
        else:
            return False
        if not self._wait and until > now and (until - now > _NEAR or not handed_back):
            self._stop("hold", str(refusal))
            return True
        if until - now <= _NEAR:
            self._refusals[row] += 1
            if self._refusals[row] >= _MOST_NEAR_REFUSALS:
                return False
        elif until > self._told_until + _NEAR:
            self._told_until = until
            log.warning("Paused until %s, in %s. %s", local_time(instant(until)), span(until - now), refusal.summary)
        self.held_until = max(self.held_until, until)
        return True

    def _record(self, row: int, outcome: Outcome) -> None:
        plan, role = self._plan, self._plan.roles[row]
        line = lines.compose(
            self._ids.randbytes(8).hex(), row, plan.inputs[row], plan.keys[row], role, self._jobs[role], outcome
        )
        self._results.put(row, line, FAILED if outcome.error else DONE)
        if self._journal:
            self._journal.keep(line)
        self._results.spool.shed()
