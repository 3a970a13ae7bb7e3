"""Reading every account's limits at once. Nothing is cached: a stale figure would mislead just when it matters."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial

from exarch.accounts.identity import Account
from exarch.accounts.service import Meter
from exarch.accounts.store import CredentialStore
from exarch.clock import instant, local_time
from exarch.display import Table
from exarch.errors import ExarchError, ProviderError
from exarch.rations.allowance import Allowance
from exarch.rations.meters import read_meter
from exarch.rations.record import Rations
from exarch.text import one_line
from exarch.transport.fetches import Fetches

_PATIENCE = 12.0


@dataclass
class Card:
    account: str
    label: str
    published: bool
    """The account has a meter."""
    allowances: list[Allowance] = field(default_factory=list)
    holds: list[str] = field(default_factory=list)
    error: str | None = None
    usage_page: str | None = None

    def lines(self) -> list[str]:
        lines = [*self.holds, *map(str, self.allowances)]
        if self.error:
            lines.append(f"could not be read: {self.error}")
        elif not self.published:
            lines.append("publishes no allowance" + (f"; see {self.usage_page}" if self.usage_page else ""))
        return [one_line(line) for line in lines or ["states no limit"]]

    def cells(self) -> tuple[str, ...]:
        return self.label, "\n".join(self.lines())


class Survey(Table[Card]):
    columns = ("account", "limits")

    def __str__(self) -> str:
        return "\n\n".join("\n  ".join((one_line(card.label), *card.lines())) for card in self)


def survey(store: CredentialStore, rations: Rations, accounts: list[Account]) -> Survey:
    metered = [account for account in accounts if account.service.meter is not Meter.UNPUBLISHED]
    fetches = Fetches[str, list[Allowance]]()
    for account in metered:
        fetches.start(account.id, partial(read_meter, store, account))
    landed = dict(fetches.landed(_PATIENCE))
    cards = Survey()
    for account in accounts:
        ration = rations.of(account, store.fingerprint(account))
        card = Card(account.id, store.label(account), account in metered, usage_page=account.service.usage_page)
        reading = landed.get(account.id, ExarchError("it did not answer in time") if card.published else [])
        if isinstance(reading, ExarchError):
            card.error, reading = reading.summary if isinstance(reading, ProviderError) else str(reading), []
        ration.reading = reading
        card.allowances = ration.allowances()
        for model, hold in ration.holds(rations.clock.now()).items():
            card.holds.append(f"{model or 'the account'} is held until {local_time(instant(hold.until))}")
        cards.append(card)
    return cards
