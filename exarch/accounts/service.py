"""A service is where bytes go. Everything that tells one from another is data here."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Literal, NewType, get_args

from exarch.errors import ConfigError
from exarch.types.settings import Effort

ServiceName = NewType("ServiceName", str)
Protocol = Literal["openai", "openai-responses", "anthropic", "gemini"]
PROTOCOLS: tuple[Protocol, ...] = get_args(Protocol)


def checked_protocol(text: object) -> Protocol:
    for protocol in PROTOCOLS:
        if isinstance(text, str) and text.strip().lower().replace("_", "-") == protocol:
            return protocol
    raise ConfigError(f"protocol must be one of {', '.join(PROTOCOLS)}.")


@dataclass(frozen=True)
class Key:
    """Authenticates with a key, read from the first of these variables that is set, or else from the vault."""

    variables: tuple[str, ...]


@dataclass(frozen=True)
class OAuth:
    """Authenticates with a login."""


@dataclass(frozen=True)
class Keyless:
    """The server asks for no key."""


class Billing(Enum):
    """The one authority on whether a turn costs money."""

    METERED = auto()
    FLAT_RATE = auto()


class Meter(Enum):
    """How an account publishes what is left of it. This does not follow from its billing."""

    UNPUBLISHED = auto()
    OPENROUTER_CREDIT = auto()
    DEEPSEEK_BALANCE = auto()


@dataclass(frozen=True, eq=False)
class Dialect:
    """Where a service's requests differ from its wire's usual ones."""

    effort: Mapping[Effort, Mapping[str, Any]] | None = None
    """The Chat Completions fields for each rung, in place of `reasoning_effort`."""
    takes_cache_key: bool = False
    takes_images: bool = True
    takes_pdfs: bool = True
    takes_json_schema: bool = True
    reasoning_on_every_turn: bool = False
    """With tools, every assistant turn must have `reasoning_content`, even one from another model."""
    session_header: str | None = None
    always_bearer: bool = False
    """Send the key as a bearer as well as in the wire's own header."""
    quota_is_rate: bool = False
    """`insufficient_quota` means a rate limit, not spent credit."""


@dataclass(frozen=True)
class Pricing:
    """Where a service's models are found in each source of prices. None means that they are not there."""

    catalog_prefix: str | None = None
    bundled_prefix: str | None = None
    deepseek_card: bool = False


@dataclass(frozen=True)
class Service:
    name: ServiceName
    url: str
    protocol: Protocol
    auth: Key | OAuth | Keyless
    billing: Billing
    meter: Meter
    routes: bool = False
    """It serves a model through upstreams, so it admits a via."""
    shares_a_plan: bool = False
    dialect: Dialect = field(default=Dialect(), repr=False)
    pricing: Pricing | None = field(default=None, repr=False)
    """None for a declared endpoint, which is never priced from a model's name."""
    wire_paths: tuple[tuple[Protocol, str], ...] = field(default=(), repr=False)
    """For a service whose wire is per model: where each wire lives under `url`."""
    listing_path: str = field(default="/models", repr=False)
    listing_is_public: bool = field(default=False, repr=False)
    usage_page: str | None = field(default=None, repr=False)
    in_process: bool = field(default=False, repr=False)

    @property
    def declared(self) -> bool:
        return self.pricing is None

    @property
    def variables(self) -> tuple[str, ...]:
        return self.auth.variables if isinstance(self.auth, Key) else ()

    def base_url(self, protocol: Protocol) -> str:
        return self.url + dict(self.wire_paths).get(protocol, "")

    def how_to_give_key(self) -> str:
        variables = " or ".join(self.variables)
        return f"Set {variables}, or run `exarch providers set-key {shlex.quote(self.name)}`."

    def auth_headers(self, protocol: Protocol, key: str) -> dict[str, str]:
        bearer = {"Authorization": f"Bearer {key}"}
        if protocol == "anthropic":
            own = {"x-api-key": key, "anthropic-version": "2023-06-01"}
        elif protocol == "gemini":
            own = {"x-goog-api-key": key}
        else:
            return bearer
        return own | bearer if self.dialect.always_bearer else own


def key_variable(name: str) -> str:
    """The variable that holds a declared endpoint's key."""
    return re.sub(r"[^A-Z0-9]", "_", name.upper()) + "_API_KEY"
