"""Which adapter, decoder and framing serve a target. Importing this loads none of them, and no litellm."""

from __future__ import annotations

import inspect
import pkgutil
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from exarch.types.app import EXARCH, App
from exarch.types.cancel import Cancel
from exarch.types.request import Request
from exarch.wire import loader
from exarch.wire.adapter import WireRequest
from exarch.wire.target import Target

if TYPE_CHECKING:
    from exarch.wire.decoder import Decoder

Framing = Literal["sse", "aws-event-stream"]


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
}
"""By protocol and litellm's name for the service. The row with no name serves all that have none of their own."""


def wire_of(target: Target) -> Wire:
    return WIRES.get((target.protocol, target.adapter)) or WIRES[target.protocol, None]


class TargetAdapter:
    """One target's adapter, which loads litellm only when it must."""

    def __init__(self, target: Target) -> None:
        self._target = target

    def build(self, request: Request, cancel: Cancel | None = None, *, streamed: bool = True) -> WireRequest:
        with loader.meanwhile():
            pass
        from exarch.wire.door import door_to

        door = door_to(self._target)
        return WireRequest(door.wire.path, *door.manufacture(request).open())

    def drop_refused(self, request: Request, sent: WireRequest, status: int, complaint: str) -> bool:
        """Whether the server refused a field that exarch added by itself. If so, `build` leaves it out from now on."""
        return False


@lru_cache(maxsize=256)
def adapter_for(target: Target, app: App = EXARCH) -> TargetAdapter:
    return TargetAdapter(target)


def decoder_for(target: Target) -> Decoder:
    """A new decoder, for one attempt."""
    kind = _class_named(wire_of(target).decoder)
    if "config" in inspect.signature(kind).parameters:
        from exarch.wire.door import door_to

        decoder: Decoder = kind(door_to(target).wire.config)
    else:
        decoder = kind()
    return decoder


@cache
def _class_named(name: str) -> Any:
    return pkgutil.resolve_name(f"exarch.wire.{name}")
