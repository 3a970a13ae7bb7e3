"""Bedrock's models and inference profiles."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any
from urllib.parse import quote, urlencode

from exarch.accounts.identity import Account
from exarch.accounts.lookup import get_json
from exarch.accounts.model_table import Entry, table_entry
from exarch.accounts.service import Protocol, Service
from exarch.accounts.store import CredentialStore
from exarch.catalog.clouds.common import NO_SUCH_ROUTE, Listing, described, name_in, paged
from exarch.catalog.listed import Listed
from exarch.catalog.price import PriceList
from exarch.catalog.table_prices import table_price
from exarch.errors import ApiError, ConfigError
from exarch.types.cancel import Cancel

_PATHS = {"bedrock": "", "anthropic": "/anthropic/v1", "openai": "/openai/v1", "openai-responses": "/openai/v1"}
_ARN_OF_A_MODEL = re.compile(r"arn:[^/]+:(?:foundation-model|inference-profile)/")


def fetch_models(store: CredentialStore, account: Account, now: float, cancel: Cancel) -> list[Listed] | None:
    """The names that can be called: the models that need no profile, and the profiles."""

    def entries(path: str, field: str, **query: str) -> Iterator[dict[str, Any]]:
        def fetch(token: str | None) -> Any:
            asked = urlencode(query | ({"nextToken": token} if token else {}), quote_via=quote)
            url = dict(account.service.place)["listings"] + path + (asked and f"?{asked}")
            return get_json(store, account, url, cancel)

        return paged(fetch, field, "nextToken")

    try:
        models = {name_in(entry, "modelId"): entry for entry in entries("/foundation-models", "modelSummaries")}
    except ApiError as error:
        if error.status in NO_SUCH_ROUTE:  # a gateway in the place of the runtime
            return None
        raise
    silent = {name for name, entry in models.items() if not _streams_text(entry)}
    names = [name for name, entry in models.items() if "ON_DEMAND" in entry.get("inferenceTypesSupported", ())]
    profiles = entries("/inference-profiles", "inferenceProfileSummaries", maxResults="1000")
    names += [name_in(entry, "inferenceProfileId") for entry in profiles]
    found = [_listed(name) for name in names if name and silent.isdisjoint((name, name.partition(".")[2]))]
    with suppress(ApiError):
        for entry in entries("/inference-profiles", "inferenceProfileSummaries", maxResults="1000", type="APPLICATION"):
            if entry.get("type") == "APPLICATION" and entry.get("models"):
                family = _ARN_OF_A_MODEL.sub("", name_in(entry["models"][0], "modelArn"))
                found.append(described(name_in(entry, "inferenceProfileArn"), _entry(family), family))
    return found


def _streams_text(entry: dict[str, Any]) -> bool:
    return "TEXT" in entry.get("outputModalities", ["TEXT"]) and entry.get("responseStreamingSupported") is not False


def model_of(account: Account, typed: str, listing: Listing) -> Listed:
    """A name is taken as given, since many roles may call models but not list them."""
    if ":application-inference-profile/" in typed and (models := listing()) and (found := models.find(typed)):
        return found
    return _listed(typed.strip())


def _listed(name: str) -> Listed:
    return described(name, _entry(_ARN_OF_A_MODEL.sub("", name)))


def _entry(model: str) -> Entry | None:
    entry = table_entry(model) or table_entry(model.partition(".")[2])
    return entry if entry and entry.get("litellm_provider", "").startswith("bedrock") else None


def route(
    store: CredentialStore, account: Account, listed: Listed, protocol: Protocol | None
) -> tuple[Service, Protocol]:
    if (protocol := protocol or "bedrock") not in _PATHS:
        raise ConfigError(f"bedrock does not speak {protocol}. Leave protocol= out for Converse.")
    return replace(account.service, model_url=account.service.url + _PATHS[protocol]), protocol


def price(service: Service, listed: Listed, served: str | None, now: float, tier: str | None) -> PriceList | None:
    """A profile's prefix is part of the name that is priced. Only a prompt router says which model served."""
    model = served if served and served.startswith("arn:") else listed.id
    name = _priced_as(model, dict(service.place)["region"])
    return table_price(name, now, tier) if name else None


@lru_cache(maxsize=256)
def _priced_as(model: str, region: str) -> str | None:
    model = _ARN_OF_A_MODEL.sub("", model)
    if table_entry(regional := f"bedrock/{region}/{model}"):
        return regional
    apart = region.startswith(("us-gov-", "cn-")) and not model.startswith("us-gov.")  # these have rates of their own
    return model if table_entry(model) and _entry(model) and not apart else None
