"""Tokens and cost, and the one way they are shown."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from exarch._util import display


def humanize_tokens(count: int | None) -> str:
    """`950`, `12.3k`, `1M`; `?` for a count that is unknown."""
    if count is None:
        return "?"
    if count < 1000:
        return str(count)
    scaled, suffix = (count / 1e3, "k") if count < 999_950 else (count / 1e6, "M")
    return f"{scaled:.1f}".removesuffix(".0") + suffix


def dollars(amount: float) -> str:
    """Four decimals, or as many more as keep a real charge from reading as zero."""
    if 0 < amount < 0.0001:
        return f"${max(amount, 1e-10):.10f}".rstrip("0")
    return f"${amount:,.4f}"


class UsageParts(NamedTuple):
    """The pieces of the usage line, for a front end to style. Empty pieces are left out."""

    tokens: str
    cache: str
    cost: str


@dataclass(frozen=True, slots=True)
class Usage:
    """What one or more turns consumed. With any `unreported` turns, every figure is a lower bound."""

    input: int = 0
    """Includes cache reads and writes."""
    output: int = 0
    """Includes reasoning."""
    cache_read: int = 0
    cache_write: int = 0
    unreported: int = 0
    cost: float | None = None
    """US dollars, or None unless all of it is known."""
    known_cost: float = 0.0
    subscription: bool = False
    """Every turn was on a flat-rate plan."""

    def __post_init__(self) -> None:
        if self.cost:
            object.__setattr__(self, "known_cost", self.cost)
        if self.unreported:
            object.__setattr__(self, "cost", None)

    def __bool__(self) -> bool:
        return bool(self.input or self.output or self.unreported or self.known_cost)

    def __add__(self, other: Usage) -> Usage:
        if not isinstance(other, Usage):
            return NotImplemented
        if not self or not other:  # what consumed nothing leaves the other's cost as it is
            return self or other or (other if self.cost is None else self)
        return Usage(
            self.input + other.input,
            self.output + other.output,
            self.cache_read + other.cache_read,
            self.cache_write + other.cache_write,
            self.unreported + other.unreported,
            None if self.cost is None or other.cost is None else self.cost + other.cost,
            self.known_cost + other.known_cost,
            self.subscription and other.subscription,
        )

    def __radd__(self, other: int) -> Usage:
        return self if other == 0 else NotImplemented  # sum() starts from 0

    def measured_input(self) -> int | None:
        """`input` as a measure of the context, or None when it was not all reported."""
        return None if self.unreported else self.input

    def parts(self) -> UsageParts:
        if self.unreported and not (self.input or self.output):
            tokens = "? in · ? out"
        else:
            at_least = "≥" if self.unreported else ""
            tokens = f"{at_least}{humanize_tokens(self.input)} in · {at_least}{humanize_tokens(self.output)} out"
        cached = (("read", self.cache_read), ("write", self.cache_write))
        cache = " · ".join(f"{humanize_tokens(count)} cache {verb}" for verb, count in cached if count)
        return UsageParts(tokens, cache, self._cost_slot())

    def _cost_slot(self) -> str:
        if self.subscription:
            return "subscription"
        if self.cost is not None:
            return dollars(self.cost)
        return f"{dollars(self.known_cost)} + ?" if self.known_cost else "—"

    def to_json(self) -> dict[str, Any]:
        """The form that `--json`, records and batch results use."""
        return {
            "input": self.input,
            "output": self.output,
            "cache_read": self.cache_read,
            "cache_write": self.cache_write,
            "unreported_turns": self.unreported,
            "cost": self.cost,
            "known_cost": self.known_cost,
            "subscription": self.subscription,
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Usage:
        fields = dict(data)
        return cls(unreported=fields.pop("unreported_turns", 0), **fields)

    def __str__(self) -> str:
        return " · ".join(part for part in self.parts() if part)

    def _repr_html_(self) -> str:
        return display.footnote(str(self))


NOTHING_SPENT = Usage(cost=0.0)
UNREPORTED = Usage(unreported=1)
"""One turn whose usage never came."""
