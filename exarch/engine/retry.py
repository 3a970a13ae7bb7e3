"""Whether and when to try again."""

from __future__ import annotations

import random
from collections import Counter

from tenacity import RetryCallState, Retrying

from exarch._util.clock import Clock
from exarch.errors import ProviderError, RefusedError, TransientError
from exarch.types.settings import RetryPolicy

_FIRST_TRANSIENT_WAIT, _FIRST_RATE_WAIT = 1.0, 2.0
_jitter = random.SystemRandom()  # a program's seed must neither steer it nor be disturbed by it


class Budgets:
    """tenacity, driven one failure at a time, so that the caller can yield a Retry delta before it waits."""

    def __init__(self, policy: RetryPolicy, clock: Clock) -> None:
        self._policy, self._clock = policy, clock
        self._failures = Counter[bool]()
        self._waits: list[float] = []
        self._attempts = iter(Retrying(stop=self._stop, wait=self._wait, sleep=self._waits.append, reraise=True))
        self._attempt = next(self._attempts)

    def wait_after(self, error: ProviderError) -> float:
        """The seconds to wait before the next attempt. Raises `error` if there is to be none."""
        self._error = error
        self._failures[isinstance(error, RefusedError)] += 1
        with self._attempt:
            raise error
        self._attempt = next(self._attempts)  # type: ignore[unreachable,unused-ignore]
        return float(self._waits.pop())

    def _named_wait(self) -> float | None:
        error = self._error
        at = error.resets_at if isinstance(error, RefusedError) else None
        at = error.retry_at if isinstance(error, TransientError) else at
        return None if at is None else max(at.timestamp() - self._clock.now(), 0)

    def _stop(self, _: RetryCallState) -> bool:
        error, policy, named = self._error, self._policy, self._named_wait()
        if named is not None and named > policy.rate_ceiling:
            return True
        if isinstance(error, RefusedError):
            return self._failures[True] >= policy.rate_attempts or (error.limit == "allowance" and named is None)
        return self._failures[False] >= policy.transient_attempts

    def _wait(self, _: RetryCallState) -> float:
        if named := self._named_wait():
            return named + _jitter.uniform(0, min(named / 10, 0.25))
        refused = isinstance(self._error, RefusedError)
        first, ceiling = (
            (_FIRST_RATE_WAIT, self._policy.rate_ceiling)
            if refused
            else (_FIRST_TRANSIENT_WAIT, self._policy.transient_ceiling)
        )
        return min(first * 2.0 ** min(self._failures[refused] - 1, 32), ceiling) * _jitter.uniform(0.5, 1)
