"""An account is who is asking. Its id is only ever compared, never parsed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NewType

from exarch.accounts.headers import Headers
from exarch.accounts.service import Service, ServiceName
from exarch.accounts.table import RESERVED_NAMES
from exarch.errors import ConfigError
from exarch.types.price import Price
from exarch.types.secret import Secret

AccountId = NewType("AccountId", str)
_HOW_TO_ADD = (
    "`exarch providers --all` shows every service, `exarch login` adds a ChatGPT plan, "
    "and `exarch providers add` an endpoint."
)


def declared_name(name: str) -> ServiceName:
    """A service's name, from someone's declaration."""
    if not name.strip():
        raise ConfigError("An endpoint's name cannot be empty.")
    if ":" in name:
        raise ConfigError(f"The name {name!r} holds a colon, which is kept for the ids of logins.")
    if not name.isprintable():
        raise ConfigError(f"The name {name!r} holds a control character.")
    if name != " ".join(name.split()) or any(mark in name for mark in "\"'·"):
        raise ConfigError(f"The name {name!r} holds a quote, a · or stray spaces. Was it pasted with its surroundings?")
    if name.lower() in RESERVED_NAMES:
        raise ConfigError(f"The name {name!r} belongs to the built-in service {name.lower()}. Choose another.")
    return ServiceName(name)


def account_id(service: ServiceName, issued: str | None = None) -> AccountId:
    return AccountId(service if issued is None else f"{service}:{issued}")


@dataclass(frozen=True)
class Account:
    service: Service
    handle: str
    """Its name for itself, from its own credential alone."""
    issued: str | None = None
    """What tells it from its service's other accounts."""
    given: Secret | None = field(default=None, repr=False)
    """A key that the caller passed, for this process only."""
    headers: Headers = field(default=(), repr=False)
    """Those that the caller passed."""
    price: Price | None = field(default=None, repr=False)
    """The price that the caller stated."""

    @classmethod
    def of(cls, service: Service) -> Account:
        """The one account of a key-bearing service."""
        return cls(service, service.name)

    @cached_property
    def id(self) -> AccountId:
        return account_id(self.service.name, self.issued)


def label(account: Account, among: Iterable[Account]) -> str:
    """What to call `account` so that it is told from the others. It depends on them, so it is never stored."""
    plain = _plain(account)
    others = (other for other in among if other.id != account.id)
    # A handle comes from the issuer, and could spell out a sibling's qualified name.
    if any(plain in (_plain(other), _qualified(other)) for other in others):
        return _qualified(account)
    return plain


def _plain(account: Account) -> str:
    name = account.service.name
    return name if account.handle == name else f"{name} · {account.handle}"


def _qualified(account: Account) -> str:
    return f"{_plain(account)} · {account.issued}" if account.issued else _plain(account)


class NoSuchAccountError(ConfigError):
    """The name fits no account."""


def find(wanted: str, among: Sequence[Account], remedy: str = _HOW_TO_ADD) -> Account:
    """The account that `--provider` means: by id, else by label, service or handle where that is unambiguous."""
    folded = wanted.strip().casefold()
    for matches in (
        (account for account in among if account.id == wanted),
        (account for account in among if folded in (account.id.casefold(), label(account, among).casefold())),
        (account for account in among if folded in (account.service.name.casefold(), account.handle.casefold())),
    ):
        if len(found := list(matches)) == 1:
            return found[0]
        if found:
            options = "; ".join(f"{account.id} ({label(account, among)})" for account in found)
            raise ConfigError(f"{wanted!r} could mean several accounts. Name one by its id: {options}.")
    known = ", ".join(account.id for account in among) or "none"
    raise NoSuchAccountError(f"There is no account {wanted!r}. The accounts are: {known}. {remedy}")
