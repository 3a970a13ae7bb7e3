"""An entitlement, consumed against a bound and renewing over a span. No vendor's words reach its label."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from exarch.clock import local_time
from exarch.text import span
from exarch.usage import humanize_tokens

Unit = Literal["USD", "CNY", "requests", "tokens", "input tokens", "output tokens"]
_MONEY = ("USD", "CNY")
_PERIODS = {timedelta(days=1): "daily", timedelta(days=7): "weekly", timedelta(days=30): "monthly"}


@dataclass(frozen=True)
class Proportion:
    """The service disclosed only how much of the whole is used."""

    percent: float


@dataclass(frozen=True)
class Count:
    """The service disclosed amounts. What it left out is None, and is never worked out from a guess."""

    unit: Unit
    used: float | None = None
    left: float | None = None
    bound: float | None = None

    def amount(self, value: float) -> str:
        return f"{value:,.2f}" if self.unit in _MONEY else humanize_tokens(int(value))


Consumption = Proportion | Count


@dataclass(frozen=True)
class Allowance:
    consumption: Consumption
    window: timedelta | None = None
    resets_at: datetime | None = None
    scope: str | None = None
    """The part of the account that it bounds: one model, or the key."""

    @property
    def percent(self) -> float | None:
        """How much is used, or None without a bound."""
        used = self.consumption
        if isinstance(used, Proportion):
            return used.percent
        if used.bound is None or used.used is None:
            return None
        return min(max(100 * used.used / used.bound, 0), 100) if used.bound else 100

    @property
    def label(self) -> str:
        period = _PERIODS.get(self.window, span(self.window.total_seconds())) if self.window else None
        unit = self.consumption.unit if isinstance(self.consumption, Count) else "usage"
        return " ".join(filter(None, (self.scope, period, "credit" if unit in _MONEY else unit)))

    def __str__(self) -> str:
        parts = [] if self.percent is None else [f"{int(self.percent)}% used"]
        if isinstance(count := self.consumption, Count):
            bound = "" if count.bound is None else f" of {count.amount(count.bound)}"
            if count.left is not None:
                parts.append(f"{count.amount(count.left)}{bound} {count.unit} left")
            elif count.used is not None:
                parts.append(f"{count.amount(count.used)}{bound} {count.unit} used")
        if self.resets_at:
            parts.append(f"resets at {local_time(self.resets_at)}")
        return f"{self.label}: {' · '.join(parts)}"
