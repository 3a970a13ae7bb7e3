"""From a choice to its account, its model and the shape of its requests."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache

from exarch._util.jsonio import dig
from exarch.accounts.auth import INERT
from exarch.accounts.endpoints import endpoint
from exarch.accounts.headers import checked_headers
from exarch.accounts.identity import Account
from exarch.accounts.model_table import table_entry
from exarch.accounts.service import Billing, Key, Keyless, Protocol, Service, checked_protocol
from exarch.accounts.table import AD_HOC
from exarch.catalog.catalog import Catalog
from exarch.catalog.choosing import model_of, only_model
from exarch.catalog.listed import Listed
from exarch.catalog.listing import Listing
from exarch.catalog.sources import cloud_catalog
from exarch.catalog.via import Via, require_router, window_via
from exarch.errors import ConfigError
from exarch.selection import project_default
from exarch.types.cancel import Cancel
from exarch.types.completer import Choice
from exarch.types.price import Price
from exarch.types.secret import Secret
from exarch.types.settings import Tuning
from exarch.wire.target import LEAST_OUTPUT_CAP, Target

log = logging.getLogger("exarch")
_LISTED_AS = {"temperature": "temperature", "top_p": "top_p", "effort": "reasoning"}
_told_of_plan: set[Tuning] = set()


@dataclass(frozen=True, slots=True)
class Resolved:
    account: Account
    """With the key, headers and price that the caller gave."""
    listed: Listed
    target: Target


def resolve(
    catalog: Catalog,
    choice: Choice,
    tuning: Tuning,
    *,
    url: str | None = None,
    protocol: str | None = None,
    key: str | None = None,
    price: Price | None = None,
    headers: Mapping[str, str] | None = None,
    cancel: Cancel | None = None,
) -> Resolved:
    """Check `choice` against its account's listing, and work out all that a request to it depends on."""
    wire = None if protocol is None else checked_protocol(protocol)
    via = None if choice.via is None else tuple(Via(choice.via))
    account = account_for(catalog, choice, url, wire, key, price, headers, cancel)
    if account.service.in_process:
        from exarch.embedded.server import serve, unserved

        served, listed = (unserved if catalog.store.transport.replays else serve)(choice.model)
        account = replace(served, headers=account.headers, price=price)
    else:
        listed = listed_for(catalog, account, choice, cancel)
        catalog.prime_prices(account.service, listed.id)
    if account.service.cloud:
        service, wire = cloud_catalog(account.service).route(catalog.store, account, listed, wire)
        account = replace(account, service=service)
    target = target_for(account, listed, wire, tuning, via)
    cap, has_a_least = target.tuning.max_tokens, target.is_openais_model or not target.declared
    if target.protocol == "openai-responses" and has_a_least and cap and cap < LEAST_OUTPUT_CAP:
        _tell_of_raised_cap()
    return Resolved(account, listed, target)


@cache
def _tell_of_raised_cap() -> None:
    log.warning('max_tokens is raised to %d, the least on Responses. protocol="openai" takes less.', LEAST_OUTPUT_CAP)


def account_for(
    catalog: Catalog,
    choice: Choice,
    url: str | None = None,
    wire: Protocol | None = None,
    key: str | None = None,
    price: Price | None = None,
    headers: Mapping[str, str] | None = None,
    cancel: Cancel | None = None,
) -> Account:
    store = catalog.store
    given, extra = None if key is None else Secret.checked(key), checked_headers(headers)
    if not (price is None or isinstance(price, Price)):
        raise ConfigError("price takes an exarch.Price(input=…, output=…), in dollars per million tokens.")
    if url is not None:
        service = endpoint(AD_HOC, url, wire or "openai", Keyless())
        account = Account(service, service.url, service.url, given or INERT, extra, price)
    else:
        account = project_default.account_named(store, choice.account)
        if given and not isinstance(account.service.auth, Key):
            raise ConfigError(f"{store.label(account)} takes no key=. Leave it out.")
        if price and account.service.billing is not Billing.METERED:
            raise ConfigError(f"{store.label(account)} is a subscription, so it takes no price=. Leave it out.")
        if given or extra or price:
            account = replace(account, given=given, headers=extra, price=price)
        if not account.service.in_process:
            store.directory.check_unchanged(account.service)
            store.auth(account, cancel or Cancel())  # a missing key is better told now than at the first call
    if choice.via is not None:
        require_router(catalog, account)
    return account


def listed_for(catalog: Catalog, account: Account, choice: Choice, cancel: Cancel | None = None) -> Listed:
    cancel = cancel or Cancel()
    if not (model := choice.model or only_model(catalog, account, cancel)):
        raise project_default.unchosen(catalog, "No model is named.", account)
    listed = model_of(catalog, account, model, cancel)
    if choice.via is None:
        return listed
    return replace(listed, context_window=window_via(catalog, account, listed, Via(choice.via), cancel))


def checked(catalog: Catalog, choice: Choice) -> Choice:
    account = account_for(catalog, choice)
    if account.service.in_process:
        from exarch.embedded.weights import canonical

        return Choice(account.id, canonical(choice.model))
    listed = listed_for(catalog, account, choice)
    if not account.service.cloud and ((models := catalog.models(account).models) is None or models.listed is None):
        log.warning("%s %s is taken as given.", " ".join(Listing(catalog, [account]).troubles()), listed.id)
    return Choice(account.id, listed.id, choice.via and tuple(choice.via))


def target_for(
    account: Account, listed: Listed, protocol: Protocol | None, tuning: Tuning, via: tuple[str, ...] | None
) -> Target:
    service = account.service
    protocol = protocol or listed.protocol or _usual_protocol(service, listed.id)
    if service.shares_a_plan:
        tuning = _effort_alone(tuning)
    if listed.parameters:  # a router drops what the model does not take, without a word
        for setting, parameter in _LISTED_AS.items():
            if getattr(tuning, setting) not in (None, "none") and parameter not in listed.parameters:
                raise ConfigError(f"{listed.id} takes no {setting} on {service.name}. Leave it out.")
    # Where one service fronts many vendors, one's signatures mean nothing to another.
    issuer = listed.id if service.routes or service.wire_paths or service.cloud else ""
    return Target(
        protocol,
        listed.id,
        tuning,
        service.dialect,
        f"{account.id} {protocol} {issuer}".rstrip(),
        via,
        listed.max_output,
        service.shares_a_plan,
        not listed.parameters or "structured_outputs" in listed.parameters,
        service.custom,
        # litellm's class for a service is for one wire.
        adapter=service.adapter if service.cloud or protocol == service.protocol else None,
        family=listed.family,
        place=service.place,
    )


def _usual_protocol(service: Service, model: str) -> Protocol:
    """A gateway in OpenAI's place is asked in Chat Completions, unless the model has no such route."""
    if service.moved_by and service.name == "openai" and dig(table_entry(model), "mode") == "responses":
        return "openai-responses"
    return service.protocol


def _effort_alone(tuning: Tuning) -> Tuning:
    kept = Tuning(tuning.effort)
    if kept != tuning and tuning not in _told_of_plan:
        _told_of_plan.add(tuning)
        log.warning("A ChatGPT plan takes only an effort, so temperature, top_p and max_tokens are not sent.")
    return kept
