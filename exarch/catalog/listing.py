"""Many accounts' models, read at once, for a picker or a search."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

from exarch import display
from exarch.accounts.identity import Account, AccountId
from exarch.accounts.service import Billing
from exarch.catalog.catalog import Catalog
from exarch.catalog.listed import Listed, Models
from exarch.catalog.price import Rates
from exarch.errors import ExarchError, ProviderError
from exarch.text import one_line
from exarch.transport.fetches import Fetches
from exarch.usage import humanize_tokens

PATIENCE = 5.0
_PRICES_PATIENCE = 2.0


class FetchState(StrEnum):
    loading = "loading"
    ready = "ready"
    failed = "failed"


@dataclass(frozen=True)
class ModelRow:
    account: str
    label: str
    model: str
    context_window: int | None
    input_price: float | None
    output_price: float | None
    """Dollars per million tokens, for a short prompt sent now."""
    subscription: bool

    def cells(self) -> tuple[str, ...]:
        price = "subscription" if self.subscription else price_text(self.input_price, self.output_price)
        return self.model, self.label, humanize_tokens(self.context_window), price


class ModelRows(display.Table[ModelRow]):
    columns = ("model", "account", "window", "$ per 1M in / out")


def per_million(rates: Rates | None) -> tuple[float | None, float | None]:
    return (round(rates["input"] * 1e6, 6), round(rates["output"] * 1e6, 6)) if rates else (None, None)


def price_text(input_price: float | None, output_price: float | None) -> str:
    return "—" if input_price is None else f"{input_price:g} / {output_price:g}"


class Listing:
    """Starts from what is cached, and fills in the rest as `pump` is iterated."""

    def __init__(self, catalog: Catalog, accounts: Sequence[Account], *, fresh: bool = False) -> None:
        self._catalog = catalog
        self.accounts = list(accounts)
        self.models: dict[AccountId, Models] = {}
        self.failures: dict[AccountId, ExarchError] = {}
        self._fetches = Fetches[AccountId, Models]()
        for account in accounts:
            shelf = catalog.models(account)
            if not fresh and (cached := shelf.current()):
                self.models[account.id] = cached
            else:
                self._fetches.start(account.id, partial(shelf.get, PATIENCE, fresh=fresh))

    def state(self, account: AccountId) -> FetchState:
        if account in self.models:
            return FetchState.ready
        return FetchState.failed if account in self.failures else FetchState.loading

    def pump(self, timeout: float = PATIENCE + 1) -> Iterator[AccountId]:
        """Each account whose state has just changed, until all have or the time is up."""
        for account, outcome in self._fetches.landed(timeout):
            if isinstance(outcome, ExarchError):
                self.failures[account] = outcome
            else:
                self.models[account] = outcome
            yield account

    def wait(self) -> Listing:
        for _ in self.pump():
            pass
        return self

    def entries(self) -> Iterator[tuple[Account, Listed]]:
        for account in self.accounts:
            if models := self.models.get(account.id):
                yield from ((account, listed) for listed in models.by_id.values())

    def troubles(self) -> list[str]:
        """A sentence for each account that could not be listed."""
        found = []
        for account in self.accounts:
            failure, models = self.failures.get(account.id), self.models.get(account.id)
            if models is None or models.listed is None:
                why = failure.summary if isinstance(failure, ProviderError) else failure or "it did not answer in time"
                why = why if models is None else "it has no listing, so name it with --provider"
                found.append(one_line(f"{self._catalog.store.label(account)} could not be listed: {why}."))
        return found

    def rows(self, wanted: str = "") -> ModelRows:
        """The models whose name or account holds every word of `wanted`."""
        catalog, words, rows = self._catalog, wanted.casefold().split(), ModelRows()
        labels = {account.id: catalog.store.label(account) for account in self.accounts}
        for account in self.accounts:
            catalog.prime_prices(account.service, wait=_PRICES_PATIENCE)
        for account, listed in self.entries():
            service, label = account.service, labels[account.id]
            if all(word in f"{listed.id} {label}".casefold() for word in words):
                window = listed.context_window or (catalog.entry(service, listed.id) or listed).context_window
                prices = per_million(catalog.rates(service, listed))
                rows.append(
                    ModelRow(account.id, label, listed.id, window, *prices, service.billing is Billing.FLAT_RATE)
                )
        rows.notes = self.troubles()
        return rows
