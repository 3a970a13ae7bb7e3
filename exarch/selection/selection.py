"""All that went into building a provider, less its secrets."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from exarch.types.app import EXARCH, App
from exarch.types.completer import Choice
from exarch.types.price import Price
from exarch.types.settings import RetryPolicy, Timeouts, Tuning

if TYPE_CHECKING:
    from exarch.engine.wrappers.backend import Backend


@dataclass(frozen=True, slots=True)
class Selection:
    """What a provider pickles as."""

    choice: Choice
    tuning: Tuning = field(default_factory=Tuning)
    retry: RetryPolicy | None = None
    timeouts: Timeouts | None = None
    protocol: str | None = None
    url: str | None = None
    price: Price | None = None
    key_fingerprint: str | None = None
    """Of `key=`, so that no other key can stand in for it."""
    headers_fingerprint: str | None = None
    fallback: tuple[Selection, ...] = ()
    cache: str | None = None
    app: App = EXARCH
    addresses: tuple[tuple[str, str], ...] = ()


type Built = tuple[Backend, Selection]
