"""From what someone typed to an account and one of its models."""

import logging
import time
from collections.abc import Iterable
from functools import lru_cache, partial

from exarch.accounts.hosts import service_for_prefix
from exarch.accounts.identity import Account
from exarch.accounts.service import Service
from exarch.accounts.store import CredentialStore
from exarch.catalog.catalog import Catalog, table_name
from exarch.catalog.listed import Listed, Models, without_routing_suffix
from exarch.catalog.listing import Listing
from exarch.catalog.sources import cloud_catalog
from exarch.errors import ConfigError, ProviderError
from exarch.types.cancel import Cancel

log = logging.getLogger("exarch")
_NO_ACCOUNT = (
    "No account is set up. Set a key such as ANTHROPIC_API_KEY or OPENAI_API_KEY (`exarch providers --all` lists "
    "them all), sign in to a ChatGPT plan with `exarch login`, name a cloud or a local server with `--provider`, "
    "or try the embedded model with `--provider embedded`."
)
NAME_THE_ACCOUNT = "--provider, or account= in code"
_MOST_OPTIONS = 12


def require_accounts(store: CredentialStore) -> list[Account]:
    """The accounts that have a credential, of which there must be one."""
    if accounts := store.available():
        return accounts
    raise ConfigError(no_account(store))


def no_account(store: CredentialStore) -> str:
    return " ".join((_NO_ACCOUNT, *store.troubles()))


def account_serving(catalog: Catalog, model: str, cancel: Cancel) -> Account:
    """The one account that lists `model`. The later hosts are asked only if none of the foremost accounts does."""
    store, began, foremost = catalog.store, time.monotonic(), catalog.store.foremost()
    # A key in the environment must not wait for the credential manager, which may be locked.
    listing = Listing(catalog, store.available(foremost, wait=False)).wait(cancel)
    found = _serving(listing, model)
    by_variable = any(store.from_environment(account.service) for account in found)
    if not by_variable and (accounts := store.available(foremost)) != listing.accounts:
        found = _serving(listing := Listing(catalog, accounts).wait(cancel), model)
    if not found:
        if not ((later := store.available(store.later())) or listing.accounts):
            raise ConfigError(no_account(store))
        listing, found = _searched_widely(catalog, listing.accounts, later, model, began, cancel)
    if len(found) > 1:
        options = "; ".join(_named(store, account) for account in found)
        raise ConfigError(f"Several accounts list {model!r}: {options}. Choose one with {NAME_THE_ACCOUNT}.")
    if not found:
        close = near(model, (listed.id for _, listed in listing.entries()))
        asked = ", ".join(store.label(account) for account in listing.accounts)
        notes = (close, *listing.troubles(), *store.troubles(), "`exarch models` lists them all.")
        raise ConfigError(" ".join((f"No account lists {model!r} (asked: {asked}).", *filter(None, notes))))
    if unheard := tuple(store.label(account) for account in listing.accounts if account.id not in listing.models):
        _warn_once(f"Using {store.label(found[0])} for {model}. Could not be listed: {', '.join(unheard)}.")
    return found[0]


def _searched_widely(
    catalog: Catalog, foremost: list[Account], later: list[Account], model: str, began: float, cancel: Cancel
) -> tuple[Listing, list[Account]]:
    """Those that serve `model`, which no cached listing of the `foremost` has."""
    accounts = [*foremost, *later]
    if _serving(Listing(catalog, accounts).wait(cancel), model, later):
        # A foremost account may have added the model since it was listed, and the prompt should then go there.
        since = catalog.first_sought.setdefault(model, began)
        stale = [each for each in foremost if not catalog.models(each).fetched_since(since)]
        Listing(catalog, stale, fresh=True).wait(cancel, briefly=True)
    else:
        stale = [each for each in accounts if not catalog.models(each).fetched_since(began)]
        Listing(catalog, stale, fresh=True).wait(cancel, for_all=True)
    listing = Listing(catalog, accounts).wait(cancel)
    found = _serving(listing, model, foremost) or _serving(listing, model, later)
    return listing, found or [each for each in accounts if _may_serve_unlisted(each.service, model)]


def _may_serve_unlisted(service: Service, model: str) -> bool:
    """A gateway, or a host whose listing has gaps, is taken to serve what litellm knows that vendor to have."""
    row = None if service.listing_is_whole else service_for_prefix(service.name)
    return bool(row and table_name(row, model))


def _serving(listing: Listing, model: str, among: list[Account] | None = None) -> list[Account]:
    accounts = listing.accounts if among is None else among
    listed = [(account, models) for account in accounts if (models := listing.models.get(account.id))]
    exact = [account for account, models in listed if model in models.by_id]
    return exact or [account for account, models in listed if _look_up(account, models, model)]


def _look_up(account: Account, models: Models, model: str) -> Listed | None:
    if (found := models.find(model)) or not account.service.routes:
        return found
    base = models.by_id.get(without_routing_suffix(model))
    return base and Listed(model, base.context_window, base.max_output, parameters=base.parameters)


def _named(store: CredentialStore, account: Account) -> str:
    label = store.label(account)
    return label if label == account.id else f"{account.id} ({label})"


@lru_cache(maxsize=64)
def _warn_once(message: str) -> None:
    log.warning("%s", message)


def model_of(catalog: Catalog, account: Account, model: str, cancel: Cancel | None = None) -> Listed:
    """`model` as the account lists it. With no listing to be had it is taken as given, for the service to judge."""
    service, cancel = account.service, cancel or Cancel()
    if service.cloud:
        listing = partial(_listing_if_any, catalog, account, cancel)
        listed: Listed = cloud_catalog(service).model_of(account, model, listing)
        return listed
    needed = bool(service.wire_paths)  # only the listing says which wire the model speaks

    def look_up(models: Models) -> Listed | None:
        found = _look_up(account, models, model)
        return found or (None if models.listed is not None and service.listing_is_whole else Listed(model))

    try:
        models = catalog.models(account).find(look_up, cancel, needed=needed)
    except ProviderError as error:
        if needed:
            raise
        log.info("Taking the model %s as given: %s", model, error.summary)
        return Listed(model)
    if (found := look_up(models)) is None:
        hint = near(model, models.by_id) or f"It lists: {options(models.by_id)}."
        troubles = Listing(catalog, [account]).troubles()
        raise ConfigError(" ".join((f"{catalog.store.label(account)} does not list {model!r}.", hint, *troubles)))
    return found


def _listing_if_any(catalog: Catalog, account: Account, cancel: Cancel) -> Models | None:
    try:
        return catalog.models(account).find(lambda _: True, cancel, needed=False)
    except ProviderError:
        return None


def only_model(catalog: Catalog, account: Account, cancel: Cancel) -> str | None:
    """The model of an account that serves just one."""
    models = Listing(catalog, [account], retry=True).wait(cancel).models.get(account.id)
    return next(iter(models.by_id)) if models and len(models.by_id) == 1 else None


def options(names: Iterable[str]) -> str:
    listed = list(names)
    more = f", and {len(listed) - _MOST_OPTIONS} more" if len(listed) > _MOST_OPTIONS else ""
    return ", ".join(listed[:_MOST_OPTIONS]) + more or "nothing"


def near(typed: str, names: Iterable[str]) -> str:
    import difflib

    listed, folded = {name.casefold(): name for name in names}, typed.casefold()[:200]
    bare = folded.rpartition("/")[2].partition(":")[0] or folded
    containing = sorted((name for name in listed if bare in name), key=len)
    close = list(dict.fromkeys((*difflib.get_close_matches(folded, listed, 3, 0.7), *containing)))[:6]
    return f"Near matches: {', '.join(listed[name] for name in close)}." if close else ""
