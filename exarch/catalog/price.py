"""A model's price, and the arithmetic of a bill."""

from __future__ import annotations

import math
from dataclasses import dataclass
from datetime import datetime

from exarch._util.clock import instant
from exarch.types.tally import Tally
from exarch.types.usage import Usage

Rates = dict[str, float]
"""Dollars per token of `input`, `output`, `cache_read`, `cache_write` and `reasoning`, or per `search`, `request`."""
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


@dataclass(frozen=True)
class Override:
    """Rates that replace others when all of the conditions hold."""

    rates: Rates
    min_prompt_tokens: int | None = None
    """The prompt is strictly longer."""
    utc_start: int | None = None
    utc_end: int | None = None
    """As HHMM. The end is exclusive, and may be past midnight."""
    utc_days: tuple[str, ...] | None = None

    @property
    def is_timed(self) -> bool:
        return (self.utc_start, self.utc_end, self.utc_days) != (None, None, None)

    def holds(self, prompt: int, now: float) -> bool:
        long_enough = self.min_prompt_tokens is None or prompt > self.min_prompt_tokens
        return long_enough and (not self.is_timed or self._in_window(instant(now)))

    def _in_window(self, time: datetime) -> bool:
        if self.utc_days is not None and WEEKDAYS[time.weekday()] not in self.utc_days:
            return False
        start, end, clock = self.utc_start or 0, self.utc_end or 2400, time.hour * 100 + time.minute
        return start <= clock < end if start < end else clock >= start or clock < end


@dataclass(frozen=True)
class Price:
    rates: Rates
    overrides: tuple[Override, ...] = ()
    quoted_at: float | None = None
    """For a source whose plain rates are those of the time window in force when it was read."""

    def at(self, prompt: int, now: float) -> Rates | None:
        """The rates for a prompt of this length. None if they cannot be known."""
        rates = self.rates
        if self.quoted_at is not None:
            # A negative rate is the source's own way of saying "unknown".
            stale = (o for o in self.overrides if o.is_timed and o.holds(0, self.quoted_at) and not o.holds(0, now))
            if unknown := {name for override in stale for name in override.rates}:
                rates = {name: -1 if name in unknown else rate for name, rate in rates.items()}
        for override in self.overrides:
            if override.holds(prompt, now):
                rates = rates | override.rates
        whole = "input" in rates and "output" in rates
        return rates if whole and all(0 <= rate < math.inf for rate in rates.values()) else None


def bill(tally: Tally, rates: Rates | None) -> Usage:
    """What a metered turn cost. Where part of that cannot be known, the rest is a lower bound."""
    counts = (tally.input, tally.output, tally.cache_read, tally.cache_write)
    if tally.stated_cost is not None:
        return Usage(*counts, cost=tally.stated_cost)
    uncached = tally.input - tally.cache_read - tally.cache_write - tally.free_input
    if rates is None or not tally.list_price or uncached < 0:
        return Usage(*counts)
    base, output = rates["input"], rates["output"]
    # No wire says reliably how much of the output a rate for reasoning applies to.
    reasoning = (rates.get("reasoning") or output) if tally.reasoned else output
    cost = (
        uncached * base
        + tally.cache_read * rates.get("cache_read", base)
        + tally.cache_write * rates.get("cache_write", base)
        + tally.output * min(output, reasoning)
        + (tally.searches or 0) * rates.get("search", 0)
        + rates.get("request", 0)
    )
    searches_known = tally.searches == 0 or (tally.searches is not None and "search" in rates)
    return Usage(*counts, cost=cost if searches_known and reasoning == output else None, known_cost=cost)
