"""The upstreams that a routing service may serve a model through."""

from __future__ import annotations

from collections.abc import Iterable

from exarch.accounts.identity import Account
from exarch.catalog.catalog import Catalog
from exarch.catalog.choosing import options
from exarch.catalog.listed import Listed, Models
from exarch.errors import ConfigError

PATIENCE = 20.0


class Via(tuple[str, ...]):
    """Upstream tags, most preferred first. Given as text, they are separated by commas."""

    __slots__ = ()

    def __new__(cls, tags: str | Iterable[str]) -> Via:
        listed = [str(tag).strip() for tag in (tags.split(",") if isinstance(tags, str) else tags)]
        if not listed or not all(listed):
            raise ConfigError("A via names one or more upstreams, none of them blank, such as deepinfra/fp8,together.")
        if twice := next((tag for tag in listed if listed.count(tag) > 1), None):
            raise ConfigError(f"The via names {twice!r} twice.")
        return super().__new__(cls, listed)


def window_via(catalog: Catalog, account: Account, model: Listed, via: Via) -> int | None:
    """Check `via` against the model's upstreams, and give the least window that they hold."""
    if not account.service.routes:
        raise ConfigError(f"{catalog.store.label(account)} serves its models itself, so it takes no via. Leave it out.")
    upstreams = catalog.upstreams(account, model.id).find(lambda got: all(_matching(got, t) for t in via), PATIENCE)
    if unknown := [tag for tag in via if not _matching(upstreams, tag)]:
        raise ConfigError(
            f"{model.id} is not served via {', '.join(unknown)}. Its upstreams: {options(upstreams.by_id)}."
        )
    windows = (each.context_window or model.context_window for tag in via for each in _matching(upstreams, tag))
    return min(filter(None, windows), default=None)


def _matching(upstreams: Models, tag: str) -> list[Listed]:
    """A tag without a suffix stands for all of that provider's variants and regions."""
    return [each for name, each in upstreams.by_id.items() if name == tag or name.startswith(f"{tag}/")]
