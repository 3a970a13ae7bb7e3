"""An entitlement, consumed against a bound and renewing over a span. No vendor's words reach its label."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, Literal

from exarch._util.clock import local_time
from exarch._util.text import span
from exarch.types.usage import humanize_tokens

Unit = Literal["USD", "CNY", "requests", "tokens", "input tokens", "output tokens"]
_MONEY = ("USD", "CNY")
WINDOWS = {"daily": timedelta(days=1), "weekly": timedelta(days=7), "monthly": timedelta(days=30)}
_PERIODS = {window: name for name, window in WINDOWS.items()}
_FIGURES_LAST, _BOUNDS_LAST = 60.0, 7 * 86400.0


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
        if self.unit in _MONEY:
            return f"{value:z,.2f}"
        return f"{int(value):,}" if self.unit == "requests" else humanize_tokens(int(value))


Consumption = Proportion | Count


@dataclass(frozen=True)
class Allowance:
    consumption: Consumption
    window: timedelta | None = None
    resets_at: datetime | None = None
    scope: str | None = None
    """The part of the account that it bounds: one model, or the key."""
    seen_at: datetime | None = None
    """When a reply's headers stated it. None for a meter's reading."""

    def aged(self, now: float) -> Allowance | None:
        """What is still worth showing of a rate limit. Once it has refilled, that is only its size."""
        if self.seen_at is None or now < (self.resets_at or self.seen_at).timestamp() + _FIGURES_LAST:
            return self
        count = self.consumption
        if isinstance(count, Count) and count.bound is not None and now < self.seen_at.timestamp() + _BOUNDS_LAST:
            return replace(self, consumption=Count(count.unit, bound=count.bound), resets_at=None)
        return None

    @property
    def percent(self) -> float | None:
        """How much is used, or None without a bound."""
        used = self.consumption
        if isinstance(used, Proportion):
            return used.percent
        if used.bound is None or used.used is None:
            return None
        # Rounded, or 0.90 spent of 1.00 could come out just short of the rung at 90.
        return min(max(round(100 * used.used / used.bound, 6), 0), 100) if used.bound else 100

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
            elif count.bound is not None:
                parts.append(f"a limit of {count.amount(count.bound)}")
        if self.seen_at:
            parts.append(f"seen {local_time(self.seen_at)}")
        if self.resets_at and self.seen_at:
            parts.append(f"full {span((self.resets_at - self.seen_at).total_seconds())} later")
        elif self.resets_at:
            parts.append(f"resets at {local_time(self.resets_at)}")
        return f"{self.label}: {' · '.join(parts)}"

    def to_json(self) -> dict[str, Any]:
        count = self.consumption if isinstance(self.consumption, Count) else None
        return {
            "label": self.label,
            "percent": self.percent,
            **{name: getattr(count, name, None) for name in ("unit", "used", "left", "bound")},
            "window_seconds": self.window and self.window.total_seconds(),
            "resets_at": self.resets_at and self.resets_at.isoformat(),
            "seen_at": self.seen_at and self.seen_at.isoformat(),
        }
