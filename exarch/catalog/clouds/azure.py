"""Azure's deployments. Their owner names them, so a name says nothing sure of its model or price."""

import re
from dataclasses import replace
from functools import lru_cache
from urllib.parse import quote

from exarch.accounts.clouds.azure import for_claude
from exarch.accounts.identity import Account
from exarch.accounts.lookup import get_json
from exarch.accounts.model_table import table_entry, table_names
from exarch.accounts.service import Protocol, Service
from exarch.accounts.store import CredentialStore
from exarch.catalog.clouds.common import NO_SUCH_ROUTE, Listing, described, name_in, paged
from exarch.catalog.listed import Listed
from exarch.catalog.price import PriceList
from exarch.catalog.table_prices import table_price
from exarch.errors import ApiError, ConfigError
from exarch.types.cancel import Cancel

# `/models` is Azure's whole catalogue. Only this old route says what is deployed.
_DEPLOYMENTS = "/openai/deployments?api-version=2023-03-15-preview"
_REASONS = re.compile(r"o\d|gpt-(?:[5-9]|[1-9]\d(?!-turbo))|codex")
_DATE = re.compile(r"-(?:\d{4}-\d\d-\d\d|\d{8})$")
_ROUTER = "model-router"


def fetch_models(store: CredentialStore, account: Account, now: float, cancel: Cancel) -> list[Listed] | None:
    try:
        entries = list(paged(lambda _: get_json(store, account, _DEPLOYMENTS, cancel), "data", ""))
    except ApiError as error:
        if error.status not in NO_SUCH_ROUTE:
            raise
        named = dict(account.service.place)["deployment"]
        return [Listed(named)] if named else None
    return [_deployment(name, name_in(entry, "model")) for entry in entries if (name := name_in(entry, "id"))]


def _deployment(name: str, model: str) -> Listed:
    return described(name, table_entry(_table_name(model)), model.lower()) if model else Listed(name)


def model_of(account: Account, typed: str, listing: Listing) -> Listed:
    """One that is not listed is taken as given: it may be new, or on Claude's resource."""
    models = listing()
    return (models and models.find(typed)) or Listed(typed.strip())


def route(
    store: CredentialStore, account: Account, listed: Listed, protocol: Protocol | None
) -> tuple[Service, Protocol]:
    service, version = account.service, dict(account.service.place)["api-version"]
    protocol = protocol or (service.protocol if service.declared else _wire(listed, version))
    if protocol == "anthropic":
        if not (listed.family or account.given):
            service = for_claude(service, store.environment)
        return replace(service, model_url=f"{service.url}/anthropic/v1", adapter=None), protocol
    if protocol not in ("openai", "openai-responses"):
        raise ConfigError(f"azure does not speak {protocol}. Use openai, openai-responses or anthropic.")
    older = f"/deployments/{quote(listed.id, safe='')}" if protocol == "openai" else ""
    return replace(service, model_url=f"{service.url}/openai{older if version else '/v1'}", adapter="azure"), protocol


def _wire(listed: Listed, version: str) -> Protocol:
    """Chat Completions names the model that served, but OpenAI's reasoning models do their best on Responses."""
    name = listed.family or listed.id.lower()
    if "claude" in name:
        return "anthropic"
    only_responses = (table_entry(f"azure/{name}") or {}).get("mode") == "responses"
    return (
        "openai-responses" if only_responses or (listed.family and _REASONS.match(name) and not version) else "openai"
    )


def price(service: Service, listed: Listed, served: str | None, now: float, tier: str | None) -> PriceList | None:
    """That of a global deployment. Responses names the deployment where Chat Completions names the model."""
    model = (listed.family or served) if served in (None, listed.id) else served
    if service.declared or not model or model == _ROUTER:
        return None
    found = table_price(_table_name(model), now, tier)
    if found and (listed.family or listed.id) == _ROUTER:  # it charges for each token that it routes
        fee = (table_entry("azure_ai/model_router") or {}).get("input_cost_per_token")
        return _with_input_fee(found, fee) if fee else None
    return found


def _with_input_fee(price: PriceList, fee: float) -> PriceList:
    def added(rates: dict[str, float]) -> dict[str, float]:
        on_input = ("input", "cache_read", "cache_write")
        return {name: rate + fee if name in on_input and rate >= 0 else rate for name, rate in rates.items()}

    overrides = tuple(replace(override, rates=added(override.rates)) for override in price.overrides)
    return replace(price, rates=added(price.rates), overrides=overrides)


@lru_cache(maxsize=256)
def _table_name(model: str) -> str:
    """Empty if the table lacks it. A dated model is its undated one, unless the table tells its dates apart."""
    for prefix in ("azure/", "azure_ai/"):
        names = {name.lower(): name for name in table_names(prefix)}
        undated = _DATE.sub("", wanted := model.lower())
        has_dates = any(name != undated and _DATE.sub("", name) == undated for name in names)
        if found := names.get(wanted) or (not has_dates and names.get(undated)):
            return prefix + found
    return ""
