"""Spans by OpenTelemetry's GenAI conventions."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import opentelemetry
from opentelemetry import trace

from exarch._util import jsonio
from exarch._util.version import VERSION
from exarch.engine.wrappers.backend import Backend
from exarch.errors import ExarchError
from exarch.types.completer import Choice, Playback
from exarch.types.deltas import Retry
from exarch.types.reply import Reply, StopReason, ToolCall
from exarch.types.request import Request
from exarch.types.settings import Tuning
from exarch.types.usage import Usage

_CONTENT_SWITCH = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
_ON_SPANS, _IN_EVENTS = ("SPAN_ONLY", "SPAN_AND_EVENT", "TRUE"), ("EVENT_ONLY", "SPAN_AND_EVENT")
_PROVIDER_NAMES = {
    "azure": "azure.ai.openai",
    "bedrock": "aws.bedrock",
    "chatgpt": "openai",
    "gemini": "gcp.gemini",
    "mistral": "mistral_ai",
    "vertex": "gcp.vertex_ai",
    "xai": "x_ai",
}
_FINISH_REASONS = {
    StopReason.end: "stop",
    StopReason.tool_calls: "tool_call",
    StopReason.length: "length",
    StopReason.refusal: "content_filter",
}
_last_call: ContextVar[trace.Span | None] = ContextVar("exarch_last_call", default=None)
"""A turn runs its tools straight after the call that asked for them."""
Attributes = dict[str, Any]


@cache
def _tracer(provider: trace.TracerProvider) -> trace.Tracer:
    return provider.get_tracer("exarch", VERSION)


def call_span(playback: Playback, request: Request, backend: Backend, choice: Choice, tuning: Tuning) -> Playback:
    """The span is never made current, since the caller's own code runs between the deltas."""
    attributes = _stated(_of_server(backend, choice) | _of_request(request, choice, tuning))
    span = _tracer(trace.get_tracer_provider()).start_span(
        f"chat {choice.model}", kind=trace.SpanKind.CLIENT, attributes=attributes
    )
    started, heard, reply = time.perf_counter(), False, None
    try:
        while True:
            if type(delta := next(playback)) is Retry:
                span.add_event(
                    "retry", _stated({"error.type": type(delta.cause).__name__, "status": delta.cause.status})
                )
            elif not heard:
                heard = True
                span.set_attribute("gen_ai.response.time_to_first_chunk", time.perf_counter() - started)
            yield delta
    except StopIteration as end:
        whole: Reply[Any] = end.value
        reply = whole
        span.set_attributes(_stated(_of_reply(whole) | _of_usage(whole.usage)))
        if whole.cut_short and whole.cut_short.cause:
            _fail(span, whole.cut_short.cause)
        _last_call.set(span if whole.tool_calls else None)
        return whole
    except BaseException as error:
        _fail(span, error)
        if isinstance(error, ExarchError):
            span.set_attributes(_stated(_of_usage(error.usage) | {"exarch.request_id": error.request_id}))
        raise
    finally:
        playback.close()
        _add_content(span, request, reply)
        span.end()


@contextmanager
def tool_span(call: ToolCall) -> Iterator[None]:
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": call.name,
        "gen_ai.tool.call.id": call.id,
        "gen_ai.tool.type": "function",
    }
    if _content_switch() in _ON_SPANS:
        attributes["gen_ai.tool.call.arguments"] = jsonio.encode(call.arguments).decode()
    parent = _last_call.get()
    with _tracer(trace.get_tracer_provider()).start_as_current_span(
        f"execute_tool {call.name}",
        trace.set_span_in_context(parent) if parent else None,
        attributes=attributes,
        record_exception=False,
        set_status_on_exception=False,
    ) as span:
        try:
            yield
        except BaseException as error:
            _fail(span, error)
            raise
        finally:
            _last_call.set(parent)  # the tool may have called a model itself


def _fail(span: trace.Span, error: object) -> None:
    """An error's message may quote the prompt, so only its type is given."""
    span.set_attribute("error.type", "CancelledError" if isinstance(error, GeneratorExit) else type(error).__name__)
    span.set_status(trace.StatusCode.ERROR)


def _stated(attributes: Attributes) -> Attributes:
    return {name: value for name, value in attributes.items() if value is not None}


def _of_server(backend: Backend, choice: Choice) -> Attributes:
    if not (links := backend.links):
        return {"gen_ai.provider.name": choice.account}
    service = links[0].account.service
    address = urlsplit(service.url)
    return {
        "gen_ai.provider.name": _PROVIDER_NAMES.get(service.name, service.name),
        "server.address": address.hostname,
        "server.port": address.hostname and (address.port or (443 if address.scheme == "https" else 80)),
    }


def _of_request(request: Request, choice: Choice, tuning: Tuning) -> Attributes:
    options = request.options if isinstance(request.options, Mapping) else {}
    stop = options.get("stop")
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": choice.model,
        "gen_ai.request.stream": True,
        "gen_ai.request.max_tokens": options.get("max_completion_tokens", options.get("max_tokens", tuning.max_tokens)),
        "gen_ai.request.temperature": options.get("temperature", tuning.temperature),
        "gen_ai.request.top_p": options.get("top_p", tuning.top_p),
        "gen_ai.request.reasoning.level": options.get("reasoning_effort", tuning.effort),
        "gen_ai.request.seed": options.get("seed"),
        "gen_ai.request.stop_sequences": [stop] if isinstance(stop, str) else stop,
        "gen_ai.output.type": None if request.schema is None else "json",
        "gen_ai.conversation.id": request.session,
    }


def _of_reply(reply: Reply[Any]) -> Attributes:
    return {
        "gen_ai.response.id": reply.id,
        "gen_ai.response.model": reply.model,
        "gen_ai.response.finish_reasons": [_finish_reason(reply)],
        "exarch.account": reply.account,
        "exarch.request_id": reply.request_id,
        "exarch.cached": reply.cached or None,
    }


def _finish_reason(reply: Reply[Any]) -> str:
    return _FINISH_REASONS.get(reply.stop_reason, "error")


def _of_usage(usage: Usage) -> Attributes:
    if usage.unreported:
        return {"exarch.usage.unreported_turns": usage.unreported}
    return {
        "gen_ai.usage.input_tokens": usage.input,
        "gen_ai.usage.output_tokens": usage.output,
        "gen_ai.usage.cache_read.input_tokens": usage.cache_read or None,
        "gen_ai.usage.cache_write.input_tokens": usage.cache_write or None,
        "gen_ai.usage.cost": usage.cost,
    }


def _content_switch() -> str:
    return os.environ.get(_CONTENT_SWITCH, "").strip().upper()


def _add_content(span: trace.Span, request: Request, reply: Reply[Any] | None) -> None:
    if (switch := _content_switch()) not in (*_ON_SPANS, *_IN_EVENTS):
        return
    try:
        content = _stated(
            {
                "gen_ai.system_instructions": _parts({"content": request.system}) or None,
                "gen_ai.input.messages": [{"role": each["role"], "parts": _parts(each)} for each in request.transcript],
                "gen_ai.output.messages": reply
                and [{"role": "assistant", "parts": _parts(reply.message), "finish_reason": _finish_reason(reply)}],
                "gen_ai.tool.definitions": [{"type": "function", **tool["function"]} for tool in request.tools] or None,
            }
        )
        encoded = {name: jsonio.encode(value).decode() for name, value in content.items()}
    except LookupError, TypeError, AttributeError, ValueError:  # the call's own error explains a malformed request
        return
    if switch in _ON_SPANS:
        span.set_attributes(encoded)
    if switch in _IN_EVENTS and (logs := getattr(opentelemetry, "logs", None)):  # loaded by whoever set logging up
        logs.get_logger("exarch", VERSION).emit(
            event_name="gen_ai.client.inference.operation.details",
            context=trace.set_span_in_context(span),
            attributes={**getattr(span, "attributes", {}), **content},
        )


def _parts(message: Mapping[str, Any]) -> list[dict[str, Any]]:
    """An attachment is shown by its kind alone."""
    content = message.get("content") or []
    given = [{"type": "text", "text": content}] if isinstance(content, str) else content
    parts = [{"type": part["type"]} | ({"content": part["text"]} if "text" in part else {}) for part in given]
    if message.get("role") == "tool":
        response = "".join(part.get("content", "") for part in parts)
        return [{"type": "tool_call_response", "id": message["tool_call_id"], "response": response}]
    for call in message.get("tool_calls") or ():
        name, arguments = call["function"]["name"], jsonio.decode_or_text(call["function"]["arguments"])
        parts.append({"type": "tool_call", "id": call["id"], "name": name, "arguments": arguments})
    return parts
