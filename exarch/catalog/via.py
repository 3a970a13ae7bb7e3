"""The upstreams that a routing service may serve a model through."""

from collections import Counter
from collections.abc import Iterable

from exarch.accounts.identity import Account
from exarch.catalog.catalog import Catalog
from exarch.catalog.listed import Listed, Models
from exarch.catalog.listing_cache import LONG_PATIENCE
from exarch.catalog.rows import UpstreamRow, UpstreamRows, per_million
from exarch.errors import ConfigError
from exarch.types.cancel import Cancel

# A bare tag does not reach these, which have to be asked for by name.
_SERVICE_TIERS = ("flex", "priority")


class Via(tuple[str, ...]):
    """Upstream tags, most preferred first. Given as text, they are separated by commas."""

    __slots__ = ()

    def __new__(cls, tags: str | Iterable[str]) -> Via:
        if isinstance(tags, set | frozenset) or not isinstance(tags, Iterable):
            raise ConfigError("A via is text or a list, with the most preferred upstream first.")
        listed = [str(tag).strip() for tag in (tags.split(",") if isinstance(tags, str) else tags)]
        if not listed or not all(listed):
            raise ConfigError("A via names one or more upstreams, none of them blank, such as deepinfra/fp8,together.")
        if twice := next((tag for tag, count in Counter(listed).items() if count > 1), None):
            raise ConfigError(f"The via names {twice!r} twice.")
        return super().__new__(cls, listed)


def window_via(catalog: Catalog, account: Account, model: Listed, via: Via, cancel: Cancel) -> int | None:
    """Check `via` against the model's upstreams, and give the least window that they hold."""
    upstreams = catalog.upstreams(account, model.id).find(
        lambda got: all(_matching(got, tag) for tag in via), cancel, needed=True
    )
    if unknown := [tag for tag in via if not _matching(upstreams, tag)]:
        tags = ", ".join(upstreams.by_id) or "none"
        raise ConfigError(f"{model.id} is not served via {', '.join(unknown)}. Its upstreams: {tags}.")
    windows = (each.context_window or model.context_window for tag in via for each in _matching(upstreams, tag))
    return min(filter(None, windows), default=None)


def upstream_rows(catalog: Catalog, account: Account, model: Listed, *, fresh: bool) -> UpstreamRows:
    rows, now = UpstreamRows(), catalog.clock.now()
    for each in catalog.upstreams(account, model.id).fetch(LONG_PATIENCE, Cancel(), fresh=fresh).by_id.values():
        rates = each.price.at(0, now) if each.price else None
        rows.append(UpstreamRow(each.id, each.context_window or model.context_window, *per_million(rates)))
    return rows


def require_router(catalog: Catalog, account: Account) -> None:
    if not account.service.routes:
        raise ConfigError(f"{catalog.store.label(account)} serves its models itself, so it takes no via. Leave it out.")


def _matching(upstreams: Models, tag: str) -> list[Listed]:
    """A tag without a suffix stands for all of that provider's variants and regions."""
    return [
        each
        for name, each in upstreams.by_id.items()
        if name == tag or (name.startswith(f"{tag}/") and name.rpartition("/")[2] not in _SERVICE_TIERS)
    ]
