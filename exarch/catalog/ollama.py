"""Ollama's listing has no windows. It chooses one as it loads a model, and `/api/ps` tells it."""

from collections.abc import Container
from dataclasses import replace
from typing import Any

from exarch._util.jsonio import dig
from exarch.accounts.identity import Account
from exarch.accounts.lookup import get_json
from exarch.accounts.store import CredentialStore
from exarch.catalog.listed import Listed
from exarch.errors import ProviderError
from exarch.types.cancel import Cancel


def loaded_windows(answer: Any) -> dict[str, int] | None:
    """By name in lower case and by digest, from an answer to `/api/ps`. None if it is not Ollama's."""
    if not isinstance(loaded := dig(answer, "models"), list) or "data" in answer:
        return None
    windows = {
        str(dig(each, label)).casefold(): dig(each, "context_length") for each in loaded for label in ("name", "digest")
    }
    return {name: window for name, window in windows.items() if type(window) is int and window > 0}


def digest_of(names: Container[str], tags: Any) -> str | None:
    """That of the model with one of these names, from an answer to `/api/tags`."""
    listed = models if isinstance(models := dig(tags, "models"), list) else []
    return next((str(dig(each, "digest") or "") for each in listed if str(dig(each, "name")).casefold() in names), None)


def with_loaded_windows(store: CredentialStore, account: Account, models: list[Listed], cancel: Cancel) -> list[Listed]:
    if not any(":" in each.id for each in models):  # Ollama gives every name a tag
        return models
    try:
        windows = loaded_windows(get_json(store, account, account.service.url.removesuffix("/v1") + "/api/ps", cancel))
    except ProviderError:
        return models
    return [
        replace(each, context_window=(windows or {}).get(each.id.casefold(), each.context_window)) for each in models
    ]
