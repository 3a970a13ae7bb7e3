"""What a refusal leaves behind: an instant before which nothing is sent."""

from __future__ import annotations

from dataclasses import dataclass

from exarch._util.clock import instant
from exarch._util.threads import Guarded
from exarch.errors import Limit, RefusedError
from exarch.faults.verdict import Site, refusal_remedy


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
            remedy=refusal_remedy(self.limit, resets_at, site, now),
            **({"status": cause.status, "headers": cause.headers, "body": cause.body} if cause else {}),
        )


class Scope(Guarded):
    """What can be held: one model, or a whole account."""

    hold: Hold | None = None

    def keep(self, hold: Hold) -> None:
        """The later of the old hold and the new one stands."""
        with self._lock:
            if self.hold is None or hold.until > self.hold.until:
                self.hold = hold
