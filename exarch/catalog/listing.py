"""Many accounts' models, read at once, for a picker or a search."""

import time
from collections.abc import Iterator, Sequence
from enum import StrEnum
from functools import partial

from exarch._util.clock import instant, local_time
from exarch._util.text import one_line
from exarch.accounts.identity import Account, AccountId
from exarch.accounts.service import Billing
from exarch.catalog.catalog import Catalog
from exarch.catalog.listed import Listed, Models
from exarch.catalog.listing_cache import LONG_PATIENCE, PATIENCE
from exarch.catalog.pricer import Pricer
from exarch.catalog.rows import ModelRow, ModelRows, holds_every_word, per_million
from exarch.errors import CancelledError, ExarchError, ProviderError
from exarch.transport.fetches import Fetches
from exarch.types.cancel import Cancel

_PRICES_PATIENCE = 2.0


class FetchState(StrEnum):
    loading = "loading"
    ready = "ready"
    failed = "failed"


class Listing:
    """Starts from what is cached, and fills in the rest as `pump` is iterated.

    An account that has just failed stays failed unless `retry` is set. `fresh` passes over the cache as well.
    """

    def __init__(
        self, catalog: Catalog, accounts: Sequence[Account], *, retry: bool = False, fresh: bool = False
    ) -> None:
        self._catalog, self._stop = catalog, Cancel()
        self.accounts = list(accounts)
        self.models: dict[AccountId, Models] = {}
        self.failures: dict[AccountId, ExarchError] = {}
        self._caches = {account.id: catalog.models(account) for account in accounts}
        self._fetches = Fetches[AccountId, Models]()
        for account, cache in self._caches.items():
            known = None if fresh else cache.current() if retry else cache.at_hand()
            if known is None:
                self._fetches.start(account, partial(cache.fetch, LONG_PATIENCE, self._stop, fresh=fresh))
            else:
                self._land(account, known)

    def state(self, account: AccountId) -> FetchState:
        if account in self.models:
            return FetchState.ready
        return FetchState.failed if account in self.failures else FetchState.loading

    def pump(self, timeout: float = LONG_PATIENCE + 1) -> Iterator[AccountId]:
        """Each account whose state has just changed, until all have or the time is up."""
        for account, outcome in self._fetches.landed(timeout):
            self._land(account, outcome)
            yield account

    def _land(self, account: AccountId, outcome: Models | ExarchError) -> None:
        if isinstance(outcome, CancelledError):
            raise outcome
        if isinstance(outcome, ExarchError):
            self.failures[account] = outcome
        else:
            self.models[account] = outcome

    def wait(self, cancel: Cancel | None = None, *, for_all: bool = False, briefly: bool = False) -> Listing:
        """Give every account a few seconds.

        Unless it is `briefly`, a slow one gets longer while there is nothing else, or if it is `for_all`.
        """
        if len(self.models) + len(self.failures) < len(self.accounts):
            cancel = cancel or Cancel()
            cancel.watch(self._stop.cancel)
            try:
                self._wait(for_all, briefly)
            except KeyboardInterrupt:
                self._stop.cancel()
                raise
            finally:
                cancel.unwatch(self._stop.cancel)
        return self

    def _wait(self, for_all: bool, briefly: bool) -> None:
        for _ in self.pump(PATIENCE):
            pass
        if for_all or not (briefly or any(self.entries())):
            for _ in self.pump():
                if not for_all and any(self.entries()):
                    break

    def entries(self) -> Iterator[tuple[Account, Listed]]:
        for account in self.accounts:
            if models := self.models.get(account.id):
                yield from ((account, listed) for listed in models.by_id.values())

    def troubles(self) -> list[str]:
        """A sentence for each account that could not be listed just now."""
        found = []
        for account in self.accounts:
            models, cache = self.models.get(account.id), self._caches[account.id]
            failure = self.failures.get(account.id) or cache.failure
            why = failure.summary if isinstance(failure, ProviderError) else str(failure or "it did not answer in time")
            why = one_line(why).rstrip(".")
            if models and models.listed is None:
                remedy = self._catalog.store.site(account).address_remedy.rstrip(".")
                why = f"it has no listing route, so its models need both --provider and --model. {remedy}"
            elif models and (failure or not cache.current()):
                why += f". Its listing of {local_time(instant(models.fetched_at))} stands in"
            elif models:
                continue
            found.append(f"{self._catalog.store.label(account)} could not be listed: {why}.")
        return found

    def rows(self, wanted: str = "") -> ModelRows:
        """The models whose name or account holds every word of `wanted`."""
        catalog, rows = self._catalog, ModelRows()
        labels = {account.id: catalog.store.label(account) for account in self.accounts}
        give_up = time.monotonic() + _PRICES_PATIENCE
        for account in self.accounts:
            catalog.prime_prices(account.service, wait=max(give_up - time.monotonic(), 0))
        for account, listed in self.entries():
            service, label = account.service, labels[account.id]
            if holds_every_word(f"{listed.id} {label}", wanted):
                window, prices = catalog.window(service, listed), per_million(Pricer(catalog, account, listed).rates())
                rows.append(
                    ModelRow(account.id, label, listed.id, window, *prices, service.billing is Billing.FLAT_RATE)
                )
        rows.notes = self.troubles()
        return rows
