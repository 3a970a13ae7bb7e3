"""The listings of all accounts, and the prices of their models."""

from __future__ import annotations

import hashlib
from concurrent import futures
from functools import partial
from pathlib import Path

from exarch._util.clock import Clock
from exarch.accounts.identity import Account
from exarch.accounts.lookup import side_requests_allowed
from exarch.accounts.per_key import PerKey
from exarch.accounts.service import Billing, Service
from exarch.accounts.store import CredentialStore
from exarch.catalog import sources, tariffs
from exarch.catalog.listed import Listed
from exarch.catalog.listing_cache import Fetch, Shelf
from exarch.catalog.price import Rates, bill
from exarch.transport.cassette import interceptor
from exarch.types.tally import Tally
from exarch.types.usage import Usage

FRESH_FOR = 86400.0
DECLARED_FRESH_FOR = 600.0
"""Someone's own server is often restarted with another model or window."""
_MOST_SHELVES = 1024
_FREE: Rates = {"input": 0.0, "output": 0.0}


class Catalog:
    def __init__(self, store: CredentialStore, directory: Path, clock: Clock) -> None:
        self.store, self.clock = store, clock
        self._directory = directory
        self._router = Account.of(store.router())
        self._shelves = PerKey[Shelf]()

    def models(self, account: Account) -> Shelf:
        return self._shelf(account, "models", partial(sources.fetch_models, self.store, account))

    def upstreams(self, account: Account, model: str) -> Shelf:
        return self._shelf(
            account, f"upstreams of {model}", partial(sources.fetch_upstreams, self.store, account, model)
        )

    def _prices(self) -> Shelf:
        return self._shelf(self._router, "prices", partial(sources.fetch_prices, self.store, self._router), public=True)

    def _shelf(self, account: Account, topic: str, fetch: Fetch, *, public: bool = False) -> Shelf:
        """A shelf belongs to one address and one key, so a change to either finds a new one.

        A cassette has its own, or what it records would depend on what had been cached before it.
        """
        service, cassette, shelves = account.service, interceptor(), self._shelves
        fingerprint = "" if public else self.store.fingerprint(account)
        subject = (topic, account.id, service.url, service.protocol, cassette)
        if shelf := shelves.get((subject, fingerprint)):
            return shelf
        if len(shelves) > _MOST_SHELVES:
            shelves = self._shelves = PerKey()
        name = hashlib.sha256(repr((subject, fingerprint)).encode()).hexdigest()[:32]
        path = None if cassette or account.given else self._directory / f"{name}.json"
        shelf = Shelf(fetch, path, self.clock, DECLARED_FRESH_FOR if service.declared else FRESH_FOR)
        return shelves.add(account, subject, fingerprint, shelf)

    def prime_prices(self, service: Service, *, wait: float = 0) -> None:
        """Start fetching the catalog of prices, if it is due and has this service. `wait` is for the very first."""
        if _catalog_prefix(service) is not None and side_requests_allowed():
            shelf = self._prices()
            if shelf.at_hand() is None:
                futures.wait([shelf.refresh()], 0 if shelf.models else wait)

    def entry(self, service: Service, model: str) -> Listed | None:
        """This very model in the catalog of prices, if that is at hand. It never waits."""
        if (prefix := _catalog_prefix(service)) is None:
            return None
        models = self._prices().models
        return models.by_id.get(prefix + model) if models else None

    def window(self, service: Service, listed: Listed) -> int | None:
        return listed.context_window or (self.entry(service, listed.id) or listed).context_window

    def rates(self, service: Service, listed: Listed, prompt: int = 0) -> Rates | None:
        """From the first source that has this very model. A neighbour's price would be a wrong bill."""
        pricing, now = service.pricing, self.clock.now()
        if service.in_process:
            return _FREE
        if pricing is None or service.billing is not Billing.METERED:
            return None
        if pricing.deepseek_card:
            return tariffs.deepseek_rates(listed.id, now)
        price = (self.entry(service, listed.id) or listed).price
        if price is None and pricing.bundled_prefix is not None:
            price = tariffs.bundled_price(pricing.bundled_prefix + listed.id)
        return price.at(prompt, now) if price else None

    def usage(self, service: Service, listed: Listed | None, tally: Tally | None) -> Usage:
        """A turn's usage and cost. `listed` is None where no list price applies."""
        flat = service.billing is not Billing.METERED
        if tally is None:
            return Usage(unreported=1, subscription=flat)
        if flat:
            return Usage(tally.input, tally.output, tally.cache_read, tally.cache_write, subscription=True)
        if listed is None or tally.stated_cost is not None:
            return bill(tally, None)
        self.prime_prices(service)
        return bill(tally, self.rates(service, listed, tally.input))


def _catalog_prefix(service: Service) -> str | None:
    """None if the catalog has nothing to add. The router's own listing is the catalog."""
    return service.pricing.catalog_prefix if service.pricing and not service.routes else None
