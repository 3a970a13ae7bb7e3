"""The first ten services, whose names are reserved and which are searched first for a model."""

from typing import Any

from exarch.accounts import dialects
from exarch.accounts.service import (
    BatchApi,
    Billing,
    Key,
    Keyless,
    Meter,
    OAuth,
    Pricing,
    Protocol,
    Service,
    ServiceName,
)

ISSUER = "https://auth.openai.com"
EMBEDDED = ServiceName("embedded")
AD_HOC = ServiceName("endpoint")
MB = 1_000_000
BATCH_APIS: dict[Protocol, BatchApi] = {
    "openai": BatchApi("openai", 50_000, 200 * MB),
    "openai-responses": BatchApi("openai", 50_000, 200 * MB),
    "anthropic": BatchApi("anthropic", 100_000, 256 * MB),
    "gemini": BatchApi("gemini", 200_000, 2_000 * MB),
}
"""That of each wire's own vendor."""


def row(
    name: str, url: str, keys: str | Key, moved_by: str = "", protocol: Protocol = "openai", **rest: Any
) -> Service:
    """`keys` and `moved_by` are variables. One of the latter may end in the path that its SDK puts after the value."""
    auth = Key(tuple(keys.split())) if isinstance(keys, str) else keys
    addresses = tuple(
        (variable, slash + path) for variable, slash, path in (v.partition("/") for v in moved_by.split())
    )
    return Service(ServiceName(name), url, protocol, auth, address_variables=addresses, **rest)


_OPENCODE: dict[str, Any] = {
    "dialect": dialects.OPENCODE,
    "wire_paths": (
        ("openai", "/openai/v1"),
        ("openai-responses", "/openai/v1"),
        ("anthropic", "/anthropic/v1"),
        ("gemini", "/google/v1beta"),
    ),
    "listing_path": "/v1/models",
    "listing_is_public": True,  # and it has refused keys that completions accept
}

BUILT_IN: tuple[Service, ...] = (
    row(
        "anthropic",
        "https://api.anthropic.com/v1",
        Key(("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"), bearer_variable="ANTHROPIC_AUTH_TOKEN"),
        "ANTHROPIC_BASE_URL/v1 ANTHROPIC_API_BASE/v1",
        "anthropic",
        adapter="anthropic",
        pricing=Pricing("anthropic/", ""),
        batch_api=BATCH_APIS["anthropic"],
        header_variables=(("ANTHROPIC_CUSTOM_HEADERS", None),),
    ),
    row(
        "openai",
        "https://api.openai.com/v1",
        "OPENAI_API_KEY",
        "OPENAI_BASE_URL OPENAI_API_BASE",
        "openai-responses",
        adapter="openai",
        dialect=dialects.OPENAI,
        pricing=Pricing("openai/", ""),
        batch_api=BATCH_APIS["openai"],
        header_variables=(
            ("OPENAI_ORG_ID", "OpenAI-Organization"),
            ("OPENAI_PROJECT_ID", "OpenAI-Project"),
            ("OPENAI_CUSTOM_HEADERS", None),
        ),
    ),
    row(
        "openrouter",
        "https://openrouter.ai/api/v1",
        "OPENROUTER_API_KEY",
        "OPENROUTER_BASE_URL OPENROUTER_API_BASE",
        meter=Meter.OPENROUTER_CREDIT,
        routes=True,
        adapter="openrouter",
        dialect=dialects.OPENROUTER,
        pricing=Pricing("", "openrouter/"),
    ),
    row(
        "deepseek",
        "https://api.deepseek.com",
        "DEEPSEEK_API_KEY",
        "DEEPSEEK_BASE_URL DEEPSEEK_API_BASE",
        meter=Meter.DEEPSEEK_BALANCE,
        adapter="deepseek",
        dialect=dialects.DEEPSEEK,
        # The catalog would price a third party's hosting, and litellm's table knows no holidays.
        pricing=Pricing(deepseek_card=True),
    ),
    row(
        "gemini",
        "https://generativelanguage.googleapis.com/v1beta",
        "GEMINI_API_KEY GOOGLE_API_KEY",
        "GOOGLE_GEMINI_BASE_URL/v1beta GEMINI_API_BASE",
        "gemini",
        adapter="gemini",
        pricing=Pricing("google/", "gemini/"),
        batch_api=BATCH_APIS["gemini"],
    ),
    row("opencode-zen", "https://opencode.ai/inference", "OPENCODE_API_KEY", **_OPENCODE),
    row(
        "opencode-go",
        "https://opencode.ai/inference/go",
        "OPENCODE_GO_API_KEY OPENCODE_API_KEY",
        billing=Billing.FLAT_RATE,
        **_OPENCODE,
    ),
    row(
        "xai",
        "https://api.x.ai/v1",
        "XAI_API_KEY",
        "XAI_BASE_URL XAI_API_BASE",
        "openai-responses",
        adapter="xai",
        pricing=Pricing("x-ai/", "xai/"),
        caps_output=False,
    ),
    row(
        "qwen",
        "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        "DASHSCOPE_API_KEY",
        "DASHSCOPE_BASE_URL DASHSCOPE_API_BASE",
        adapter="dashscope",
        dialect=dialects.QWEN,
        pricing=Pricing("qwen/", "dashscope/"),
        batch_api=BatchApi("openai", 50_000, 500 * MB),
        caps_output=False,
    ),
    Service(
        ServiceName("chatgpt"),
        "https://api.openai.com/v1",
        "openai-responses",
        OAuth(),
        Billing.FLAT_RATE,
        shares_a_plan=True,
        caps_output=False,
        adapter="openai",  # litellm's `chatgpt` is another backend, and signs in by itself
        dialect=dialects.OPENAI,
        usage_page="https://chatgpt.com/settings/usage",
    ),
)
RESERVED_NAMES = frozenset({EMBEDDED, AD_HOC, *(service.name for service in BUILT_IN)})

EMBEDDED_SERVICE = Service(
    EMBEDDED,
    "",
    "openai",
    Keyless(),
    dialect=dialects.EMBEDDED,
    pricing=Pricing(free=True),
    local=True,
    in_process=True,
)
"""It gets its address when it starts."""
