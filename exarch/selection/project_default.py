"""The choice that a project remembers, and what a launch opens on."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from exarch import storage
from exarch._util import jsonio
from exarch.accounts.endpoints import cloud_accounts
from exarch.accounts.identity import Account, NoSuchAccountError, find
from exarch.accounts.service import Key, OAuth
from exarch.accounts.store import CredentialStore
from exarch.accounts.table import EMBEDDED_SERVICE
from exarch.catalog.catalog import Catalog
from exarch.catalog.choosing import account_serving, near, no_account, options
from exarch.catalog.listing import Listing
from exarch.errors import ConfigError
from exarch.types.app import App
from exarch.types.cancel import Cancel
from exarch.types.completer import Choice

VERSION = 1
_EMBEDDED = Account.of(EMBEDDED_SERVICE)


class UnchosenError(ConfigError):
    """No model was named, and none that works is remembered. A terminal opens the picker instead."""

    reason = ""
    """The message without its remedy and options."""


@dataclass(frozen=True)
class Named:
    choice: Choice


@dataclass(frozen=True)
class Restored:
    choice: Choice


@dataclass(frozen=True)
class Choose:
    reason: str


Opening = Named | Restored | Choose


@dataclass
class _State:
    """Never the tuning: a remembered effort could be one that the next model refuses."""

    account: str
    model: str
    via: tuple[str, ...] | None = None
    version: int = VERSION


def project_root() -> Path:
    """The enclosing git work tree, or else the working directory."""
    with storage.explained("find the working directory"):
        here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if os.path.exists(folder / ".git")), here)


def state_path(app: App) -> Path:
    project = hashlib.sha256(os.fsencode(project_root())).hexdigest()[:24]
    return app.directory("state") / "projects" / project / "state.json"


def remember(app: App, choice: Choice) -> None:
    path = state_path(app)
    try:
        storage.read_document(path, _State, VERSION, "")
    except ConfigError as error:
        if isinstance(error, storage.NewerFormatError):  # a damaged one is replaced
            raise
    storage.write_private(path, jsonio.encode(_State(choice.account, choice.model, choice.via)))


def remembered(app: App) -> Choice | None:
    state = storage.read_document(state_path(app), _State, VERSION, "`exarch use` writes it again.")
    return Choice(state.account, state.model, state.via) if state else None


def account_named(store: CredentialStore, wanted: str) -> Account:
    """The embedded model is an account only here, so nothing ever falls back to it."""
    if not isinstance(wanted, str):
        raise ConfigError(f"account must be a name such as 'anthropic', not {type(wanted).__name__}.")
    if (row := store.directory.first.get(wanted)) and isinstance(row.auth, Key):
        return Account.of(store.directory.located(row))
    try:
        return find(wanted, [*store.foremost(), _EMBEDDED])
    except NoSuchAccountError as error:
        if service := store.directory.later_named(wanted):
            if service.cloud and not service.declared:
                service = cloud_accounts(service.cloud).locate(service, store.environment)
            if not isinstance(service.auth, OAuth):
                return Account.of(service)
        elif all(login.id != wanted for login in store.logins.registrations()):
            raise NoSuchAccountError(f"{error} {near(wanted, (each.id for each in store.known()))}".strip()) from None
    raise ConfigError(f"{wanted} is not signed in. Run `exarch login {wanted}`.")


def opening(
    catalog: Catalog,
    app: App | None,
    model: str | None,
    account: str | None,
    via: tuple[str, ...] | None,
    cancel: Cancel | None = None,
) -> Opening:
    """A choice whose model is empty stands for the only one that its account has. With no `app`, none is restored."""
    store = catalog.store
    if model:
        return Named(
            Choice(account_serving(catalog, model, cancel or Cancel()).id if account is None else account, model, via)
        )
    saved, reason = None, "No model is named."
    try:
        saved = remembered(app) if app else None
    except ConfigError as error:
        reason = str(error)
    if account is not None and not (saved and saved.account == account_named(store, account).id):
        return Named(Choice(account, "", via))
    if saved is None:
        return Choose(reason)
    return Restored(saved) if via is None else Named(replace(saved, via=via))


def open_on[T](catalog: Catalog, opening: Opening, bind: Callable[[Choice], T]) -> T:
    """Bind the opening's choice. A remembered one that is refused leaves the model unchosen."""
    match opening:
        case Named(choice):
            return bind(choice)
        case Restored(choice):
            try:
                return bind(choice)
            except ConfigError as error:
                reason = f"This project's remembered model, {choice.model}, cannot be used. {error}"
        case Choose(reason):
            pass
    raise unchosen(catalog, reason)


def unchosen(catalog: Catalog, reason: str, account: Account | None = None) -> ConfigError:
    """The error that lists the options, of one account or of all, for a run with nobody to ask."""
    store = catalog.store
    if not (accounts := [account] if account else store.available()):
        return ConfigError(f"{reason} {no_account(store)}")
    listing = Listing(catalog, accounts).wait()
    lists = [
        f"{store.label(each)}: {options(models.by_id)}"
        for each in accounts
        if (models := listing.models.get(each.id)) and models.listed is not None
    ]
    troubles = listing.troubles() + ([] if account else [note for note in store.troubles() if note not in reason])
    remedy = "Name one with --model, or model= in code, or pick one for this project with `exarch use`."
    error = UnchosenError("\n  ".join((f"{reason} {remedy}", *lists, *troubles)))
    error.reason = reason
    return error
