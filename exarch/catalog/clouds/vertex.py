"""Vertex AI's models: Gemini, Claude and the open ones."""

import re
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import quote, urlencode

from exarch.accounts import dialects
from exarch.accounts.auth import INERT
from exarch.accounts.clouds.vertex import default_token
from exarch.accounts.identity import Account
from exarch.accounts.lookup import get_json
from exarch.accounts.model_table import table_entry, table_names
from exarch.accounts.service import Protocol, Service
from exarch.accounts.store import CredentialStore
from exarch.catalog.clouds.common import Listing, described, name_in, paged
from exarch.catalog.listed import Listed
from exarch.catalog.price import PriceList
from exarch.catalog.table_prices import table_price
from exarch.errors import ConfigError
from exarch.types.cancel import Cancel

_RESOURCE_NAME = re.compile(r"^(?:publishers/\w+/)?models/|^(?:google/(?=gemini)|anthropic/)")
_MISTRALS = ("mistral", "codestral")
_FOR_TEXT = re.compile(r"(?:gemini|claude)-(?!.*(?:embedding|tts|live|audio))")


def fetch_models(store: CredentialStore, account: Account, now: float, cancel: Cancel) -> list[Listed]:
    """A key may not list, and no route says which open models are served, so litellm's table fills in."""
    known = [name for name in table_names("vertex_ai/") if _is_for_chat(name)]
    if store.key_of(account):
        geminis = [f"gemini-{name}" for name in table_names("gemini-")]
        return [_listed(name) for name in dict.fromkeys((*known, *geminis)) if "gemini" in name and _is_for_chat(name)]
    payer = {"x-goog-user-project": _project(store, account.service, cancel)}

    def fetch(publisher: str, token: str | None) -> Any:
        query = urlencode({"pageSize": 300} | ({"pageToken": token} if token else {}))
        return get_json(store, account, f"/v1beta1/publishers/{publisher}/models?{query}", cancel, headers=payer)

    names = [
        name_in(entry, "name").rpartition("/")[2]
        for publisher in ("google", "anthropic")
        for entry in paged(partial(fetch, publisher), "publisherModels", "nextPageToken")
    ]
    served = (*filter(_FOR_TEXT.match, names), *(name for name in known if name.endswith("-maas")))
    return [_listed(name) for name in dict.fromkeys(served)]


def _is_for_chat(model: str) -> bool:
    return (table_entry(_table_name(model)) or {}).get("mode") == "chat"


def model_of(account: Account, typed: str, listing: Listing) -> Listed:
    return _listed(_RESOURCE_NAME.sub("", typed.strip()))


def _listed(model: str) -> Listed:
    return described(model, table_entry(_table_name(model)))


def _table_name(model: str) -> str:
    """The table has some of Vertex's Gemini models under their bare names."""
    name = f"vertex_ai/{model}"
    return model if model.startswith("gemini-") and not table_entry(name) else name


def route(
    store: CredentialStore, account: Account, listed: Listed, protocol: Protocol | None
) -> tuple[Service, Protocol]:
    service, model, key = account.service, listed.id, store.key_of(account)
    place, wire = dict(service.place), protocol or _wire(model)
    if wire == "gemini":
        path, service = "/publishers/google", replace(service, adapter="vertex_ai")
    elif wire == "anthropic":
        path, service = "/publishers/anthropic", replace(service, adapter="vertex_ai")
    elif wire == "openai" and model.startswith(_MISTRALS):
        path, service = "/publishers/mistralai", replace(service, adapter="vertex_mistral", dialect=dialects.MISTRAL)
    elif wire in ("openai", "openai-responses"):
        path = "/endpoints/openapi" if wire == "openai" else "/publishers/openai/v1"
    else:
        raise ConfigError(f"vertex does not speak {wire}. Leave protocol= out.")
    if key and wire == "gemini" and not (place["project"] and place["location"] != "global"):
        return replace(service, model_url=f"{service.url}/v1{path}"), wire  # a key says whose project it is
    if key and key != INERT and wire != "gemini" and account.given:
        raise ConfigError(
            f"On vertex a key is for Gemini alone. Leave key= out, and {model} uses Google's credentials."
        )
    project = place["project"] if key == INERT else _project(store, service, Cancel())
    scope = f"/v1/projects/{quote(project, safe=':')}/locations/{place['location']}"
    return replace(service, model_url=service.url + scope + path), wire


def _wire(model: str) -> Protocol:
    if model.startswith("claude"):
        return "anthropic"
    return "openai" if "/" in model or model.startswith(_MISTRALS) else "gemini"


def _project(store: CredentialStore, service: Service, cancel: Cancel) -> str:
    if project := dict(service.place)["project"] or default_token(service, store.environment, cancel).project:
        return project
    raise ConfigError("vertex has no project. Set GOOGLE_CLOUD_PROJECT.")


def price(service: Service, listed: Listed, served: str | None, now: float, tier: str | None) -> PriceList | None:
    entry = table_entry(name := _table_name(listed.id)) or {}
    # The table has zero for models that were free in preview, and are no longer.
    if not entry.get("input_cost_per_token") or (found := table_price(name, now, tier)) is None:
        return None
    uplift = entry.get("regional_endpoint_uplift_multiplier")
    return found.scaled(uplift) if uplift and dict(service.place)["location"] != "global" else found
