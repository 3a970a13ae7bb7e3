"""The gate that every request for one model of one account passes."""

from __future__ import annotations

import logging
import threading
from collections import deque
from collections.abc import Callable, Mapping

from exarch._util.clock import Clock
from exarch._util.text import span
from exarch._util.threads import Guarded
from exarch.errors import RefusedError
from exarch.faults.reset import buckets
from exarch.faults.verdict import Site
from exarch.rations.allowance import Allowance
from exarch.rations.holds import Hold, Scope
from exarch.rations.pace import POLL, Pace, Ticket
from exarch.types.cancel import Cancel
from exarch.types.usage import Usage

log = logging.getLogger("exarch")
LONG_WAIT = 3.0
"""A wait of this many seconds is logged as a warning, which Python shows by default."""
_FIRST_BACKOFF, _LONGEST_BACKOFF = 0.5, 30.0
_UNNAMED_ALLOWANCE_HOLD = 120.0
_LONGEST_NAP = 1.0  # so that a longer hold, or a laptop's sleep, is noticed
_MINUTE_OVERSTATED = 2.0  # a bucket that refills in a minute may state a little more
# The seconds in which the requests allowed to be unanswered double: at the very start, and after a hold.
_FIRST_DOUBLING, _DOUBLING = 0.1, 0.5
_RAMP_END = 256
_REPORT_INTERVAL = 10.0


class Gate(Guarded):
    def __init__(self, account: Scope, clock: Clock, report: Callable[[], None]) -> None:
        """`report` is called now and then, when there is news of a limit."""
        super().__init__()
        self._account, self._model = account, Scope()
        self._clock, self._report = clock, report
        self._backoff = _FIRST_BACKOFF
        self._pace = Pace()
        self._queue: deque[threading.Event] = deque()
        self._first_sent: float | None = None
        self._heard = False
        self._ramp: tuple[Hold | None, int] = (None, 0)
        """The last hold, and how many requests have been accepted since it ended."""
        self._told_until = self._report_due = 0.0

    def after_fork(self) -> None:
        super().after_fork()
        self._queue = deque()
        self._pace.unanswered.clear()

    def admit(self, size: int, site: Site, ceiling: float, cancel: Cancel, *, again: bool) -> Ticket:
        """Wait for this request's turn, or raise RefusedError if that is too far off. One sent `again` goes first."""
        with self._lock:
            now = self._clock.now()
            if self._delay(size, site, ceiling, now) <= 0 and not self._queue:
                return self._pace.take(size, now)
            turn = threading.Event()
            self._queue.insert(min(len(self._queue), 1) if again else len(self._queue), turn)
            self._queue[0].set()
        try:
            cancel.wait(turn)
            while True:
                with self._lock:
                    now = self._clock.now()
                    if (delay := self._delay(size, site, ceiling, now)) <= 0:
                        return self._pace.take(size, now)
                if delay >= LONG_WAIT:
                    self.tell_wait(delay, site.summary(message="its limit is reached"))
                self._clock.sleep(min(max(delay, 0.001), POLL if self._pace.unanswered else _LONGEST_NAP), cancel)
        finally:
            with self._lock:
                self._queue.remove(turn)
                if self._queue:
                    self._queue[0].set()

    def tell_wait(self, seconds: float, why: str) -> None:
        """Log a long wait once, however many threads share it."""
        with self._lock:
            if seconds < LONG_WAIT or (now := self._clock.now()) < self._told_until:
                return
            self._told_until = now + seconds
        log.warning("Waiting %s. %s", span(seconds), why)

    def latest_hold(self) -> Hold | None:
        ours, accounts = self._model.hold, self._account.hold
        return accounts if accounts and (ours is None or accounts.until > ours.until) else ours

    def _delay(self, size: int, site: Site, ceiling: float, now: float) -> float:
        delay = self._pace.delay(size, now, ceiling) if self._pace.reading.levels else 0
        if delay > ceiling + _MINUTE_OVERSTATED:
            self._model.keep(Hold(now + delay, "rate"))
        if hold := self.latest_hold():
            for held in (hold, self._account.hold, self._model.hold):
                if held and held.is_deferred(now, ceiling):
                    raise held.error(site, now)
            if hold.until > now:
                return max(delay, hold.until - now)
            # One request goes first, and each that is accepted lets more follow. So does time, if answers are slow.
            if self._ramp[0] is not hold:
                self._ramp = (hold, 0)
            return max(delay, self._ramp_delay(self._ramp[1], (now - hold.until) / _DOUBLING))
        if not self._heard:  # the first answer may say that there is room for only a few, or for none
            self._first_sent = self._first_sent or now
            return self._ramp_delay(0, (now - self._first_sent) / _FIRST_DOUBLING)
        return delay

    def _ramp_delay(self, accepted: int, doublings: float) -> float:
        allowed = accepted + 2 ** min(abs(int(doublings)), 10)  # a clock that was set back must not stall it
        return POLL if allowed < _RAMP_END and len(self._pace.unanswered) >= allowed else 0

    def accepted(self, ticket: Ticket, headers: Mapping[str, str]) -> None:
        now = self._clock.now()
        stated = buckets(headers, now)
        with self._lock:
            self._heard = True
            self._pace.unanswered.discard(ticket)
            self._pace.read(ticket, stated, now)
            if (hold := self._ramp[0]) and hold.until <= ticket.sent_at:
                self._ramp = (hold, self._ramp[1] + 1)

    def settle(self, ticket: Ticket, outcome: Usage | RefusedError | None) -> None:
        """End a request, whatever became of it."""
        with self._lock:
            self._pace.unanswered.discard(ticket)
            now, hold = self._clock.now(), self.latest_hold()
            if isinstance(outcome, RefusedError):
                self._keep(outcome, now)
            elif not outcome:
                return
            else:
                if hold and hold.until <= ticket.sent_at:
                    self._backoff = _FIRST_BACKOFF
                if self._pace.reading.levels and not outcome.unreported:
                    self._pace.calibrate(ticket, outcome)
            latest = self.latest_hold()
            long_hold = latest and latest.until - max(now, hold.until if hold else 0) > _REPORT_INTERVAL
            if not (long_hold or (self._pace.reading.levels and now >= self._report_due)):
                return
            self._report_due = now + _REPORT_INTERVAL
        self._report()

    def _keep(self, refusal: RefusedError, now: float) -> None:
        self._pace.forget()
        scope = self._model if refusal.limit == "rate" else self._account
        until = refusal.resets_at.timestamp() if refusal.resets_at else 0
        if not (named := until > now):
            if scope.hold and scope.hold.until > now:  # it was in flight when another was refused
                return
            if refusal.limit == "allowance" and not until:
                until = now + _UNNAMED_ALLOWANCE_HOLD
            else:
                named = refusal.limit == "allowance"  # its reset has just passed, so it is worth waiting for
                until, self._backoff = now + self._backoff, min(self._backoff * 2, _LONGEST_BACKOFF)
        scope.keep(Hold(until, refusal.limit, named, refusal.detached()))

    def allowances(self, model: str) -> list[Allowance]:
        return [level.allowance(model) for level in self._pace.reading.levels.values()]
