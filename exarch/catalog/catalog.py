"""The listings of all accounts, and what else is known of their models."""

import hashlib
import math
from concurrent import futures
from functools import lru_cache, partial
from pathlib import Path

from exarch._util.clock import Clock
from exarch.accounts.identity import Account
from exarch.accounts.lookup import side_requests_allowed
from exarch.accounts.model_table import table_entry
from exarch.accounts.per_key import PerKey
from exarch.accounts.service import Service
from exarch.accounts.store import CredentialStore
from exarch.catalog import sources
from exarch.catalog.listed import Listed, without_routing_suffix
from exarch.catalog.listing_cache import Fetch, ListingCache

FRESH_FOR = 86400.0
CUSTOM_FRESH_FOR = 600.0
"""Someone's own server is often restarted with another model or window."""
_MOST_LISTINGS = 1024


class Catalog:
    def __init__(self, store: CredentialStore, directory: Path, clock: Clock) -> None:
        self.store, self.clock = store, clock
        self._directory = directory
        self._router = Account.of(store.router())
        self._listings = PerKey[ListingCache]()
        self.fetches_ended = 0
        """Changes whenever a listing may have."""
        self.first_sought: dict[str, float] = {}
        """When each model that a later host serves was first asked for, by the monotonic clock."""

    def models(self, account: Account) -> ListingCache:
        return self._listing(account, "models", partial(sources.fetch_models, self.store, account))

    def upstreams(self, account: Account, model: str) -> ListingCache:
        model = without_routing_suffix(model)
        fetch = partial(sources.fetch_upstreams, self.store, account, model)
        return self._listing(account, f"upstreams of {model}", fetch)

    def _prices(self) -> ListingCache:
        fetch = partial(sources.fetch_prices, self.store, self._router)
        return self._listing(self._router, "prices", fetch, public=True)

    def _listing(self, account: Account, topic: str, fetch: Fetch, *, public: bool = False) -> ListingCache:
        """A listing belongs to one address and one key, so a change to either finds a new one.

        A cassette has its own, or what it records would depend on what had been cached before it.
        """
        service, cassette, listings = account.service, self.store.transport.recording, self._listings
        fingerprint = "" if public else self.store.fingerprint(account)
        subject = (topic, account.id, service.url, service.protocol, cassette, *service.place)
        if listing := listings.get((subject, fingerprint)):
            return listing
        if len(listings) > _MOST_LISTINGS:
            listings = self._listings = PerKey()
        name = hashlib.sha256(repr((subject, fingerprint)).encode()).hexdigest()[:32]
        path = None if cassette or account.given or account.headers else self._directory / f"{name}.json"
        fresh_for = CUSTOM_FRESH_FOR if service.custom else FRESH_FOR
        return listings.add(
            account, subject, fingerprint, ListingCache(fetch, path, self.clock, fresh_for, self._ended)
        )

    def _ended(self) -> None:
        self.fetches_ended += 1

    def next_due(self, now: float) -> float:
        """When a listing next expires, or may be tried again."""
        dues = (listing.due for listing in list(self._listings.values()))
        return min((due for due in dues if due > now), default=math.inf)

    def prime_prices(self, service: Service, model: str | None = None, *, wait: float = 0) -> None:
        """Start fetching OpenRouter's catalog, if it is due and this model needs it. `wait` is for the very first."""
        needed = _catalog_prefix(service) is not None and not (model and table_name(service, model))
        if needed and side_requests_allowed(self.store.transport):
            prices = self._prices()
            if prices.at_hand() is None:
                futures.wait([prices.refresh()], 0 if prices.models else wait)

    def in_router_catalog(self, service: Service, model: str) -> Listed | None:
        """This very model in OpenRouter's catalog, if that is at hand. It never waits."""
        if (prefix := _catalog_prefix(service)) is None:
            return None
        models = self._prices().models
        return models.by_id.get(prefix + model) if models else None

    def window(self, service: Service, listed: Listed) -> int | None:
        if window := listed.context_window or _in_table(service, listed, "max_input_tokens"):
            return window
        return (self.in_router_catalog(service, listed.id) or listed).context_window

    def max_output(self, service: Service, listed: Listed) -> int | None:
        """The longest reply that the model gives, if anybody has said."""
        return listed.max_output or _in_table(service, listed, "max_output_tokens")


def table_name(service: Service, model: str) -> str | None:
    """The name under which litellm's table has this service's model, if it has."""
    prefix = service.pricing.table_prefix
    return None if prefix is None else _table_name(prefix, service.adapter, model)


@lru_cache(maxsize=4096)
def _table_name(prefix: str, adapter: str | None, model: str) -> str | None:
    if entry := table_entry(prefix + model):
        # Names with no prefix are several vendors'.
        return prefix + model if prefix or entry.get("litellm_provider") == adapter else None
    return f"{adapter}/{model}" if not prefix and table_entry(f"{adapter}/{model}") else None


def _in_table(service: Service, listed: Listed, field: str) -> int | None:
    name = table_name(service, listed.id)
    count = name and (table_entry(name) or {}).get(field)
    return int(count) if count else None


def _catalog_prefix(service: Service) -> str | None:
    """None if the catalog has nothing to add. The router's own listing is the catalog."""
    return None if service.routes else service.pricing.catalog_prefix
