"""All that is known of one model's limits, and what that means for the next request."""

import time
from collections.abc import Mapping
from dataclasses import astuple
from typing import Any

from exarch._util.clock import Clock
from exarch.errors import RefusedError
from exarch.faults.reset import Bucket
from exarch.rations.holds import CLOCK_NOISE, Hold, Scope
from exarch.rations.level import figure
from exarch.rations.pace import POLL, Pace, Ticket
from exarch.rations.ramp import Ramp
from exarch.types.usage import Usage

_FIRST_BACKOFF, _LONGEST_BACKOFF = 1.0, 30.0
_UNNAMED_ALLOWANCE_HOLD = 120.0
_MINUTE_OVERSTATED = 2.0  # a bucket that refills in a minute may state a little more
_RAMP_REMEMBERED = 60.0


class LimitState:
    """Its Gate holds the lock, and calls `tick` before each use."""

    def __init__(self, account: Scope, clock: Clock) -> None:
        self._account, self._model, self._clock = account, Scope(), clock
        self.pace, self._ramp = Pace(), Ramp()
        self._unnamed_refusals = 0
        """In a row."""
        self.now = clock.now()
        self._offset = self.now - time.monotonic()

    def tick(self) -> None:
        before, self.now = self._offset, self._clock.now()
        self._offset = self.now - time.monotonic()
        if self._offset < before - CLOCK_NOISE:  # the clock was set back, so every instant in these is wrong
            self.pace, self._ramp = Pace(), Ramp(self._ramp.heard)
        if self._model.hold or self._account.hold:
            self._model.age(self.now, self._offset)
            self._account.age(self.now, self._offset)

    @property
    def is_contended(self) -> bool:
        """Whether what other processes send matters now. Most of the time it does not, and sharing has its cost."""
        held = self._model.hold or self._account.hold or self._unnamed_refusals
        return bool(held) or self.pace.is_tight or not self._ramp.heard

    def latest_hold(self) -> Hold | None:
        ours, accounts = self._model.hold, self._account.hold
        return accounts if accounts and (ours is None or accounts.until > ours.until) else ours

    def admit(self, size: int, ceiling: float) -> Ticket | Hold | float:
        """The request's ticket, or a hold that is too far off to wait for, or the seconds to wait."""
        delay = self.delay(size, ceiling)
        return self.pace.take(size, self.now) if delay == 0 else delay

    def delay(self, size: int, ceiling: float) -> Hold | float:
        now, pace = self.now, self.pace
        pace.drop_stale(now)
        delay = pace.delay(size, now, ceiling) if pace.reading.levels else 0
        if delay > ceiling + _MINUTE_OVERSTATED:
            self._model.keep(Hold(now + delay, "rate"), self._offset)
        if hold := self.latest_hold():
            for held in (hold, self._account.hold, self._model.hold):
                if held and held.is_deferred(now, ceiling):
                    return held
            if hold.until > now:
                return max(delay, hold.until - now)
            return max(delay, 0 if self._ramp.allows_after_hold(len(pace.unanswered), hold.until, now) else POLL)
        return delay if self._ramp.heard or self._ramp.allows_at_start(len(pace.unanswered), now) else POLL

    def accepted(self, ticket: Ticket, buckets: list[Bucket]) -> None:
        self.pace.answered(ticket)
        if ticket.sent_at <= self.now + CLOCK_NOISE:
            self.pace.read(ticket, buckets, self.now)
        self._ramp.accept(ticket.sent_at)

    def settle(self, ticket: Ticket, outcome: Usage | RefusedError | None) -> None:
        self.pace.answered(ticket)
        if isinstance(outcome, RefusedError):
            self._keep(outcome)
        elif outcome:
            if (hold := self.latest_hold()) is None or hold.until <= ticket.sent_at:
                self._unnamed_refusals = 0
            if self.pace.reading.levels and not outcome.unreported:
                self.pace.estimate.calibrate(ticket.size, outcome)

    def _keep(self, refusal: RefusedError) -> None:
        from exarch.faults.retrying import backoff

        self.pace.forget(refused=True)
        scope, now = self._model if refusal.limit == "rate" else self._account, self.now
        until = refusal.resets_at.timestamp() if refusal.resets_at else 0
        if not (named := until > now):
            if scope.hold and scope.hold.until > now:  # it was in flight when another was refused
                return
            if refusal.limit == "allowance" and not until:
                until = now + _UNNAMED_ALLOWANCE_HOLD
            else:
                named = refusal.limit == "allowance"  # its reset has just passed, so it is worth waiting for
                self._unnamed_refusals += 1
                until = now + backoff(self._unnamed_refusals, _FIRST_BACKOFF, _LONGEST_BACKOFF)
        scope.keep(Hold(until, refusal.limit, named, refusal.detached()), self._offset)

    def forget(self) -> None:
        self._account.forget()
        self._forget_model()

    def _forget_model(self) -> None:
        self._model.forget()
        self.pace.forget(refused=False)
        self._unnamed_refusals = 0

    def states(self) -> tuple[dict[str, Any], dict[str, Any]]:
        return {"hold": self._account.to_json()}, {
            "hold": self._model.to_json(),
            "unnamed_refusals": self._unnamed_refusals,
            "ramp": astuple(self._ramp),
            "pace": self.pace.to_json(),
            "clock_offset": round(self._offset),
        }

    def mark_shared(self) -> None:
        self._account.mark_shared()
        self._model.mark_shared()

    def take_account(self, state: Mapping[str, Any]) -> None:
        self._account.merge(state.get("hold"), self._offset)

    def take_model(self, state: Mapping[str, Any], age: float) -> None:
        if not state:
            self._forget_model()
            return
        self._model.merge(state["hold"], self._offset)
        if self._offset >= state["clock_offset"] - CLOCK_NOISE:
            self.pace.merge(state["pace"])
            if age < _RAMP_REMEMBERED:
                self._unnamed_refusals = int(figure(state["unnamed_refusals"]))
                heard, first_sent, hold_ended, accepted = map(figure, state["ramp"])
                self._ramp.merge(Ramp(bool(heard), first_sent, hold_ended, int(accepted)))
