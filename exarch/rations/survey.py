"""Reading every account's limits at once. No meter is cached: a stale figure would mislead just when it matters."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

from exarch._util.display import Table
from exarch._util.text import one_line
from exarch.accounts.identity import Account
from exarch.accounts.service import Meter
from exarch.accounts.store import CredentialStore
from exarch.errors import ExarchError, ProviderError
from exarch.rations.allowance import Allowance
from exarch.rations.meters import read_meter
from exarch.rations.rations import Ration, Rations
from exarch.rations.sightings import Held
from exarch.transport.fetches import Fetches

PATIENCE = 8.0


@dataclass
class Card:
    account: str
    label: str
    published: bool
    """The account has a meter."""
    allowances: list[Allowance] = field(default_factory=list)
    holds: list[Held] = field(default_factory=list)
    error: str | None = None
    usage_page: str | None = None

    def lines(self) -> list[str]:
        lines = [str(each) for each in (*self.holds, *self.allowances)]
        if self.error:
            lines.append(f"could not be read: {self.error}")
        elif not self.published:
            lines.append("allowance unpublished" + (f"; see {self.usage_page}" if self.usage_page else ""))
        return [one_line(line) for line in lines or ["its meter gave no figures"]]

    def cells(self) -> tuple[str, ...]:
        return self.label, "\n".join(self.lines())

    def to_json(self) -> dict[str, Any]:
        holds = [
            {"model": held.model, "limit": held.limit, "resets_at": held.until.isoformat() if held.named else None}
            for held in self.holds
        ]
        return vars(self) | {"allowances": [each.to_json() for each in self.allowances], "holds": holds}


class Survey(Table[Card]):
    columns = ("account", "limits")

    def __str__(self) -> str:
        return "\n\n".join("\n  ".join((one_line(card.label), *card.lines())) for card in self)


def survey(store: CredentialStore, rations: Rations, accounts: list[Account]) -> Survey:
    surveyed = {rations.of(account, store.fingerprint(account)): account for account in accounts}
    surveyed = surveyed | {ration: ration.account for ration in rations.under_given_keys()}
    fetches = Fetches[Ration, list[Allowance]]()
    for ration, account in surveyed.items():
        if account.service.meter is not Meter.UNPUBLISHED:
            fetches.start(ration, partial(read_meter, store, account))
    landed = dict(fetches.landed(PATIENCE))
    cards = Survey()
    cards.notes = store.troubles()
    for ration, account in surveyed.items():
        service = account.service
        card = Card(account.id, store.label(account), service.meter is not Meter.UNPUBLISHED)
        card.usage_page = service.usage_page
        reading = landed.get(ration, ExarchError("it did not answer in time") if card.published else [])
        if isinstance(reading, ExarchError):
            card.error = reading.summary if isinstance(reading, ProviderError) else str(reading)
        else:
            ration.reading = reading
            card.allowances += reading
        _add_sightings(card, ration, rations.clock.now())
        cards.append(card)
    return cards


def _add_sightings(card: Card, ration: Ration, now: float) -> None:
    for sighting in ration.sightings():
        card.allowances += filter(None, (each.aged(now) for each in sighting.allowances))
        if (held := sighting.held) and held.until.timestamp() > now and held not in card.holds:
            card.holds.append(held)
