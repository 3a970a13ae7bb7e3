"""A price that the caller states."""

import math
from dataclasses import dataclass

from exarch.errors import ConfigError


@dataclass(frozen=True, slots=True)
class Price:
    """US dollars per million tokens. Cached tokens with no rate of their own cost as much as `input`."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None

    def __post_init__(self) -> None:
        for name in ("input", "output", "cache_read", "cache_write"):
            rate = getattr(self, name)
            if rate is None and name.startswith("cache"):
                continue
            if isinstance(rate, bool) or not (isinstance(rate, int | float) and 0 <= rate < math.inf):
                raise ConfigError(f"A price's {name} must be dollars per million tokens, such as 0.25, not {rate!r}.")
