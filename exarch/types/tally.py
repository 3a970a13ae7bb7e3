"""What a decoder counts, and the catalog prices."""

from dataclasses import dataclass


@dataclass(slots=True)
class Tally:
    """One turn as its service counted it, before it is priced."""

    input: int
    """Includes cache reads and writes."""
    output: int
    """Includes reasoning."""
    cache_read: int = 0
    cache_write: int = 0
    stated_cost: float | None = None
    searches: int | None = 0
    """Hosted searches, which are billed apart. None when some ran, but not how many are billed."""
    free_input: int = 0
    """The part of `input` that is search results, where those are not charged as tokens."""
    reasoned: bool = False
    tier: str | None = None
    """Such as `flex`, `priority` or `batch`. None is the standard rates."""
    not_understood: tuple[str, ...] = ()
    """Details of the usage that may have rates of their own. With any, only a stated cost is known."""
    model: str | None = None
    """The model that the reply says served it."""
