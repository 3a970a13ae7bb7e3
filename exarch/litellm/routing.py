"""From litellm's `provider/model` names to a provider."""

from __future__ import annotations

import os
import re
from typing import Any

from exarch.accounts.address import checked_url
from exarch.accounts.table import BUILT_IN, EMBEDDED
from exarch.api import shared_bureau
from exarch.errors import ConfigError
from exarch.provider import Provider

_OUR_NAMES = {"dashscope": "qwen"}
_BUILT_IN = {str(service.name): service for service in BUILT_IN}
_LOCAL_SERVERS = {
    "ollama": "http://localhost:11434",
    "ollama_chat": "http://localhost:11434",
    "lm_studio": "http://localhost:1234/v1",
    "hosted_vllm": None,
    "openai_like": None,
    "litellm_proxy": None,
}
_FAMILIES = re.compile(r"(?P<openai>gpt-|chatgpt-|o\d)|(?P<anthropic>claude-)")
_BASE_ON_BARE_HOST = ("anthropic", "ollama", "ollama_chat")


def provider_for(
    model: str, *, key: str | None, url: str | None, service: str | None, needs_chat: bool, settings: dict[str, Any]
) -> Provider:
    if not isinstance(model, str):
        raise ConfigError("model must be a name such as 'anthropic/claude-sonnet-5-5'.")
    bureau = shared_bureau()
    if bureau.is_scripted:
        return bureau.connect(model)
    service, model = _split(model, service, explicit=bool(key or url))
    if url is None and service:
        _refuse_redirection(service)
        if service in _LOCAL_SERVERS and (url := _LOCAL_SERVERS[service]) is None:
            raise ConfigError(f"{service}/ needs api_base, the server's address.")
    built_in = _BUILT_IN.get(account := _OUR_NAMES.get(service or "", service or ""))
    if url is not None:
        url = checked_url(url)
        url += "/v1" if service in _BASE_ON_BARE_HOST and not url.endswith("/v1") else ""
        if not (built_in and built_in.url == url):
            protocol = built_in.protocol if built_in and built_in.protocol != "openai-responses" else "openai"
            return bureau.connect(model, url=url, protocol=protocol, key=key, **settings)
    if key and not account:
        raise ConfigError(f"With api_key, name the service that it belongs to, as in 'openai/{model}'.")
    # Responses has no place for `stop`, `seed` and their kin, but these services speak Chat Completions too.
    to_chat = needs_chat and built_in and built_in.protocol == "openai-responses" and not built_in.shares_a_plan
    return bureau.connect(model, account=account or None, key=key, protocol="openai" if to_chat else None, **settings)


def _split(model: str, service: str | None, *, explicit: bool) -> tuple[str | None, str]:
    """The service that the name implies, if any, and the model's own name."""
    if service:
        return service, model.removeprefix(f"{service}/")
    prefix, slash, rest = model.partition("/")
    store = shared_bureau().holdings.store
    if slash:
        ours = prefix in (*_BUILT_IN, *_OUR_NAMES, *_LOCAL_SERVERS, EMBEDDED)
        if ours or any(prefix == account.id for account in store.known()):
            return prefix, rest
        raise ConfigError(
            f"exarch has no service {prefix!r}. Declare it with `exarch providers add {prefix} URL`, "
            "or write 'openai/MODEL' with api_base and api_key."
        )
    family = (found := _FAMILIES.match(model)) and found.lastgroup
    if family and (explicit or any(each.id == family and store.has_credential(each) for each in store.known())):
        return family, model
    return None, model


def _refuse_redirection(service: str) -> None:
    """litellm would obey these variables, so ignoring one would send a gateway's key and prompts to the vendor."""
    for variable in (f"{service.upper()}_API_BASE", f"{service.upper()}_BASE_URL"):
        if os.environ.get(variable):
            raise ConfigError(
                f"{variable} is set, and exarch does not follow it. Pass api_base and api_key, or unset it."
            )
