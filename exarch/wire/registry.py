"""Which adapter, decoder and framing serve a target. Importing this loads none of them, and no litellm."""

import importlib
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple
from urllib.parse import quote

from exarch.types.app import EXARCH, App
from exarch.types.cancel import Cancel
from exarch.types.request import Request
from exarch.wire import loader
from exarch.wire.adapter import Adapter, WireRequest, process_key
from exarch.wire.refused_fields import refused_field
from exarch.wire.reuse.adapter import ReusingAdapter
from exarch.wire.target import Target

if TYPE_CHECKING:
    from exarch.wire.decoder import Decoder
    from exarch.wire.plain import PlainReply

Framing = Literal["sse", "aws-event-stream", "json-lines"]


class Wire(NamedTuple):
    """Classes are named as `module:Class`, under `exarch.wire`."""

    adapter: str
    decoder: str
    framing: Framing = "sse"


WIRES: dict[tuple[str, str | None], Wire] = {
    ("openai", None): Wire("chat.adapter:ChatAdapter", "chat.decoder:ChatDecoder"),
    ("openai-responses", None): Wire("responses.adapter:ResponsesAdapter", "responses.decoder:ResponsesDecoder"),
    ("anthropic", None): Wire("anthropic.adapter:AnthropicAdapter", "anthropic.decoder:AnthropicDecoder"),
    ("gemini", None): Wire("gemini.adapter:GeminiAdapter", "gemini.decoder:GeminiDecoder"),
    ("bedrock", None): Wire("bedrock.adapter:BedrockAdapter", "bedrock.decoder:BedrockDecoder", "aws-event-stream"),
    ("ollama", None): Wire("ollama.adapter:OllamaAdapter", "ollama.decoder:OllamaDecoder", "json-lines"),
    ("openai", "azure"): Wire("azure.adapter:AzureChatAdapter", "chat.decoder:ChatDecoder"),
    ("openai-responses", "azure"): Wire("azure.adapter:AzureResponsesAdapter", "responses.decoder:ResponsesDecoder"),
    ("openai", "vertex_mistral"): Wire("vertex.adapter:VertexMistralAdapter", "chat.decoder:ChatDecoder"),
    ("anthropic", "vertex_ai"): Wire("vertex.adapter:VertexClaudeAdapter", "anthropic.decoder:AnthropicDecoder"),
    ("gemini", "vertex_ai"): Wire("vertex.adapter:VertexGeminiAdapter", "gemini.decoder:GeminiDecoder"),
}
"""By protocol and litellm's name for the service. The row with no name serves all that have none of their own."""
_PLAIN_REPLIES = {
    "openai": "chat.plain:PlainCompletion",
    "openai-responses": "responses.plain:PlainResponse",
    "anthropic": "anthropic.plain:PlainMessage",
    "gemini": "gemini.plain:PlainContent",
}
"""For the protocols that have a Batch API."""
_omitted: dict[tuple[str, str], list[str]] = {}
"""The fields that each service has refused for each model, in this process."""


def wire_of(target: Target) -> Wire:
    return WIRES.get((target.protocol, target.adapter)) or WIRES[target.protocol, None]


class TargetAdapter:
    """One target's adapter, inside reuse. It loads litellm only for a request that reuse cannot build."""

    def __init__(self, target: Target, app: App) -> None:
        self._target, self._app = target, app
        self._omitted = _omitted.setdefault((target.origin, target.model), [])
        self._reusing: dict[tuple[str, ...], ReusingAdapter] = {}

    def build(self, request: Request, cancel: Cancel | None = None, *, streamed: bool = True) -> WireRequest:
        omitted = tuple(self._omitted)
        if not (reusing := self._reusing.get(omitted)):
            target = replace(self._target, omitted=omitted)
            reusing = self._reusing[omitted] = ReusingAdapter(target, partial(plain_adapter, target), self._app)
        built = reusing.build(request, cancel, streamed=streamed)
        if header := self._target.dialect.session_header:
            session = quote(request.session or process_key(), errors="replace")
            return built._replace(headers={**built.headers, header: session})
        return built

    def drop_refused(self, request: Request, sent: WireRequest, status: int, complaint: str) -> bool:
        """Whether the server refused a field that exarch added by itself. If so, `build` leaves it out from now on."""
        if not (field := refused_field(request, sent, complaint)):
            return False
        if field not in self._omitted:
            self._omitted.append(field)
        return self.build(request).body != sent.body


@lru_cache(maxsize=256)
def adapter_for(target: Target, app: App = EXARCH) -> TargetAdapter:
    return TargetAdapter(target, app)


def plain_adapter(target: Target, cancel: Cancel | None = None) -> Adapter:
    """With no reuse around it."""
    loader.load(cancel, f"exarch.wire.{wire_of(target).adapter.partition(':')[0]}")
    return _plain_adapter(target)


def decoder_class(target: Target) -> type[Decoder]:
    kind: type[Decoder] = _class_named(wire_of(target).decoder)
    return kind


def plain_reply_class(target: Target) -> type[PlainReply]:
    kind: type[PlainReply] = _class_named(_PLAIN_REPLIES[target.protocol])
    return kind


@lru_cache(maxsize=256)
def _plain_adapter(target: Target) -> Adapter:
    adapter: Adapter = _class_named(wire_of(target).adapter)(target)
    return adapter


@cache
def _class_named(name: str) -> Any:
    module, _, kind = name.partition(":")
    return getattr(importlib.import_module(f"exarch.wire.{module}"), kind)
