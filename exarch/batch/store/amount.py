"""What a cap limits."""

from dataclasses import dataclass

from exarch.types.usage import Usage

_ROUNDING = 1e-12


@dataclass(slots=True, unsafe_hash=True)
class Amount:
    """Never changed. It is not frozen because a row makes dozens, and that would treble their cost."""

    cost: float = 0.0
    """US dollars."""
    tokens: float = 0.0

    @classmethod
    def known(cls, usage: Usage) -> Amount:
        return cls(usage.known_cost, usage.input + usage.output)

    def __add__(self, other: Amount) -> Amount:
        return Amount(self.cost + other.cost, self.tokens + other.tokens)

    def __sub__(self, other: Amount) -> Amount:
        return Amount(self.cost - other.cost, self.tokens - other.tokens)

    def __mul__(self, factor: float) -> Amount:
        return Amount(self.cost * factor, self.tokens * factor)

    def towards(self, other: Amount, share: float) -> Amount:
        return Amount(self.cost + (other.cost - self.cost) * share, self.tokens + (other.tokens - self.tokens) * share)

    def fits(self, room: Amount) -> bool:
        return self.cost <= room.cost + _ROUNDING and self.tokens <= room.tokens

    def at_least(self, other: Amount) -> Amount:
        return Amount(max(self.cost, other.cost), max(self.tokens, other.tokens))

    def at_most(self, other: Amount) -> Amount:
        return Amount(min(self.cost, other.cost), min(self.tokens, other.tokens))


ZERO = Amount()
