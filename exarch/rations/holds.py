"""What a refusal leaves behind: an instant before which nothing is sent."""

from dataclasses import dataclass, replace
from typing import Any

from exarch._util.clock import instant
from exarch._util.threads import Guarded
from exarch.errors import Limit, RefusedError
from exarch.faults.site import Site, refusal_remedy
from exarch.rations.level import figure
from exarch.rations.ramp import RAMP_SECONDS

CLOCK_NOISE = 2.0
_IF_RAISED = "If the limit has been raised, run `exarch limits --forget`."


@dataclass(frozen=True)
class Hold:
    until: float
    limit: Limit
    named: bool = True
    """The service said `until`. Otherwise it is our own backoff."""
    refusal: RefusedError | None = None

    def is_deferred(self, now: float, ceiling: float) -> bool:
        """It is too far off to wait out, or is an allowance of which nobody knows how far."""
        return self.until > now and (self.until - now > ceiling if self.named else self.limit == "allowance")

    def error(self, site: Site, now: float) -> RefusedError:
        cause, resets_at = self.refusal, self.until if self.named else None
        return RefusedError(
            f"{cause.summary if cause else site.summary(message='its rate limit is spent')} (held: nothing was sent)",
            limit=self.limit,
            resets_at=instant(resets_at) if resets_at else None,
            remedy=f"{refusal_remedy(self.limit, resets_at, site, now)} {_IF_RAISED}",
            **({"status": cause.status, "headers": cause.headers, "body": cause.body} if cause else {}),
        )


class Scope(Guarded):
    """What can be held: one model, or a whole account."""

    hold: Hold | None = None
    _offset = 0.0
    """The wall clock less the monotonic one, when the hold was last looked at. It drops if the clock is set back."""
    _is_shared = False

    def keep(self, hold: Hold, offset: float) -> None:
        """The later of the old hold and the new one stands."""
        with self._lock:
            if self.hold is None or hold.until > self.hold.until:
                self.hold, self._offset, self._is_shared = hold, offset, False

    def age(self, now: float, offset: float) -> None:
        """Follow a clock that was set back, and drop a hold that is long over, so that none comes back to life."""
        with self._lock:
            if hold := self.hold and _following(self.hold, offset - self._offset):
                self.hold, self._offset = hold if now < hold.until + RAMP_SECONDS else None, offset

    def forget(self) -> None:
        self.hold = None

    def to_json(self) -> list[Any] | None:
        """A refusal's body and headers stay in the process that it came to."""
        if (hold := self.hold) is None:
            return None
        cause = hold.refusal and (hold.refusal.summary, hold.refusal.status)
        return [hold.until, hold.limit, hold.named, cause, round(self._offset)]

    def mark_shared(self) -> None:
        self._is_shared = True

    def merge(self, theirs: list[Any] | None, offset: float) -> None:
        """What is stored has taken account of every hold that was shared, and of any that was forgotten since."""
        hold = None
        if theirs:
            until, limit, named, cause, their_offset = theirs
            refusal = RefusedError(str(cause[0]), status=cause[1]) if cause else None
            kept = Hold(figure(until), "rate" if limit == "rate" else "allowance", bool(named), refusal)
            hold = _following(kept, offset - their_offset)
        with self._lock:
            ours = self.hold
            if ours and hold and ours.until == hold.until:
                return
            if ours is None or self._is_shared or (hold and hold.until > ours.until):
                self.hold, self._offset, self._is_shared = hold, offset, True


def _following(hold: Hold, clock_change: float) -> Hold:
    return replace(hold, until=hold.until + clock_change) if clock_change < -CLOCK_NOISE else hold
