"""Whether and when to try again. Import it once something has failed: tenacity loads tornado wherever that is."""

import copy
import math
import random
from collections import Counter
from collections.abc import Callable
from functools import partial

from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, stop_any, wait_exponential
from tenacity.stop import stop_base
from tenacity.wait import wait_base

from exarch._util.clock import Clock
from exarch.errors import ProviderError, RefusedError, TransientError
from exarch.types.cancel import Cancel
from exarch.types.settings import RetryPolicy

_FIRST_TRANSIENT_WAIT, _FIRST_RATE_WAIT = 1.0, 2.0
_jitter = random.SystemRandom()  # tenacity's would follow a program's seed, and disturb it


def backoff(failures: int, first: float, ceiling: float) -> float:
    """The wait after so many failures in a row: it doubles from `first` to `ceiling`, less up to half at random."""
    state = RetryCallState(Retrying(), None, (), {})
    state.attempt_number = failures
    return wait_exponential(multiplier=first, max=ceiling)(state) * _jitter.uniform(0.5, 1)


def is_retryable(error: BaseException) -> bool:
    return isinstance(error, ProviderError) and error.retryable


def retrying(
    policy: RetryPolicy,
    clock: Clock,
    cancel: Cancel,
    *,
    when: Callable[[BaseException], bool] = is_retryable,
    time_left: Callable[[], float] = lambda: math.inf,
    before_wait: Callable[[float, ProviderError], None] = lambda seconds, error: None,
) -> Retrying:
    """The loop over one request's attempts. It raises the last error once that one's budget is spent."""
    budgets = _Budgets(policy, clock)
    return Retrying(
        retry=retry_if_exception(when),
        after=budgets.charge,
        wait=_NamedWaitOrBackoff(budgets),
        stop=stop_any(_BudgetSpent(budgets), _TooLongToWait(budgets, time_left)),
        before_sleep=lambda state: before_wait(state.upcoming_sleep, budgets.error),
        sleep=partial(clock.sleep, cancel=cancel),
        reraise=True,
    )


class _Budgets:
    """Refusals and transient faults are counted apart, so that neither uses up the other's attempts."""

    error: ProviderError
    """The latest failure."""

    def __init__(self, policy: RetryPolicy, clock: Clock) -> None:
        self.policy, self._clock = policy, clock
        self._failures = Counter[bool]()

    def charge(self, state: RetryCallState) -> None:
        error = state.outcome and state.outcome.exception()
        assert isinstance(error, ProviderError)
        self.error = error
        self._failures[self.refused] += 1

    @property
    def refused(self) -> bool:
        return isinstance(self.error, RefusedError)

    @property
    def failures(self) -> int:
        """How many there have been of the latest one's kind."""
        return self._failures[self.refused]

    @property
    def named_wait(self) -> float | None:
        error = self.error
        at = error.resets_at if isinstance(error, RefusedError) else None
        at = error.retry_at if isinstance(error, TransientError) else at
        return None if at is None else max(at.timestamp() - self._clock.now(), 0)


class _NamedWaitOrBackoff(wait_base):
    def __init__(self, budgets: _Budgets) -> None:
        self._budgets = budgets

    def __call__(self, retry_state: RetryCallState) -> float:
        budgets, policy = self._budgets, self._budgets.policy
        if named := budgets.named_wait:
            return named + _jitter.uniform(0, min(named / 10, 0.25))
        if budgets.refused:
            return backoff(budgets.failures, _FIRST_RATE_WAIT, policy.rate_ceiling)
        return backoff(budgets.failures, _FIRST_TRANSIENT_WAIT, policy.transient_ceiling)


class _BudgetSpent(stop_base):
    def __init__(self, budgets: _Budgets) -> None:
        self._budgets = budgets

    def __call__(self, retry_state: RetryCallState) -> bool:
        budgets, policy, state = self._budgets, self._budgets.policy, copy.copy(retry_state)
        state.attempt_number = budgets.failures
        return stop_after_attempt(policy.rate_attempts if budgets.refused else policy.transient_attempts)(state)


class _TooLongToWait(stop_base):
    def __init__(self, budgets: _Budgets, time_left: Callable[[], float]) -> None:
        self._budgets, self._time_left = budgets, time_left

    def __call__(self, retry_state: RetryCallState) -> bool:
        error, named = self._budgets.error, self._budgets.named_wait
        if retry_state.upcoming_sleep >= self._time_left():
            return True
        if named is None:
            return isinstance(error, RefusedError) and error.limit == "allowance"
        return named > self._budgets.policy.rate_ceiling
