"""The caps on a job's cost and tokens. Nobody knows a row's cost before its reply, so it goes by the dearest so far."""

from __future__ import annotations

import math
from collections import Counter
from typing import Literal

from exarch.batch.run.outcome import Outcome
from exarch.batch.store.spending import Sample, Spending, is_unpriced
from exarch.errors import ConfigError
from exarch.types.usage import dollars

_MARGIN = 4
"""A request in flight is allowed this many times the worst row, so that the run narrows to one as it nears a cap."""
_LONG_ANSWER = 4096
"""And this many tokens more, since short answers so far say little about the next ones."""
_BYTES_PER_TOKEN = 3
_MOST_UNMEASURED = 3
_ROUNDING = 1 + 1e-9
_GO_ON = "Raise it and run again to go on."


class Budget:
    """Its caller holds a lock."""

    def __init__(self, max_cost: float | None, max_total_tokens: int | None) -> None:
        for name, cap in (("max_cost", max_cost), ("max_total_tokens", max_total_tokens)):
            if cap is not None and (
                isinstance(cap, bool) or not isinstance(cap, int | float) or not 0 < cap < math.inf
            ):
                raise ConfigError(f"{name} must be a number above 0, not {cap!r}.")
        self._max_cost, self._max_tokens = max_cost, max_total_tokens
        self._capped = bool(max_cost or max_total_tokens)
        self._in_flight: dict[int, tuple[str | None, int]] = {}
        self._bytes = 0
        """In the prompts in flight."""
        self._busy, self._measured = Counter[str | None](), Counter[str | None]()
        self._unmeasured = 0
        self._met_unpriced = False

    def admit(self, spent: Spending, row: int, role: str | None, size: int) -> bool | str:
        """True takes the row on, False means after another has settled, and a string says why never."""
        if not self._capped:
            return True
        if objection := self._objection(spent, size):
            return False if self._in_flight else objection
        # A model's first row goes alone, and each that is measured lets two more go.
        if self._busy[role] >= max(2 * self._measured[role], 1):
            return False
        self._in_flight[row] = role, size
        self._busy[role] += 1
        self._bytes += size
        return True

    def settle(self, row: int, outcome: Outcome) -> None:
        if self._capped:
            role, size = self._in_flight.pop(row)
            self._busy[role] -= 1
            self._bytes -= size
            self._met_unpriced |= is_unpriced(outcome.usage)
            if outcome.usage.input or outcome.usage.output:
                self._measured[role] += outcome.error is None
            elif outcome.usage.unreported:
                self._unmeasured += 1 if outcome.error else _MOST_UNMEASURED

    def _objection(self, spent: Spending, size: int) -> str | None:
        usage = spent.usage
        if spent.longest is None and self._unmeasured >= _MOST_UNMEASURED:
            return "The service reports no usage, so a cap cannot be kept. Run again without one to go on."
        if self._max_cost:
            if self._met_unpriced or (spent.longest and not spent.dearest):
                return (
                    "The cost cannot be known, because a reply had no price, so the cap on it cannot be kept. "
                    "Cap the tokens instead, with --max-total-tokens (max_total_tokens in code)."
                )
            if self._exposure(spent, spent.dearest, "cost", size) + usage.known_cost > self._max_cost * _ROUNDING:
                so_far = f"{dollars(usage.known_cost)} is spent{_besides(usage.unreported)}"
                return f"{so_far}, and another row could pass the cap of {dollars(self._max_cost)}. {_GO_ON}"
        tokens = usage.input + usage.output
        if self._max_tokens and self._exposure(spent, spent.longest, "tokens", size) + tokens > self._max_tokens:
            so_far = f"{tokens:,} tokens are spent{_besides(usage.unreported)}"
            return f"{so_far}, and another row could pass the cap of {self._max_tokens:,}. {_GO_ON}"
        return None

    def _exposure(self, spent: Spending, worst: Sample | None, unit: Literal["cost", "tokens"], size: int) -> float:
        """What may be owed beyond what is known: for unreported turns, the requests in flight, and one more."""
        if worst is None:
            return 0

        # A longer prompt adds its tokens, at the worst row's average rate. Those in flight add all of theirs.
        longer_by = (max(size - worst.size, 0) + self._bytes) / _BYTES_PER_TOKEN + _LONG_ANSWER * len(self._in_flight)
        unknown = spent.usage.unreported + spent.unpriced * (unit == "cost")
        rows = unknown + _MARGIN * len(self._in_flight) + 1 + longer_by / max(worst.tokens, 1)
        return float(getattr(worst, unit) * rows)


def _besides(unreported: int) -> str:
    return f", besides {unreported} unreported turn{'s' * (unreported != 1)}" if unreported else ""
