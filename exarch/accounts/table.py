"""The built-in services."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from exarch.accounts.address import checked_url
from exarch.accounts.service import (
    Billing,
    Dialect,
    Key,
    Keyless,
    Meter,
    OAuth,
    Pricing,
    Protocol,
    Service,
    ServiceName,
)
from exarch.errors import ConfigError
from exarch.types.settings import EFFORT_LADDER, Effort

ISSUER = "https://auth.openai.com"
EMBEDDED = ServiceName("embedded")
AD_HOC = ServiceName("endpoint")


def _keyed(name: str, url: str, protocol: Protocol, variables: str, meter: Meter, **rest: Any) -> Service:
    billing = rest.pop("billing", Billing.METERED)
    return Service(ServiceName(name), url, protocol, Key(tuple(variables.split())), billing, meter, **rest)


_Ladder = dict[Effort, dict[str, Any]]
_QWEN_RUNGS: dict[Effort, str] = {
    "minimal": "low", "low": "low", "medium": "medium", "high": "xhigh", "xhigh": "xhigh", "max": "xhigh",
}  # fmt: skip
_DEEPSEEK_RUNGS: dict[Effort, str] = {
    "minimal": "low", "low": "low", "medium": "high", "high": "high", "xhigh": "high", "max": "max",
}  # fmt: skip
_OPENCODE: dict[str, Any] = {
    "dialect": Dialect(session_header="x-opencode-session", always_bearer=True),
    "wire_paths": (
        ("openai", "/openai/v1"),
        ("openai-responses", "/openai/v1"),
        ("anthropic", "/anthropic/v1"),
        ("gemini", "/google/v1beta"),
    ),
    "listing_path": "/v1/models",
    "listing_is_public": True,  # and it has refused keys that completions accept
    "pricing": Pricing(),
}

BUILT_IN: tuple[Service, ...] = (
    _keyed(
        "anthropic",
        "https://api.anthropic.com/v1",
        "anthropic",
        "ANTHROPIC_API_KEY",
        Meter.UNPUBLISHED,
        pricing=Pricing("anthropic/", ""),
    ),
    _keyed(
        "openai",
        "https://api.openai.com/v1",
        "openai-responses",
        "OPENAI_API_KEY",
        Meter.UNPUBLISHED,
        dialect=Dialect(takes_cache_key=True),
        pricing=Pricing("openai/", ""),
    ),
    _keyed(
        "openrouter",
        "https://openrouter.ai/api/v1",
        "openai",
        "OPENROUTER_API_KEY",
        Meter.OPENROUTER_CREDIT,
        routes=True,
        dialect=Dialect(effort={rung: {"reasoning": {"effort": rung}} for rung in EFFORT_LADDER}, takes_cache_key=True),
        pricing=Pricing("", "openrouter/"),
    ),
    _keyed(
        "deepseek",
        "https://api.deepseek.com",
        "openai",
        "DEEPSEEK_API_KEY",
        Meter.DEEPSEEK_BALANCE,
        dialect=Dialect(
            effort=_Ladder({"none": {"thinking": {"type": "disabled"}}})
            | {rung: {"thinking": {"type": "enabled"}, "reasoning_effort": to} for rung, to in _DEEPSEEK_RUNGS.items()},
            takes_pdfs=False,
            takes_json_schema=False,
            reasoning_on_every_turn=True,
        ),
        # The catalog would price a third party's hosting, and the bundled table the wrong time of day.
        pricing=Pricing(deepseek_card=True),
    ),
    _keyed(
        "gemini",
        "https://generativelanguage.googleapis.com/v1beta",
        "gemini",
        "GEMINI_API_KEY GOOGLE_API_KEY",
        Meter.UNPUBLISHED,
        pricing=Pricing("google/", "gemini/"),
    ),
    _keyed(
        "opencode-zen", "https://opencode.ai/inference", "openai", "OPENCODE_API_KEY", Meter.UNPUBLISHED, **_OPENCODE
    ),
    _keyed(
        "opencode-go",
        "https://opencode.ai/inference/go",
        "openai",
        "OPENCODE_GO_API_KEY OPENCODE_API_KEY",
        Meter.UNPUBLISHED,
        billing=Billing.FLAT_RATE,
        **_OPENCODE,
    ),
    _keyed(
        "xai",
        "https://api.x.ai/v1",
        "openai-responses",
        "XAI_API_KEY",
        Meter.UNPUBLISHED,
        pricing=Pricing("x-ai/", "xai/"),
    ),
    _keyed(
        "qwen",
        "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        "openai",
        "DASHSCOPE_API_KEY",
        Meter.UNPUBLISHED,
        dialect=Dialect(
            effort=_Ladder({"none": {"enable_thinking": False}})
            | {rung: {"enable_thinking": True, "reasoning_effort": to} for rung, to in _QWEN_RUNGS.items()},
            takes_pdfs=False,
            quota_is_rate=True,
        ),
        pricing=Pricing("qwen/", "dashscope/"),
    ),
    Service(
        ServiceName("chatgpt"),
        "https://api.openai.com/v1",
        "openai-responses",
        OAuth(),
        Billing.FLAT_RATE,
        Meter.UNPUBLISHED,
        shares_a_plan=True,
        dialect=Dialect(takes_cache_key=True),
        pricing=Pricing(),
        usage_page="https://chatgpt.com/settings/usage",
    ),
)
RESERVED_NAMES = frozenset({EMBEDDED, AD_HOC, *(service.name for service in BUILT_IN)})

# Chat Completions servers often refuse a field that they do not know, whereas this one is part of Responses.
_DECLARED_DIALECTS = {"openai-responses": Dialect(takes_cache_key=True)}
_PLAIN = Dialect()
_TEXT_ONLY = Dialect(takes_images=False, takes_pdfs=False)
EMBEDDED_SERVICE = Service(
    EMBEDDED, "", "openai", Keyless(), Billing.METERED, Meter.UNPUBLISHED, dialect=_TEXT_ONLY, in_process=True
)
"""It gets its address when it starts."""


def built_in_services(addresses: Mapping[str, str] | None = None) -> tuple[Service, ...]:
    """The table, with the services named in `addresses` pointed elsewhere."""
    addresses = addresses or {}
    if unknown := addresses.keys() - {service.name for service in BUILT_IN}:
        names = ", ".join(service.name for service in BUILT_IN)
        raise ConfigError(f"services= names {', '.join(sorted(unknown))}, but takes only: {names}, issuer.")
    return tuple(
        replace(service, url=checked_url(addresses[service.name])) if service.name in addresses else service
        for service in BUILT_IN
    )


def declared_service(name: ServiceName, url: str, protocol: Protocol, auth: Key | Keyless) -> Service:
    """An endpoint that the user gave. At a built-in service's address, it speaks that service's dialect."""
    known = (service.dialect for service in BUILT_IN if url.removesuffix("/v1") == service.url.removesuffix("/v1"))
    dialect = next(known, _DECLARED_DIALECTS.get(protocol, _PLAIN))
    return Service(name, url, protocol, auth, Billing.METERED, Meter.UNPUBLISHED, dialect=dialect)
