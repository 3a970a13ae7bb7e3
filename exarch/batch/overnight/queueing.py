"""Finding out how much a vendor's queue takes, since few of them say."""

from exarch.batch.overnight.records import Queue
from exarch.faults.retrying import backoff

_BYTES_PER_TOKEN = 3
_FIRST_WAIT, _WAIT_BEHIND_OUR_OWN, _LONGEST_WAIT = 1.0, 120.0, 900.0


class Queueing:
    """Sizes are in the units of `Batch.size`."""

    def __init__(self, known: Queue) -> None:
        self.known = known
        self.retry_at = 0.0
        self._refusals = 0

    def refused(self, size: int, running: int, stated_tokens: int, now: float) -> None:
        """A batch was turned away while `running` of ours was at work."""
        known, stated = self.known, stated_tokens * _BYTES_PER_TOKEN
        known.largest_batch = min(known.largest_batch or size, size)
        if stated and size > stated:
            known.largest_batch = known.room = min(known.largest_batch, stated)
            return
        self._refusals += 1
        if not running:  # it is too large by itself, or others' batches fill the queue
            known.largest_batch = known.room = min(known.largest_batch, max(size // 2, 1))
        self.retry_at = now + backoff(self._refusals, _WAIT_BEHIND_OUR_OWN if running else _FIRST_WAIT, _LONGEST_WAIT)

    def took(self, running: int) -> None:
        """So much of ours is at work at once, so batches that were made small can grow again."""
        if self.known.largest_batch and running > self.known.room:
            self.known.room = running
            self.known.largest_batch = max(self.known.largest_batch, running // 2)

    def freed(self) -> None:
        self.retry_at, self._refusals = 0.0, 0

    def may_send(self, running: int, checking: int, now: float) -> bool:
        """Beyond the room that is known, batches go one at a time, since a refusal may come only later."""
        known = self.known
        if known.largest_batch is None:
            return now >= self.retry_at
        return now >= self.retry_at and (not checking or running + checking + known.largest_batch <= known.room)
