"""What a caller hears while a reply streams."""

from dataclasses import dataclass

from exarch.errors import ProviderError
from exarch.types.usage import Usage


@dataclass(slots=True)
class Say:
    """A piece of the answer."""

    text: str


@dataclass(slots=True)
class Think:
    """A piece of the model's reasoning."""

    text: str


@dataclass(slots=True)
class Retry:
    """An attempt failed, and the deltas after this belong to a new one.

    `lost` is the usage of the failed attempt if it had streamed output, and otherwise None.
    """

    cause: ProviderError
    lost: Usage | None = None


Delta = Say | Think | Retry
