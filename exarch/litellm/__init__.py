"""`litellm.completion`'s call shape, on exarch's retries, holds and costs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, overload

from exarch._util import jsonio
from exarch.errors import ConfigError, InputError
from exarch.litellm.routing import provider_for
from exarch.litellm.shapes import Chunks, Shape, response_of
from exarch.types.completer import Audience, drive
from exarch.types.request import Request
from exarch.types.settings import RetryPolicy, Timeouts

_CHAT_ONLY = frozenset({"stop", "seed", "presence_penalty", "frequency_penalty", "logit_bias", "top_k", "extra_body"})
_PASSED_ON = _CHAT_ONLY | {"tool_choice", "parallel_tool_calls", "response_format", "user", "service_tier"}
_HINTS = {"thinking": "Use reasoning_effort.", "functions": "Use tools.", "function_call": "Use tool_choice."}


@overload
def completion(model: str, messages: Sequence[Any], *, stream: Literal[True], **options: Any) -> Chunks: ...
@overload
def completion(model: str, messages: Sequence[Any], *, stream: Literal[False] = False, **options: Any) -> Shape: ...
@overload
def completion(model: str, messages: Sequence[Any], *, stream: bool, **options: Any) -> Shape | Chunks: ...
def completion(model: str, messages: Sequence[Any], *, stream: bool = False, **options: Any) -> Shape | Chunks:
    """One reply, in the shape of OpenAI's. An option that it cannot honour is refused by name."""
    options = {name: value for name, value in options.items() if value is not None}
    address = {
        "key": options.pop("api_key", None) or None,
        "url": _either(options, "api_base", "base_url") or None,
        "service": options.pop("custom_llm_provider", None),
    }
    settings = _settings(options, stream)
    request = _request(messages, options)
    provider = provider_for(model, **address, needs_chat=not _CHAT_ONLY.isdisjoint(options), settings=settings)
    if stream:
        return Chunks(provider.play(request, None, Audience.READER), provider.model)
    return response_of(drive(provider.play(request, None, Audience.NOBODY), None), provider.model)


def _either(options: dict[str, Any], name: str, synonym: str) -> Any:
    first, second = options.pop(name, None), options.pop(synonym, None)
    if first is not None and second is not None and first != second:
        raise ConfigError(f"{name} and {synonym} mean the same, but differ. Give one.")
    return second if first is None else first


def _settings(options: dict[str, Any], stream: bool) -> dict[str, Any]:
    """Take out the options that belong to `connect`."""
    settings = {name: options.pop(name, None) for name in ("temperature", "top_p")}
    settings["max_tokens"] = _either(options, "max_tokens", "max_completion_tokens")
    settings["effort"] = options.pop("reasoning_effort", None)
    if (seconds := _either(options, "timeout", "request_timeout")) is not None:
        if not isinstance(seconds, int | float) or not seconds > 0:
            raise ConfigError(f"timeout must be a number of seconds above 0, not {seconds!r}.")
        # As in litellm, a stream may run for longer, so long as it is never silent for that long.
        settings["timeouts"] = Timeouts(seconds, seconds, seconds, None if stream else seconds)
    if (retries := _either(options, "num_retries", "max_retries")) is not None:
        if not isinstance(retries, int) or retries < 0:
            raise ConfigError(f"num_retries must be a whole number of at least 0, not {retries!r}.")
        settings["retry"] = RetryPolicy(retries + 1, retries + 1)
    return settings


def _request(messages: Sequence[Any], options: dict[str, Any]) -> Request:
    tools, search = options.pop("tools", ()), options.get("web_search_options") == {}
    for needless in ("stream_options", "drop_params", *(["web_search_options"] if search else [])):
        options.pop(needless, None)  # usage always comes, and nothing is ever dropped
    for name, plain in (("n", 1), ("logprobs", False), ("presence_penalty", 0), ("frequency_penalty", 0)):
        if options.get(name) == plain:
            del options[name]
    if refused := sorted(options.keys() - _PASSED_ON):
        hints = filter(None, map(_HINTS.get, refused))
        raise ConfigError(
            f"exarch.completion does not support {', '.join(refused)}. {' '.join(hints) or 'Leave it out.'}"
        )
    if not isinstance(messages, list | tuple):
        raise InputError('messages must be a list, such as [{"role": "user", "content": "Hi"}].')
    schema = None if isinstance(options.get("response_format", {}), Mapping) else options.pop("response_format")
    # A script may hold on to messages that another library's objects made.
    transcript = [m if isinstance(m, dict) or not hasattr(m, "model_dump") else m.model_dump() for m in messages]
    if transcript and jsonio.dig(transcript[-1], "prefix"):  # litellm would put it in front of the reply
        raise ConfigError('exarch.completion does not support a message with "prefix". Ask for that in the prompt.')
    return Request(transcript, None, tools, search, schema, options)
