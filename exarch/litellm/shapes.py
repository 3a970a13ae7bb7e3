"""Replies in the shapes that scripts written for litellm read."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Generator
from typing import Any, Self

from pydantic_core import to_jsonable_python

from exarch.errors import TruncatedError
from exarch.types.completer import Playback
from exarch.types.deltas import Say, Think
from exarch.types.reply import Reply, StopReason
from exarch.types.usage import Usage

Json = dict[str, Any]
_FINISH_REASONS = {
    StopReason.tool_calls: "tool_calls",
    StopReason.length: "length",
    StopReason.refusal: "content_filter",
}
_OPTIONAL = frozenset(
    {
        "role",
        "content",
        "tool_calls",
        "function_call",
        "reasoning_content",
        "refusal",
        "annotations",
        "logprobs",
        "system_fingerprint",
        "usage",
    }
)


class Shape(dict[str, Any]):
    """A dict whose keys read as attributes too."""

    def __getattr__(self, name: str) -> Any:
        if name in self or name in _OPTIONAL:
            return self.get(name)
        raise AttributeError(f"This result of exarch.completion has no {name!r}. It has: {', '.join(self)}.")

    __setattr__ = dict.__setitem__

    def model_dump(self, *, include: Any = None, exclude: Any = None, exclude_none: bool = False, **_: object) -> Json:
        def plain(pairs: Json) -> Json:
            return {name: value for name, value in pairs.items() if value is not None or not exclude_none}

        dumped: Json = json.loads(
            json.dumps(to_jsonable_python(self, include=include, exclude=exclude)), object_hook=plain
        )
        return dumped

    def model_dump_json(self, *, indent: int | None = None, **options: Any) -> str:
        return json.dumps(self.model_dump(**options), indent=indent)

    to_dict = json = dict = model_dump
    to_json = model_dump_json


def response_of(reply: Reply[Any], model: str) -> Shape:
    choice = Shape(index=0, finish_reason=_finish_reason(reply), message=_message(reply))
    response = Shape(_head("chat.completion", model), choices=[choice], usage=_usage(reply.usage))
    vars(response)["_hidden_params"] = {"response_cost": reply.usage.cost}
    return response


class Chunks:
    """A streamed reply. The last chunk has the tool calls, the finish reason and the usage."""

    def __init__(self, playback: Playback, model: str) -> None:
        self._whole: list[Shape] = []
        self._chunks = _chunks(playback, _head("chat.completion.chunk", model), self._whole)
        self._first: Shape | None = next(self._chunks)  # so that a refused request raises from the call itself

    @property
    def message(self) -> Shape | None:
        """Once the stream has ended, the message to append. It has the signatures that the chunks lack."""
        return self._whole[0] if self._whole else None

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Shape:
        first, self._first = self._first, None
        return first or next(self._chunks)

    def close(self) -> None:
        self._chunks.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _chunks(playback: Playback, head: dict[str, Any], whole: list[Shape]) -> Generator[Shape, None, None]:
    role: str | None = "assistant"
    try:
        while True:
            if type(heard := next(playback)) is Say:
                delta = Shape(role=role, content=heard.text, tool_calls=None)
            elif type(heard) is Think:
                delta = Shape(role=role, content=None, tool_calls=None, reasoning_content=heard.text)
            else:
                continue
            role = None
            yield Shape(head, choices=[Shape(index=0, finish_reason=None, delta=delta)])
    except StopIteration as end:
        reply: Reply[Any] = end.value
    finally:
        playback.close()
    calls = [Shape(call, index=index) for index, call in enumerate(_calls(reply) or ())]
    delta = Shape(role=role, content=None, tool_calls=calls or None)
    choice = Shape(index=0, finish_reason=_finish_reason(reply), delta=delta)
    whole.append(_message(reply))
    yield Shape(head, choices=[choice], usage=_usage(reply.usage))


def _head(kind: str, model: str) -> dict[str, Any]:
    return {"id": f"chatcmpl-{os.urandom(12).hex()}", "object": kind, "created": int(time.time()), "model": model}


def _finish_reason(reply: Reply[Any]) -> str:
    """An ending that this shape has no word for is an error, never a plain "stop"."""
    if (reason := _FINISH_REASONS.get(reply.stop_reason)) is None and reply.cut_short:
        raise TruncatedError.of(reply, reply.cut_short)
    return reason or "stop"


def _message(reply: Reply[Any]) -> Shape:
    message = Shape(reply.message, tool_calls=_calls(reply))
    if reply.reasoning:  # as an attribute alone, since a key would be sent back to services that did not issue it
        vars(message)["reasoning_content"] = reply.reasoning
    return message


def _calls(reply: Reply[Any]) -> list[Shape] | None:
    return [Shape(call, function=Shape(call["function"])) for call in reply.message.get("tool_calls", ())] or None


def _usage(usage: Usage) -> Shape:
    def known(count: int) -> int | None:
        return None if usage.unreported else count

    return Shape(
        prompt_tokens=known(usage.input),
        completion_tokens=known(usage.output),
        total_tokens=known(usage.input + usage.output),
        prompt_tokens_details=Shape(cached_tokens=known(usage.cache_read)),
        completion_tokens_details=None,
        cache_read_input_tokens=known(usage.cache_read),
        cache_creation_input_tokens=known(usage.cache_write),
        cost=usage.cost,
    )
