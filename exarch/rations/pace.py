"""Slowing down before a bucket is empty, from the rate-limit headers on successful replies.

Only credit that the service has stated is ever spent. So this is safe whether a bucket refills evenly or all at once.
"""

from __future__ import annotations

from dataclasses import dataclass

from exarch.clock import instant
from exarch.faults.reset import Bucket
from exarch.rations.allowance import Allowance, Count, Unit
from exarch.usage import Usage

POLL = 0.005
_RESERVE = 0.1
"""The last of a bucket is spent at the rate that it seems to refill, so that fresh readings keep coming."""
_SLOWEST_PACE = 2.0
_SMOOTHING = 0.25


@dataclass(slots=True, eq=False)
class Ticket:
    """One admitted request, with the running totals of all up to it."""

    size: int
    number: int
    bytes_so_far: int


class Pace:
    """One model's buckets. Its Gate holds the lock."""

    def __init__(self) -> None:
        self.unanswered: set[Ticket] = set()
        self.buckets: list[Bucket] = []
        self._requests = self._bytes = 0
        self._last_sent = self._read_at = 0.0
        self._read_from = 0
        self._counted = (0, 0)
        """The requests and bytes that the service had surely seen when it stated the buckets."""
        self._tokens_per_byte, self._output_tokens = 0.25, 0.0
        self._calibrated = False

    def take(self, size: int, now: float) -> Ticket:
        self._requests += 1
        self._bytes += size
        self._last_sent = now
        ticket = Ticket(size, self._requests, self._bytes)
        self.unanswered.add(ticket)
        return ticket

    def read(self, ticket: Ticket, buckets: list[Bucket], now: float) -> None:
        if ticket.number > self._read_from:
            overtaken = [other.size for other in self.unanswered if other.number < ticket.number]
            self._counted = (ticket.number - len(overtaken), ticket.bytes_so_far - sum(overtaken))
            self.buckets, self._read_from, self._read_at = buckets, ticket.number, now

    def forget(self) -> None:
        """A refusal says more than any reading from before it."""
        self.buckets, self._read_from = [], self._requests

    def calibrate(self, ticket: Ticket, usage: Usage) -> None:
        weight = _SMOOTHING if self._calibrated else 1
        self._tokens_per_byte += weight * ((usage.input - usage.cache_read) / ticket.size - self._tokens_per_byte)
        self._output_tokens += weight * (usage.output - self._output_tokens)
        self._calibrated = True

    def spent_until(self) -> float:
        """The reset of whichever bucket the service itself says is empty."""
        return max((bucket.resets_at or 0 for bucket in self.buckets if bucket.remaining == 0), default=0)

    def delay(self, size: int, now: float, ceiling: float) -> float:
        """How long a request of `size` bytes should wait before asking again."""
        return max(self._delay(bucket, size, now, ceiling) for bucket in self.buckets)

    def _delay(self, bucket: Bucket, size: int, now: float, ceiling: float) -> float:
        limit, cost = bucket.limit or 0, self._cost(bucket, 1, size)
        if cost > limit:  # an attachment's bytes say little about its tokens
            cost = 1
        credit = bucket.remaining - self._cost(
            bucket, self._requests - self._counted[0], self._bytes - self._counted[1]
        )
        if credit - cost >= limit * _RESERVE or bucket.resets_at is None:
            return 0
        full_at = bucket.resets_at + bucket.coarse
        if credit >= cost:
            pace = cost * (full_at - self._read_at) / max(limit - bucket.remaining, 1)
            return self._last_sent + pace - now if pace <= _SLOWEST_PACE else 0
        if self.unanswered:  # one of them will bring a newer reading
            return POLL if now < max(min(full_at, self._last_sent + ceiling), self._last_sent + _SLOWEST_PACE) else 0
        # Only an estimate says that this request will not fit, which is no ground for a long wait.
        return full_at - now if bucket.remaining == 0 or bucket.resets_at - now <= ceiling else 0

    def _cost(self, bucket: Bucket, requests: int, size: int) -> float:
        if "token" not in bucket.name:
            return requests
        sent = 0 if "output" in bucket.name else size * self._tokens_per_byte
        received = 0 if "input" in bucket.name else requests * self._output_tokens
        return max(sent + received, requests)

    def allowances(self, model: str, now: float) -> list[Allowance]:
        live = (bucket for bucket in self.buckets if (bucket.resets_at or 0) + 60 > now)
        return [_allowance(bucket, model) for bucket in live]


def _allowance(bucket: Bucket, model: str) -> Allowance:
    units: tuple[Unit, ...] = ("input tokens", "output tokens", "tokens")
    unit: Unit = next((unit for unit in units if unit in bucket.name.replace("-", " ")), "requests")
    used = None if bucket.limit is None else bucket.limit - bucket.remaining
    resets_at = instant(bucket.resets_at) if bucket.resets_at else None
    return Allowance(Count(unit, used, bucket.remaining, bucket.limit), resets_at=resets_at, scope=model)
