"""From the options of one call of litellm's to a provider and a request."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import httpx
import litellm
from litellm.constants import OPENAI_CHAT_COMPLETION_PARAMS
from litellm.types.utils import all_litellm_params

from exarch._util import jsonio
from exarch.engine.wrappers.fallback import BRIEF
from exarch.errors import ConfigError
from exarch.litellm import _settings
from exarch.litellm._messages import plain
from exarch.litellm._routing import ADDRESS_OPTIONS, provider_for, split
from exarch.litellm._settings import RATES, SETTINGS, refusal
from exarch.provider import Provider
from exarch.types.request import Heard, Request, SharedStart
from exarch.types.settings import RetryPolicy, Timeouts
from exarch.wire.target import LEAST_OUTPUT_CAP

Json = dict[str, Any]
MOST_CHOICES = 128
_SYNONYMS = {
    "base_url": "api_base",
    "request_timeout": "timeout",
    "max_retries": "num_retries",
    "vertex_ai_project": "vertex_project",
    "vertex_ai_location": "vertex_location",
}
_NEUTRAL = {"n": 1, "logprobs": False, "presence_penalty": 0, "frequency_penalty": 0, "modalities": ["text"]}
_NOT_FOR_THE_REQUEST = frozenset(
    """
    stream stream_options n caching ttl fallbacks context_window_fallback_dict enable_json_schema_validation
    drop_params additional_drop_params allowed_openai_params mock_delay
    metadata litellm_metadata tags id litellm_call_id litellm_trace_id litellm_session_id no-log logger_fn verbose
    callbacks success_callback failure_callback turn_off_message_logging model_info
    rpm tpm use_client retry_strategy base_model
    """.split()  # noqa: SIM905
)
_MAPPED = frozenset({*OPENAI_CHAT_COMPLETION_PARAMS, "thinking", "top_k", "safety_settings", "verbosity", "extra_body"})
_REFUSED = frozenset(
    {*all_litellm_params, "audio", "modalities", "default_headers", "extra_query", "cache_control_injection_points"}
)
_REFUSED_PREFIXES = ("aws_", "azure_", "vertex_")
_REMEDIES = {
    "client": "Pass api_base and api_key.",
    "ssl_verify": "To trust your own CA, name its file in REQUESTS_CA_BUNDLE.",
    "model_list": "Pass fallbacks.",
}
_CHAT_ONLY = frozenset(
    {"stop", "seed", "presence_penalty", "frequency_penalty", "logit_bias", "top_k", "extra_body", "prediction"}
    | {"web_search_options"}
)
_ALWAYS_SUPPORTED = ("extra_body", "top_k", "safety_settings", "max_tokens", "max_completion_tokens", "user")
_JUDGED_BY_VALUE = ("temperature", "top_p")
_SEARCH_TOOLS: list[Json] = [
    {"googleSearch": {}},
    {"google_search": {}},
    {"type": "web_search"},
    {"type": "web_search_preview"},
]
_HOSTED_TOOL = re.compile("web_search|web_fetch|code_?execution|google_?search|url_?context", re.IGNORECASE)
_EFFORTS: dict[Any, str | None] = {"disable": "none", "default": None}
_NO_MESSAGES = SharedStart()


@dataclass(slots=True)
class Prepared:
    provider: Provider
    request: Request
    prefill: str
    """The start of the answer that the caller wrote, which litellm puts before the model's text."""


def normalised(given: Mapping[str, Any]) -> Json:
    """Under one name each, and without those that ask for nothing."""
    options: Json = {}
    for name, value in given.items():
        if value is None or (name in _NEUTRAL and value == _NEUTRAL[name]):
            continue
        usual = _SYNONYMS.get(name, name)
        if options.setdefault(usual, value) != value and usual != "num_retries":
            synonym = next(other for other, meant in _SYNONYMS.items() if meant == usual)
            raise ConfigError(f"{usual} and {synonym} mean the same, but differ. Give one.")
    if "num_retries" in given and given["num_retries"] is not None:
        options["num_retries"] = given["num_retries"]
    return options


def prepare(model: str, transcript: list[Any], given: Json, *, has_fallback: bool) -> Prepared:
    options = {name: value for name, value in given.items() if name not in _NOT_FOR_THE_REQUEST}
    where = {name: options.pop(name) for name in ADDRESS_OPTIONS.intersection(options)}
    prefix, name = split(model, where.get("custom_llm_provider"))
    settings: Json = {"retry": BRIEF} if has_fallback else {}
    if SETTINGS["headers"] or options:
        _take_connection(options, settings, is_streamed=bool(given.get("stream")))
        _settle_unsupported(options, given, prefix, name)
    settings["price"] = settings.get("price") or _settings.registered_price(model, name)
    if prefix == "anthropic" and (user := jsonio.dig(given, "metadata", "user_id")):
        options.setdefault("user", user)
    verbatim = [*given.get("allowed_openai_params", ())]
    if prefix == "openai" and "search" in name:  # these models search on Chat Completions, and only there
        verbatim.append("web_search_options")
    request = _request(transcript, options, settings, verbatim)
    cap = given.get("max_completion_tokens") or given.get("max_tokens")
    needs_chat = not _CHAT_ONLY.isdisjoint(request.options or ()) or (prefix == "openai" and _is_too_small(cap, name))
    provider = provider_for(model, where, settings, needs_chat=needs_chat)
    return Prepared(provider, request, _prefill(transcript, prefix))


def _is_too_small(cap: object, model: str) -> bool:
    """Whether only Chat Completions would keep to this output cap."""
    is_small = isinstance(cap, int) and cap < LEAST_OUTPUT_CAP
    return is_small and jsonio.dig(litellm.model_cost, model, "mode") != "responses"


def _take_connection(options: Json, settings: Json, *, is_streamed: bool) -> None:
    """Move the options that are about the connection, and not about the answer."""
    headers = {**(SETTINGS["headers"] or {}), **options.pop("headers", {}), **options.pop("extra_headers", {})}
    if organization := options.pop("organization", None):
        headers["OpenAI-Organization"] = organization
    if headers:
        settings["headers"] = headers
    limits = [options.pop(name, None) for name in ("stream_timeout", "timeout", "force_timeout")]
    if (limit := next((each for each in limits[not is_streamed :] if each is not None), None)) is not None:
        settings["timeouts"] = _timeouts(limit, is_streamed)
    if (retries := options.pop("num_retries", None)) is not None:
        if not isinstance(retries, int) or retries < 0:
            raise ConfigError(f"num_retries must be a whole number of at least 0, not {retries!r}.")
        settings["retry"] = RetryPolicy(retries + 1, retries + 1)
    if not isinstance(cache := options.pop("cache", {}), Mapping):  # a dict is for litellm's own cache
        settings["cache"] = cache
    if price := _settings.price_in(options):
        settings["price"] = price
        for name in RATES:
            options.pop(name, None)


def _timeouts(limit: object, is_streamed: bool) -> Timeouts:
    if isinstance(limit, httpx.Timeout):
        usual = Timeouts()
        return Timeouts(limit.connect or usual.connect, limit.read or usual.header, limit.read or usual.read)
    seconds = jsonio.decode_or_text(limit) if isinstance(limit, str) else limit
    if not isinstance(seconds, int | float) or not seconds > 0:
        raise ConfigError(f"timeout must be a number of seconds above 0, not {limit!r}.")
    # As in litellm, a stream may run for longer, so long as it is never silent for that long.
    return Timeouts(seconds, seconds, seconds, deadline=None if is_streamed else seconds)


def _settle_unsupported(options: Json, given: Json, prefix: str | None, model: str) -> None:
    """Drop or refuse what litellm knows that the model does not take."""
    for name in given.get("additional_drop_params") or ():
        options.pop(_SYNONYMS.get(name, name), None)
    if options.get("functions"):
        options["tools"] = [{"type": "function", "function": each} for each in options.pop("functions")]
        if prefix == "openai":  # the older shape has room for one call
            options["parallel_tool_calls"] = False
        if choice := options.pop("function_call", None):
            options["tool_choice"] = choice if isinstance(choice, str) else {"type": "function", "function": choice}
    drops, allowed = given.get("drop_params"), given.get("allowed_openai_params", ())
    # Gemini takes some of what litellm refuses for it.
    is_judged = prefix in ("openai", "anthropic") or (drops and prefix == "gemini")
    effort = str(options.get("reasoning_effort") or "") or None
    for name, value in list(options.items()):
        if name in _REFUSED or name.startswith(_REFUSED_PREFIXES):
            raise refusal(name, _REMEDIES.get(name, "Leave it out."))
        if is_judged and name in _MAPPED and name not in allowed:
            sample = value if name in _JUDGED_BY_VALUE and isinstance(value, int | float) else None
            if not _is_supported(prefix, model, name, sample, effort):
                if not (drops or (name == "parallel_tool_calls" and "functions" in given)):
                    raise refusal(f"{name} on {model}", "Leave it out, or pass drop_params=True.")
                del options[name]


@lru_cache(maxsize=1024)
def _is_supported(prefix: str, model: str, name: str, value: float | None, effort: str | None) -> bool:
    """True unless litellm's table has the model. To answer for some other services, litellm would go and sign in."""
    facts = litellm.model_cost.get(f"{prefix}/{model}") or litellm.model_cost.get(model) or {}
    if facts.get("litellm_provider") != prefix or name in _ALWAYS_SUPPORTED:
        return True
    if value is None:
        return name in litellm.get_supported_openai_params(model, prefix)
    asked = {name: value, "reasoning_effort": effort}
    return name in litellm.get_optional_params(model, custom_llm_provider=prefix, drop_params=True, **asked)


def _request(transcript: list[Any], given: Json, settings: Json, verbatim: list[str]) -> Request:
    options = given.copy()
    tools: Any = ()
    schema, logprobs, searches = None, None, False
    if options:
        extra = {name: options.pop(name) for name in given if name not in _MAPPED or name in verbatim}
        if extra:  # as in litellm, what it does not know is the service's own
            options["extra_body"] = {**extra, **options.get("extra_body", {})}
        settings |= {name: options.pop(name) for name in ("temperature", "top_p", "max_tokens") if name in options}
        if (effort := options.pop("reasoning_effort", None)) is not None:
            effort = effort.get("effort") if isinstance(effort, Mapping) else effort
            settings["effort"] = _EFFORTS.get(effort, effort)
        if not isinstance(options.get("response_format", {}), Mapping):
            schema = options.pop("response_format")
        if options.pop("logprobs", False) or "top_logprobs" in options:
            logprobs = options.pop("top_logprobs", 0)
        if isinstance(tools := options.pop("tools", ()), list | tuple):
            offered = [plain(tool) for tool in tools]
            tools = [tool for tool in offered if tool not in _SEARCH_TOOLS]
            searches = len(tools) < len(offered)
            if tools and all(isinstance(tool, dict) and _is_hosted(tool) for tool in tools):
                options["extra_body"], tools = {"tools": tools, **options.get("extra_body", {})}, ()
        if options.get("web_search_options") in ({}, {"search_context_size": "medium"}):
            del options["web_search_options"]
            searches = True
    # With no earlier answer and no tools it is taken for a one-shot, whose prompt would be cached for nobody.
    is_alone = not tools and len(transcript) <= 2 and jsonio.dig(transcript and transcript[0], "role") != "assistant"
    shared = _NO_MESSAGES if is_alone else None
    return Request(transcript, None, tools, searches, schema, options, logprobs=logprobs, shared=shared, heard=Heard())


def _is_hosted(tool: Json) -> bool:
    """The service runs it, so no call to it comes back."""
    return bool(_HOSTED_TOOL.match(str(tool.get("type") or next(iter(tool), ""))))


def _prefill(transcript: list[Any], prefix: str | None) -> str:
    if not (transcript and jsonio.dig(transcript[-1], "prefix")):
        return ""
    if prefix != "anthropic" or not isinstance(text := transcript[-1].get("content"), str):
        raise refusal('a message with "prefix" on this service', "Ask for that start in the prompt.")
    return text
