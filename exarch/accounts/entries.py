"""The rows of an accounts screen."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum

from exarch._util.display import Table
from exarch.accounts.identity import Account, label
from exarch.accounts.manager import ManagerError
from exarch.accounts.service import Key, OAuth
from exarch.accounts.store import CredentialStore


class Source(StrEnum):
    """Where the credential in force comes from."""

    environment = "environment"
    vault = "vault"
    keyless = "keyless"
    signed_in = "signed in"
    none = "none"


@dataclass(frozen=True)
class Entry:
    id: str
    label: str
    url: str
    withdrawable: bool
    source: Source
    variable: str | None = None
    last_four: str | None = None
    shadowed: str | None = None
    """The last four characters of a saved key that the environment's outranks."""

    def cells(self) -> tuple[str, ...]:
        ends = (f"…{end}" if end else "" for end in (self.last_four, self.shadowed))
        return (self.label, self.source, self.variable or "", *ends, self.url if self.withdrawable else "")


class Entries(Table[Entry]):
    columns = ("account", "source", "variable", "key", "shadowed", "address")


def entries(store: CredentialStore) -> Entries:
    known = store.known()
    rows = Entries(_entry(store, account, label(account, known)) for account in known)
    rows.notes = list(dict.fromkeys((*store.troubles(), store.keychain.vault())))
    if not store.logins.accounts():
        rows.notes.append("`exarch login` adds a ChatGPT plan.")
    return rows


def _entry(store: CredentialStore, account: Account, name: str) -> Entry:
    service = account.service
    head = (account.id, name, service.url, service.declared)
    if not isinstance(service.auth, Key):
        return Entry(*head, Source.signed_in if isinstance(service.auth, OAuth) else Source.keyless)
    saved = None
    with suppress(ManagerError):  # the notes say so
        key = store.keychain.read(service)
        saved = key.last_four if key else None
    if found := store.from_environment(service):
        return Entry(*head, Source.environment, found[0], found[1].last_four, saved)
    return Entry(*head, Source.vault if saved else Source.none, service.auth.variables[0], saved)
