"""The gate that every request for one model of one account passes."""

from __future__ import annotations

import logging
import math
import threading
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

from exarch.cancel import Cancel
from exarch.clock import Clock, instant
from exarch.errors import Limit, RefusedError
from exarch.faults.reset import buckets
from exarch.faults.verdict import Site, refusal_remedy
from exarch.rations.allowance import Allowance
from exarch.rations.pace import POLL, Pace, Ticket
from exarch.text import span
from exarch.threads import Guarded
from exarch.usage import Usage

log = logging.getLogger("exarch")
LONG_WAIT = 3.0
"""A wait of this many seconds is logged as a warning, which Python shows by default."""
_FIRST_BACKOFF, _LONGEST_BACKOFF = 0.5, 30.0
_UNNAMED_ALLOWANCE_HOLD = 120.0
_LONGEST_NAP = 1.0  # so that a longer hold, or a laptop's sleep, is noticed
_RAMP_DOUBLING = 0.5
_RAMP_END = 256


@dataclass(frozen=True)
class Hold:
    until: float
    limit: Limit
    refusal: RefusedError | None = None

    def is_deferred(self, now: float, ceiling: float) -> bool:
        """It is too far off to wait out, or nobody knows how far."""
        return self.until - now > ceiling or (self.limit == "allowance" and self.resets_at is None)

    @property
    def resets_at(self) -> float | None:
        return self.until if self.refusal is None or self.refusal.resets_at else None


@dataclass
class AccountHold:
    """Shared by the gates of all of an account's models."""

    hold: Hold | None = None


class Gate(Guarded):
    def __init__(self, account: AccountHold, clock: Clock) -> None:
        super().__init__()
        self._account = account
        self._clock = clock
        self._hold: Hold | None = None
        self._backoff = _FIRST_BACKOFF
        self._pace = Pace()
        self._queue: deque[threading.Event] = deque()
        self._ramp: tuple[Hold | None, int] = (None, 0)
        """The last hold, and how many requests have been accepted since it ended."""
        self._told_until = 0.0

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
                self.tell_wait(delay, site.summary(message="its limit is reached"))
                self._clock.sleep(min(max(delay, 0.001), POLL if self._pace.unanswered else _LONGEST_NAP), cancel)
        finally:
            with self._lock:
                self._queue.remove(turn)
                if self._queue:
                    self._queue[0].set()

    def tell_wait(self, seconds: float, why: str) -> None:
        """Log a long wait once, however many threads share it."""
        if seconds >= LONG_WAIT and (now := self._clock.now()) >= self._told_until:
            self._told_until = now + seconds
            log.warning("Waiting %s. %s", span(seconds), why)

    def latest_hold(self) -> Hold | None:
        ours, accounts = self._hold, self._account.hold
        return accounts if accounts and (ours is None or accounts.until > ours.until) else ours

    def _delay(self, size: int, site: Site, ceiling: float, now: float) -> float:
        delay = 0.0
        if hold := self.latest_hold():
            for held in (self._account.hold, self._hold):
                if held and held.until > now and held.is_deferred(now, ceiling if held.resets_at else math.inf):
                    raise _refusal(held, site, now)
            delay = hold.until - now if hold.until > now else self._ramp_delay(hold, now)
        if self._pace.buckets:
            # A bucket that refills in a minute may state a little more.
            if (spent := self._pace.spent_until()) - now > ceiling + 2:
                raise _refusal(Hold(spent, "rate"), site, now)
            delay = max(delay, self._pace.delay(size, now, ceiling))
        return delay

    def _ramp_delay(self, hold: Hold, now: float) -> float:
        """After a hold one request goes first, and each that is accepted lets more follow. So does time, if slow."""
        if self._ramp[0] is not hold:
            self._ramp = (hold, 0)
        allowed = self._ramp[1] + 2 ** min((now - hold.until) // _RAMP_DOUBLING, 10)
        return POLL if allowed < _RAMP_END and len(self._pace.unanswered) >= allowed else 0

    def accepted(self, ticket: Ticket, headers: Mapping[str, str]) -> None:
        now = self._clock.now()
        stated = buckets(headers, now)
        with self._lock:
            self._pace.unanswered.discard(ticket)
            if stated:
                self._pace.read(ticket, stated, now)
            elif self._pace.buckets:
                self._pace.read(ticket, [], now)
            if (hold := self._ramp[0]) and hold.until <= now:
                self._ramp = (hold, self._ramp[1] + 1)
                self._backoff = _FIRST_BACKOFF

    def settle(self, ticket: Ticket, outcome: Usage | RefusedError | None) -> None:
        """End a request, whatever became of it."""
        with self._lock:
            self._pace.unanswered.discard(ticket)
            if isinstance(outcome, RefusedError):
                self._keep(outcome, self._clock.now())
            elif outcome and self._pace.buckets and not outcome.unreported:
                self._pace.calibrate(ticket, outcome)

    def _keep(self, refusal: RefusedError, now: float) -> None:
        self._pace.forget()
        old = self._hold if refusal.limit == "rate" else self._account.hold
        if refusal.resets_at:
            until = refusal.resets_at.timestamp()
        elif old and old.until > now:  # it was in flight when another was refused
            return
        elif refusal.limit == "allowance":
            until = now + _UNNAMED_ALLOWANCE_HOLD
        else:
            until, self._backoff = now + self._backoff, min(self._backoff * 2, _LONGEST_BACKOFF)
        if old is None or until > old.until:
            hold = Hold(max(until, now), refusal.limit, refusal)
            if refusal.limit == "rate":
                self._hold = hold
            else:
                self._account.hold = hold

    def allowances(self, model: str) -> list[Allowance]:
        return self._pace.allowances(model, self._clock.now())


def _refusal(hold: Hold, site: Site, now: float) -> RefusedError:
    cause = hold.refusal
    return RefusedError(
        f"{cause.summary if cause else site.summary(message='its rate limit is spent')} (held: nothing was sent)",
        limit=hold.limit,
        resets_at=instant(hold.resets_at) if hold.resets_at else None,
        remedy=refusal_remedy(hold.limit, hold.resets_at, site, now),
        **({"status": cause.status, "headers": cause.headers, "body": cause.body} if cause else {}),
    )
