"""Slowing down before a bucket is empty, from the rate-limit headers on successful replies."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from exarch.faults.reset import Bucket
from exarch.rations.level import SLOWEST_PACE, Level
from exarch.types.usage import Usage

POLL = 0.005
_WAIT_FOR_READING = 2.0
_SMOOTHING = 0.25
_TRANSIT = 0.25
"""Requests sent within this many seconds of each other may reach the service in either order."""


@dataclass(slots=True, frozen=True)
class Reading:
    levels: dict[str, Level] = field(default_factory=dict)
    requests: int = 0
    size: int = 0
    """The requests and bytes that the service had surely seen when it stated the levels."""


@dataclass(slots=True, eq=False)
class Ticket:
    """One admitted request, with the running totals of all up to it."""

    size: int
    number: int
    bytes_so_far: int
    sent_at: float
    known: Reading


class Pace:
    """One model's buckets. Its Gate holds the lock."""

    def __init__(self) -> None:
        self.unanswered: set[Ticket] = set()
        self.reading = Reading()
        self._requests = self._bytes = 0
        self._last_sent = 0.0
        self._read_from = 0
        self._overtaken: set[Ticket] = set()
        self._tokens_per_byte, self._output_tokens = 0.25, 0.0
        self._calibrated = self._caching = self._was_refused = False

    def take(self, size: int, now: float) -> Ticket:
        self._requests += 1
        self._bytes += size
        self._last_sent = now
        ticket = Ticket(size, self._requests, self._bytes, now, self.reading)
        self.unanswered.add(ticket)
        return ticket

    def read(self, ticket: Ticket, buckets: list[Bucket], now: float) -> None:
        if not (buckets or self.reading.levels):
            return
        if ticket.number <= self._read_from:
            self._read_late(ticket, buckets)
            return
        overtaken = {
            other
            for other in self.unanswered
            if other.number < ticket.number and other.sent_at > ticket.sent_at - _TRANSIT
        }
        size = ticket.bytes_so_far - sum(other.size for other in overtaken)
        reading, self._overtaken = Reading({}, ticket.number - len(overtaken), size), overtaken
        for bucket in buckets:
            level = reading.levels[bucket.name] = Level(bucket, now)
            if last := self.reading.levels.get(bucket.name):
                level.even, level.surcharge = last.even, last.surcharge
            if before := ticket.known.levels.get(bucket.name):
                spent = self._cost(
                    bucket, ticket.number - ticket.known.requests, ticket.bytes_so_far - ticket.known.size
                )
                level.learn(before, ticket.sent_at, spent)
        self.reading, self._read_from = reading, ticket.number

    def _read_late(self, ticket: Ticket, buckets: list[Bucket]) -> None:
        """Whichever of two close requests the service saw last, the lower reading accounts for both."""
        if ticket in self._overtaken and (levels := dict(self.reading.levels)):
            for bucket in buckets:
                if (level := levels.get(bucket.name)) and bucket.remaining < level.bucket.remaining:
                    levels[bucket.name] = replace(level, bucket=replace(level.bucket, remaining=bucket.remaining))
            self.reading = Reading(levels, self.reading.requests + 1, self.reading.size + ticket.size)

    def forget(self) -> None:
        """A refusal says more than any reading from before it."""
        self.reading, self._read_from, self._was_refused = Reading(), self._requests, True

    def calibrate(self, ticket: Ticket, usage: Usage) -> None:
        weight = _SMOOTHING if self._calibrated else 1
        self._tokens_per_byte += weight * ((usage.input - usage.cache_read) / ticket.size - self._tokens_per_byte)
        self._output_tokens += weight * (usage.output - self._output_tokens)
        self._calibrated, self._caching = True, bool(usage.cache_read or usage.cache_write)

    def delay(self, size: int, now: float, ceiling: float) -> float:
        """How long a request of `size` bytes should wait. Only a bucket stated to be empty goes past `ceiling`."""
        return max((self._delay(level, size, now, ceiling) for level in self.reading.levels.values()), default=0)

    def _delay(self, level: Level, size: int, now: float, ceiling: float) -> float:
        bucket, reading = level.bucket, self.reading
        spent = self._cost(bucket, self._requests - reading.requests, self._bytes - reading.size)
        ready_at, wants_reading = level.ready_at(self._cost(bucket, 1, size), spent, self._last_sent)
        far = ready_at - bucket.rounding - now > ceiling
        if far and bucket.remaining == 0:
            return ready_at - now
        if self.unanswered and (wants_reading or far):  # an answer will bring one
            patience = max(min(ready_at, self._last_sent + ceiling), self._last_sent + _WAIT_FOR_READING)
            return POLL if now < patience else 0
        # Cached input may not count, so a conversation's next turn can cost far less than its size suggests.
        in_doubt = self._caching and not self._was_refused and "token" in bucket.name and not level.nearly_empty
        return 0 if far or (in_doubt and ready_at - now > SLOWEST_PACE) else ready_at - now

    def _cost(self, bucket: Bucket, requests: int, size: int) -> float:
        if "token" not in bucket.name:
            return requests
        sent = 0 if "output" in bucket.name else size * self._tokens_per_byte
        received = 0 if "input" in bucket.name else requests * self._output_tokens
        return max(sent + received, requests)
