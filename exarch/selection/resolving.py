"""All that went into building a provider, less its secrets, and the steps from a choice to its account and model."""

from __future__ import annotations

import logging
from dataclasses import dataclass, field, replace

from exarch.accounts.address import checked_url
from exarch.accounts.identity import Account
from exarch.accounts.service import Key, Keyless, Protocol
from exarch.accounts.store import INERT
from exarch.accounts.table import AD_HOC, declared_service
from exarch.catalog.catalog import Catalog
from exarch.catalog.choosing import model_of, only_model
from exarch.catalog.listed import Listed
from exarch.catalog.listing import Listing
from exarch.catalog.via import Via, require_router, window_via
from exarch.errors import ConfigError
from exarch.selection import project_default
from exarch.types.app import EXARCH, App
from exarch.types.cancel import Cancel
from exarch.types.completer import Choice
from exarch.types.secret import Secret
from exarch.types.settings import RetryPolicy, Timeouts, Tuning
from exarch.wire.target import Target

log = logging.getLogger("exarch")
_LISTED_AS = {"temperature": "temperature", "top_p": "top_p", "effort": "reasoning"}
_told_of_plan: set[Tuning] = set()


@dataclass(frozen=True, slots=True)
class Selection:
    """What a provider pickles as."""

    choice: Choice
    tuning: Tuning = field(default_factory=Tuning)
    retry: RetryPolicy = field(default_factory=RetryPolicy)
    timeouts: Timeouts = field(default_factory=Timeouts)
    protocol: str | None = None
    url: str | None = None
    key_was_given: bool = False
    app: App = EXARCH
    addresses: tuple[tuple[str, str], ...] = ()


def account_for(catalog: Catalog, choice: Choice, url: str | None, wire: Protocol | None, key: str | None) -> Account:
    store = catalog.store
    given = None if key is None else Secret.checked(key)
    if url is not None:
        url = checked_url(url)
        account = Account(declared_service(AD_HOC, url, wire or "openai", Keyless()), url, url, given or INERT)
    else:
        account = project_default.account_named(store, choice.account)
        if given and not isinstance(account.service.auth, Key):
            raise ConfigError(f"{store.label(account)} takes no key=. Leave it out.")
        account = replace(account, given=given) if given else account
        if not account.service.in_process:
            store.secret(account, Cancel())  # a missing key is better told now than at the first call
    if choice.via is not None:
        require_router(catalog, account)
    return account


def listed_for(catalog: Catalog, account: Account, choice: Choice) -> Listed:
    if not (model := choice.model or only_model(catalog, account)):
        raise project_default.unchosen(catalog, "No model is named.", account)
    listed = model_of(catalog, account, model)
    if choice.via is None:
        return listed
    return replace(listed, context_window=window_via(catalog, account, listed, Via(choice.via)))


def checked(catalog: Catalog, choice: Choice) -> Choice:
    account = account_for(catalog, choice, None, None, None)
    if account.service.in_process:
        from exarch.embedded.weights import canonical

        return Choice(account.id, canonical(choice.model))
    listed = listed_for(catalog, account, choice)
    if (models := catalog.models(account).models) is None or models.listed is None:
        log.warning("%s %s is taken as given.", " ".join(Listing(catalog, [account]).troubles()), listed.id)
    return Choice(account.id, listed.id, choice.via and tuple(choice.via))


def target_for(
    account: Account, listed: Listed, protocol: Protocol | None, tuning: Tuning, via: tuple[str, ...] | None
) -> Target:
    service = account.service
    protocol = protocol or listed.protocol or service.protocol
    if service.shares_a_plan:
        tuning = _effort_alone(tuning)
    if listed.parameters:  # a router drops what the model does not take, without a word
        for setting, parameter in _LISTED_AS.items():
            if getattr(tuning, setting) not in (None, "none") and parameter not in listed.parameters:
                raise ConfigError(f"{listed.id} takes no {setting} on {service.name}. Leave it out.")
    # Where one service fronts many vendors, one's signatures mean nothing to another.
    issuer = listed.id if service.routes or service.wire_paths else ""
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
        service.declared,
    )


def _effort_alone(tuning: Tuning) -> Tuning:
    kept = Tuning(tuning.effort)
    if kept != tuning and tuning not in _told_of_plan:
        _told_of_plan.add(tuning)
        log.warning("A ChatGPT plan takes only an effort, so temperature, top_p and max_tokens are not sent.")
    return kept
