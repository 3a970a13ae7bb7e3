"""The most tokens that a request's prompt can come to, without a tokenizer."""

from __future__ import annotations

from typing import Any, NamedTuple

from exarch._util import jsonio
from exarch.types.request import Request
from exarch.types.schema import Schema

_IMAGE, _IMAGE_AT_4O_MINI = 16_384, 50_000  # that model counts an image 33 times over
_TOKENS_PER_PACKED_BYTE = 4
_UNKNOWN_WINDOW = 1_000_000
_PREAMBLE, _PREAMBLE_FOR_TOOLS = 256, 1024


class PromptSize(NamedTuple):
    content: int
    """No tokenizer makes more than one token of a byte, and a message's JSON is longer than its framing."""
    has_tools: bool

    @property
    def preamble(self) -> int:
        """What a service may put in front: its chat template, and its instructions for tools."""
        return _PREAMBLE_FOR_TOOLS if self.has_tools else _PREAMBLE

    @classmethod
    def of(cls, request: Request, model: str, window: int | None) -> PromptSize:
        content = len(jsonio.encode(request.system)) if request.system else 0
        for message in request.transcript:
            parts: Any = message.get("content")
            if isinstance(parts, list):
                content += sum(_part_size(part, model, window or _UNKNOWN_WINDOW) for part in parts)
                message = {**message, "content": None}
            content += len(jsonio.encode(message))
        if request.schema is not None:  # which may go both natively and in the prompt
            content += 2 * len(jsonio.encode(Schema.of(request.schema).json)) + _PREAMBLE
        if request.tools:
            content += len(jsonio.encode(request.tools))
        return cls(content, bool(request.tools))


def _part_size(part: Any, model: str, window: int) -> int:
    kind = part.get("type") if isinstance(part, dict) else "text"
    if kind == "image_url":
        return _IMAGE_AT_4O_MINI if "4o-mini" in model else _IMAGE
    data = jsonio.encode(part)
    if kind == "text":
        return len(data)
    # A document's pages are compressed, and one that is only named may be of any length.
    is_inline = b"base64," in data or kind == "input_audio"
    return min(_IMAGE + _TOKENS_PER_PACKED_BYTE * len(data), window) if is_inline else window
