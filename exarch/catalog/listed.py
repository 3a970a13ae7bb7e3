"""What a listing says, and how a typed name is found in it."""

import re
from dataclasses import dataclass
from functools import cached_property

from exarch.accounts.service import Protocol
from exarch.catalog.price import PriceList

_VERSION_SUFFIX = re.compile(r"(?::latest|-\d{8}|-\d{4}-\d\d-\d\d)$")
# A router takes these after a model's name without listing them. They change who serves it, and so the price.
_ROUTING_SUFFIXES = ("nitro", "floor", "online", "exacto")


def without_routing_suffix(model: str) -> str:
    base, _, suffix = model.rpartition(":")
    return base if suffix in _ROUTING_SUFFIXES else model


@dataclass(frozen=True)
class Listed:
    """A model, or one upstream that serves a model."""

    id: str
    context_window: int | None = None
    max_output: int | None = None
    protocol: Protocol | None = None
    price: PriceList | None = None
    parameters: tuple[str, ...] | None = None
    """The request parameters that it takes, where the listing says."""
    aliases: tuple[str, ...] = ()
    family: str | None = None
    """The real model behind a deployment's name."""


@dataclass(frozen=True)
class Models:
    listed: tuple[Listed, ...] | None
    """None if the server has no listing route."""
    fetched_at: float
    version: int = 1

    @cached_property
    def by_id(self) -> dict[str, Listed]:
        return {model.id: model for model in self.listed or ()}

    @cached_property
    def _by_alias(self) -> dict[str, list[Listed]]:
        found: dict[str, list[Listed]] = {}
        for model in self.by_id.values():
            for alias in {name.casefold() for name in (model.id, _VERSION_SUFFIX.sub("", model.id), *model.aliases)}:
                found.setdefault(alias, []).append(model)
        return found

    def find(self, typed: str) -> Listed | None:
        """The model of this name, or the only one that it is an alias of."""
        if exact := self.by_id.get(typed):
            return exact
        matches = self._by_alias.get(typed.strip().casefold().removeprefix("models/"), [])
        return matches[0] if len(matches) == 1 else None
