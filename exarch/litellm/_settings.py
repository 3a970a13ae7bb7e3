"""litellm's module-level settings. They are read from litellm itself, at each call."""

import threading
from collections.abc import Mapping
from operator import itemgetter
from typing import Any

import litellm

from exarch.errors import ConfigError
from exarch.types.price import Price
from exarch.wire.adapter import UnsupportedOptionError

SETTINGS: dict[str, Any] = vars(litellm)
_AS_OPTIONS = {
    "api_base": "api_base",
    "api_key": "general_api_key",
    "api_version": "api_version",
    "organization": "organization",
    "vertex_project": "vertex_project",
    "vertex_location": "vertex_location",
    "num_retries": "num_retries",
    "drop_params": "drop_params",
    "enable_json_schema_validation": "enable_json_schema_validation",
    "model_fallbacks": "fallbacks",
}
"""Each is the default of a call's option."""
_REFUSED = {
    "ssl_certificate": "",
    "client_session": "Give Bureau.open a transport, and use exarch.testing.using.",
    "aclient_session": "Give Bureau.open a transport, and use exarch.testing.using.",
    "fallbacks": "Pass fallbacks= to the call, or set model_fallbacks.",
    "context_window_fallbacks": "Pass context_window_fallback_dict= to the call.",
    "content_policy_fallbacks": "Pass fallbacks= to the call.",
    "custom_prompt_dict": "",
    "add_function_to_prompt": "",
    "pre_call_rules": "",
    "post_call_rules": "",
    "secret_manager_client": "Pass api_key, or save the key with `exarch providers set-key`.",
    "vertex_ai_safety_settings": "Pass safety_settings= to the call.",
    "cost_discount_config": "Pass input_cost_per_token and output_cost_per_token.",
    "cost_margin_config": "Pass input_cost_per_token and output_cost_per_token.",
    "proxy_auth": "",
    "use_litellm_proxy": "Write the model as litellm_proxy/MODEL.",
    "route_all_chat_openai_to_responses": "Write the model as openai/responses/MODEL.",
    "force_ipv4": "",
    "network_mock": "Pass mock_response, or use exarch.testing.",
}
"""These would change a call of litellm's, and nothing here can obey them."""
_REFUSED = {name: remedy for name, remedy in _REFUSED.items() if name in SETTINGS}
_refused_values = itemgetter(*_REFUSED)
_USUAL_TIMEOUT = litellm.constants.DEFAULT_REQUEST_TIMEOUT_SECONDS
_KEY_NAMES = {"together_ai": "togetherai_api_key", "cohere_chat": "cohere_key", "ollama_chat": "ollama_key"}
RATES = (
    "input_cost_per_token", "output_cost_per_token", "cache_read_input_token_cost", "cache_creation_input_token_cost"
)  # fmt: skip
_registered: dict[str, Price] = {}
_spending = threading.Lock()


def defaults() -> dict[str, Any]:
    """The options that the settings stand for."""
    if any(_refused_values(SETTINGS)):
        name = next(filter(SETTINGS.get, _REFUSED))
        raise refusal(f"litellm.{name}", _REFUSED[name] or "Leave it unset.")
    options = {option: value for name, option in _AS_OPTIONS.items() if (value := SETTINGS[name]) is not None}
    if SETTINGS["ssl_verify"] is not True:
        raise refusal("litellm.ssl_verify", "To trust your own CA, name its file in REQUESTS_CA_BUNDLE.")
    if SETTINGS["request_timeout"] != _USUAL_TIMEOUT:
        options["force_timeout"] = SETTINGS["request_timeout"]
    return options


def refusal(name: str, remedy: str = "Leave it out.") -> ConfigError:
    return UnsupportedOptionError(f"exarch's completion does not support {name}. {remedy}")


def key_for(prefix: str | None) -> str | None:
    key: str | None = SETTINGS.get(_KEY_NAMES.get(prefix or "", f"{prefix}_key"))
    return key


def register_model(model_cost: Any, **options: Any) -> Any:
    """litellm's own. The prices in a dict are also those of exarch's calls to these models."""
    for name, facts in model_cost.items() if isinstance(model_cost, Mapping) else ():
        if price := price_in(facts):
            _registered[name] = price
    return litellm.utils.register_model(model_cost, **options)


def registered_price(*names: str) -> Price | None:
    return next(filter(None, map(_registered.get, names)), None) if _registered else None


def price_in(facts: Mapping[str, Any]) -> Price | None:
    rates: list[Any] = [rate * 1e6 if isinstance(rate, int | float) else rate for rate in map(facts.get, RATES)]
    return None if None in rates[:2] else Price(*rates)


def check_budget() -> None:
    if SETTINGS["max_budget"] and SETTINGS["_current_cost"] > SETTINGS["max_budget"]:
        raise litellm.BudgetExceededError(current_cost=SETTINGS["_current_cost"], max_budget=SETTINGS["max_budget"])


def count_spending(dollars: float) -> None:
    if SETTINGS["max_budget"]:
        with _spending:
            SETTINGS["_current_cost"] += dollars
