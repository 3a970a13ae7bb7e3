"""The rows of an accounts screen."""

from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

from exarch._util.display import Table
from exarch.accounts.endpoints import cloud_accounts
from exarch.accounts.identity import Account, label
from exarch.accounts.manager import ManagerError
from exarch.accounts.service import Key, OAuth, Service
from exarch.accounts.store import CredentialStore
from exarch.errors import ConfigError


class Source(StrEnum):
    """Where the credential in force comes from."""

    environment = "environment"
    vault = "vault"
    keyless = "keyless"
    signed_in = "signed in"
    cloud = "cloud"
    """The cloud's own library finds it."""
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
    address_variable: str | None = None
    """The variable that `url` came from."""
    in_force: bool = True
    """It has a credential, or the user has declared it or given it an address."""

    def cells(self) -> tuple[str, ...]:
        ends = (f"…{end}" if end else "" for end in (self.last_four, self.shadowed))
        address = self.url if self.withdrawable or self.source is Source.keyless else ""
        if self.address_variable:
            address = f"{self.url or '?'} (from {self.address_variable})"
        return (self.label, self.source, self.variable or "", *ends, address)


class Entries(Table[Entry]):
    columns = ("account", "source", "variable", "key", "shadowed", "address")


def entries(store: CredentialStore, *, every: bool = False) -> Entries:
    """The first ten services and all else that is in force. With `every`, the other services too."""
    foremost, later = store.foremost(), store.later()
    rows = Entries(_entry(store, account, label(account, foremost)) for account in foremost)
    rows += (entry for account in later if (entry := _entry(store, account, account.id)).in_force or every)
    rows.notes = list(dict.fromkeys((*store.troubles(), store.keychain.vault())))
    if not store.logins.accounts():
        rows.notes.append("`exarch login` adds a ChatGPT plan.")
    return rows


def _entry(store: CredentialStore, account: Account, name: str) -> Entry:
    service, placed = _placed(store, account.service)
    entry = partial(Entry, account.id, name, service.url, service.declared, address_variable=service.moved_by)
    if not isinstance(service.auth, Key):
        return entry(Source.signed_in if isinstance(service.auth, OAuth) else Source.keyless)
    saved = None
    with suppress(ManagerError):  # the notes say so
        key = store.keychain.read(service)
        saved = key.last_four if key else None
    if found := store.from_environment(service):
        return entry(Source.environment, found[0], found[1].last_four, saved, in_force=placed or not service.cloud)
    variable = next(iter(service.variables), None)
    if saved:
        return entry(Source.vault, variable, saved)
    source = Source.cloud if placed else Source.keyless if service.local else Source.none
    return entry(source, variable, in_force=placed or service.declared or service.moved_by is not None)


def _placed(store: CredentialStore, service: Service) -> tuple[Service, bool]:
    """A cloud at its address, and whether variables say where that is. No credential is looked for."""
    if service.cloud and not service.declared and any(map(store.environment.get, service.place_variables)):
        with suppress(ConfigError):
            return cloud_accounts(service.cloud).locate(service, store.environment), True
    return service, False
