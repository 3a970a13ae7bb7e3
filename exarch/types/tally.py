"""What a decoder counts, and the catalog prices."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(slots=True)
class Tally:
    """One turn as its service counted it, before it is priced."""

    input: int
    output: int
    cache_read: int = 0
    cache_write: int = 0
    stated_cost: float | None = None
    searches: int | None = 0
    """Hosted searches, which are billed apart. None when some ran, but not how many are billed."""
    free_input: int = 0
    """The part of `input` that is search results, where those are not charged as tokens."""
    list_price: bool = True
    """False when the turn ran on a tier, or with a cache lifetime, that has other rates."""
    reasoned: bool = False
