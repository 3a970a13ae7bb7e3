"""Replies as litellm's own response and chunks."""

import time
from collections.abc import Iterator, Sequence
from copy import copy
from functools import lru_cache
from typing import Any

from litellm.litellm_core_utils.core_helpers import process_response_headers
from litellm.types.utils import (
    Choices,
    CompletionTokensDetailsWrapper,
    Delta,
    ModelResponse,
    ModelResponseStream,
    StreamingChoices,
)
from litellm.types.utils import Usage as TheirUsage

from exarch._util import jsonio
from exarch.errors import TruncatedError
from exarch.litellm._messages import message_of
from exarch.types.reply import Reply, StopReason, TokenLogprob
from exarch.types.request import Heard
from exarch.types.usage import Usage

Json = dict[str, Any]
_FINISH_REASONS = {
    StopReason.tool_calls: "tool_calls",
    StopReason.length: "length",
    StopReason.refusal: "content_filter",
}
_REASONING_COUNTS = (
    ("completion_tokens_details", "reasoning_tokens"),
    ("output_tokens_details", "reasoning_tokens"),
    ("output_tokens_details", "thinking_tokens"),
    ("thoughtsTokenCount",),
)
_BLANK_CHUNK = ModelResponseStream()
_BLANK_USAGE = TheirUsage(prompt_tokens_details={"cached_tokens": 0, "cache_write_tokens": 0})
"""Copying litellm's objects costs a fraction of constructing them."""
_IN_THE_LAST_DELTA = ("tool_calls", "function_call", "thinking_blocks", "annotations")


def choice_of(reply: Reply[Any], index: int, *, as_function_call: bool) -> Any:
    """An ending that litellm has no word for is an error, never a plain "stop"."""
    if (reason := _FINISH_REASONS.get(reply.stop_reason)) is None and reply.cut_short:
        raise TruncatedError.of(reply, reply.cut_short)
    reason = "function_call" if as_function_call and reply.tool_calls else reason or "stop"
    logprobs = None if reply.logprobs is None else {"content": [_logprob(token) for token in reply.logprobs]}
    choice = Choices(reason, index, message_of(reply, as_function_call=as_function_call), logprobs)
    vars(choice).setdefault("logprobs", None)
    return choice


def _logprob(token: TokenLogprob, *, top: bool = True) -> Json:
    facts = {"token": token.token, "logprob": token.logprob, "bytes": list(token.token.encode(errors="replace"))}
    return facts | {"top_logprobs": [_logprob(each, top=False) for each in token.top]} if top else facts


def response_of(
    choices: list[Any], first: Reply[Any], usage: Usage, heard: Sequence[Heard], model: str, service: str | None
) -> Any:
    response = ModelResponse(first.id, choices, model=first.model or model)
    response.usage = _usage(usage, heard)  # its constructor would turn unknown counts into zeros
    headers = dict(heard[0].headers or {})
    response._hidden_params = {
        "response_cost": usage.cost,
        "custom_llm_provider": service,
        "cache_hit": first.cached,
        "additional_headers": process_response_headers(headers),
        "request_id": first.request_id,
        "model_id": None,
    }
    response._response_headers, response._response_ms = headers, first.seconds and first.seconds * 1000
    return response


def _usage(usage: Usage, heard: Sequence[Heard]) -> Any:
    theirs, details = copy(_BLANK_USAGE), copy(_BLANK_USAGE.prompt_tokens_details)
    theirs.cost = usage.cost
    if usage.unreported and not usage.input:
        vars(theirs).update(prompt_tokens=None, completion_tokens=None, total_tokens=None, prompt_tokens_details=None)
        return theirs
    written = usage.cache_write
    vars(details).update(cached_tokens=usage.cache_read, cache_write_tokens=written, cache_creation_tokens=written)
    vars(theirs).update(prompt_tokens=usage.input, completion_tokens=usage.output, prompt_tokens_details=details)
    theirs.total_tokens = usage.input + usage.output
    theirs.cache_read_input_tokens, theirs.cache_creation_input_tokens = usage.cache_read, written
    counts = (jsonio.dig(each.usage, *path) for each in heard for path in _REASONING_COUNTS)
    if reasoning := [count for count in counts if type(count) is int]:
        theirs.completion_tokens_details = CompletionTokensDetailsWrapper(reasoning_tokens=sum(reasoning))
    return theirs


class Chunks:
    """Makes one stream's chunks, which share an id."""

    def __init__(self, id: str | None, model: str | None, service: str | None) -> None:
        named = _like(_BLANK_CHUNK, "id", id) if id else ModelResponseStream()  # it makes up an id
        self._first = _like(_like(named, "model", model), "created", int(time.time()))
        self._first._hidden_params = {"custom_llm_provider": service}
        self.id, self._opened = self._first.id, set[int]()

    def of_text(self, field: str, text: str, index: int) -> Any:
        if index not in self._opened:
            return self._of(index, {field: text})
        blank_choice, blank_delta = _blanks(field, index)
        return _like(self._first, "choices", [_like(blank_choice, "delta", _like(blank_delta, field, text))])

    def ending(self, choice: Any) -> Iterator[Any]:
        """Tool calls come whole, so that none is ever run from a reply that was cut off."""
        fields = {name: value for name in _IN_THE_LAST_DELTA if (value := getattr(choice.message, name, None))}
        if calls := fields.get("tool_calls"):
            fields["tool_calls"] = [call.model_dump() for call in calls]
        if (logprobs := getattr(choice, "logprobs", None)) or fields:
            yield self._of(choice.index, fields, logprobs=logprobs)
        yield self._of(choice.index, {}, finish_reason=choice.finish_reason)

    def whole(self, choice: Any) -> Iterator[Any]:
        for field in ("reasoning_content", "content"):
            if text := getattr(choice.message, field, None):
                yield self.of_text(field, text, choice.index)

    def counted(self, chunk: Any, response: Any, *, asked: bool) -> Iterator[Any]:
        """The last chunk. litellm's `stream_chunk_builder` finds the usage on it even where nobody asked for that."""
        if asked:
            yield chunk
            chunk = _like(_like(self._first, "choices", []), "usage", response.usage)
        chunk._hidden_params = {**response._hidden_params, "usage": getattr(response, "usage", None)}
        yield chunk

    def _of(self, index: int, fields: Json, **rest: Any) -> Any:
        role = None if index in self._opened else "assistant"
        self._opened.add(index)
        return _like(self._first, "choices", [StreamingChoices(index=index, delta=Delta(role=role, **fields), **rest)])


def _like(model: Any, name: str, value: object) -> Any:
    """`model.model_copy(update={name: value})`, which costs three times as much."""
    twin, put = object.__new__(type(model)), object.__setattr__
    fields, extra, private = vars(model).copy(), model.__pydantic_extra__.copy(), model.__pydantic_private__
    (fields if name in fields else extra)[name] = value
    put(twin, "__dict__", fields)
    put(twin, "__pydantic_extra__", extra)
    put(twin, "__pydantic_fields_set__", {name, *model.__pydantic_fields_set__})
    put(twin, "__pydantic_private__", None if private is None else private.copy())
    return twin


@lru_cache(maxsize=64)
def _blanks(field: str, index: int) -> tuple[Any, Any]:
    return StreamingChoices(index=index), Delta(**{field: ""})
