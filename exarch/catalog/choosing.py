"""From what someone typed to an account and one of its models."""

from __future__ import annotations

import difflib
import logging
import time
from collections.abc import Iterable
from functools import lru_cache

from exarch.accounts.identity import Account
from exarch.catalog.catalog import Catalog
from exarch.catalog.listed import Listed, Models
from exarch.catalog.listing import PATIENCE, Listing
from exarch.errors import ConfigError, ProviderError

log = logging.getLogger("exarch")
NO_ACCOUNT = (
    "No account is set up. Set a key such as ANTHROPIC_API_KEY or OPENAI_API_KEY (`exarch providers` lists them all), "
    "sign in to a ChatGPT plan with `exarch login`, or try the embedded model with `--provider embedded`."
)
_MOST_OPTIONS = 12
_NEEDED_LISTING_PATIENCE = 20.0


def account_serving(catalog: Catalog, model: str) -> Account:
    """The one account that lists `model`."""
    store, began = catalog.store, time.monotonic()
    # A key in the environment must not wait for the credential manager, which may be locked.
    listing = Listing(catalog, store.available(wait=False)).wait()
    found = _serving(listing, model)
    if not any(store.from_environment(account.service) for account in found):
        if len(accounts := store.available()) > len(listing.accounts):
            found = _serving(listing := Listing(catalog, accounts).wait(), model)
        if not accounts:
            raise ConfigError(" ".join((NO_ACCOUNT, store.keychain.trouble())).strip())
    if not found:
        stale = [account for account in listing.accounts if not catalog.models(account).fetched_since(began)]
        Listing(catalog, stale, fresh=True).wait()
        found = _serving(listing := Listing(catalog, listing.accounts).wait(), model)
    if len(found) > 1:
        options = "; ".join(_named(catalog, account) for account in found)
        raise ConfigError(
            f"Several accounts list {model!r}: {options}. Choose one with --provider, or account= in code."
        )
    if not found:
        near = _near(model, (listed.id for _, listed in listing.entries()))
        asked = ", ".join(store.label(account) for account in listing.accounts)
        notes = (near, *listing.troubles(), store.keychain.trouble(), "`exarch models` lists them all.")
        raise ConfigError(" ".join((f"No account lists {model!r} (asked: {asked}).", *filter(None, notes))))
    if listing.failures:
        _warn_once(" ".join((*listing.troubles(), f"Using {store.label(found[0])} for {model}.")))
    return found[0]


def _serving(listing: Listing, model: str) -> list[Account]:
    listed = [(account, models) for account in listing.accounts if (models := listing.models.get(account.id))]
    exact = [account for account, models in listed if model in models.by_id]
    return exact or [account for account, models in listed if models.find(model)]


def _named(catalog: Catalog, account: Account) -> str:
    label = catalog.store.label(account)
    return label if label == account.id else f"{account.id} ({label})"


@lru_cache(maxsize=64)
def _warn_once(message: str) -> None:
    log.warning("%s", message)


def model_of(catalog: Catalog, account: Account, model: str) -> Listed:
    """`model` as the account lists it. With no listing to be had it is taken as given, for the service to judge."""
    needs_listing = bool(account.service.wire_paths)

    def look_up(models: Models) -> Listed | None:
        if models.listed is None:
            return Listed(model)
        # A router takes suffixes such as :nitro and :online that it does not list, and prices them differently.
        base = models.by_id.get(model.rpartition(":")[0]) if account.service.routes else None
        return models.find(model) or (base and Listed(model, base.context_window, parameters=base.parameters))

    try:
        models = catalog.models(account).find(look_up, _NEEDED_LISTING_PATIENCE if needs_listing else PATIENCE)
    except ProviderError as error:
        if needs_listing:  # only the listing says which wire the model speaks
            raise
        log.info("Taking the model %s as given: %s", model, error.summary)
        return Listed(model)
    if (found := look_up(models)) is None:
        hint = _near(model, models.by_id) or f"It lists: {options(models.by_id)}."
        raise ConfigError(f"{catalog.store.label(account)} does not list {model!r}. {hint}")
    return found


def only_model(catalog: Catalog, account: Account) -> str:
    """The model of an account that serves just one."""
    names = catalog.models(account).get(PATIENCE).by_id
    if len(names) != 1:
        label = catalog.store.label(account)
        raise ConfigError(f"Name a model with --model, or model= in code. {label} lists: {options(names)}.")
    return next(iter(names))


def options(names: Iterable[str]) -> str:
    listed = list(names)
    more = f", and {len(listed) - _MOST_OPTIONS} more" if len(listed) > _MOST_OPTIONS else ""
    return ", ".join(listed[:_MOST_OPTIONS]) + more or "nothing"


def _near(typed: str, names: Iterable[str]) -> str:
    listed, folded = list(dict.fromkeys(names)), typed.casefold()[:200]
    containing = [name for name in listed if folded.rpartition("/")[2] in name.casefold()]
    near = list(dict.fromkeys((*difflib.get_close_matches(folded, listed, 3, 0.7), *containing)))[:6]
    return f"Near matches: {', '.join(near)}." if near else ""
