"""Taking the texts out of a message, which leaves its shape."""

from collections.abc import Callable
from typing import Any, Literal

from pydantic_core import from_json

from exarch.wire import checks
from exarch.wire.adapter import Json

Kind = Literal["text", "id", "name", "arguments", "json", "attachment", "kept as given"]
Hide = Callable[[Kind, Any], Any]
"""Gives what stands in for a value."""
PRIVATE: Kind = "kept as given"
"""It stays in the shape and may say anything, so the shape is never written to disk."""
PLACEHOLDER = ' "\\{}\n '
"""For a text, around a token. An adapter that trims or quotes a text changes it, and is found out."""
OpenCalls = list[tuple[str, Any]]
"""The id of each call that has no result yet, and what stands in for it."""
_SETTINGS = ("type", "detail", "cache_control")


class NotReusable(Exception):
    """The request takes the plain path, which also says what is wrong with it, if anything is."""


def masked(message: Json, hide: Hide, open_calls: OpenCalls, split: int = 0) -> Json:
    """A checked message with stand-ins for its texts. Its first text counts as two, if `split` falls inside it."""
    shape = dict(message)
    if isinstance(content := message["content"], list):
        shape["content"] = [_part(part, hide, 0 if at else split) for at, part in enumerate(content)]
    else:
        shape["content"] = _text(content or "", hide, split)
    if message["role"] == "tool":
        shape["tool_call_id"] = answer(open_calls, message["tool_call_id"])
    if calls := message.get("tool_calls", ()):
        shape["tool_calls"] = [_call(call, hide, open_calls) for call in calls]
    for key in ("name", "reasoning_content"):
        if key in message:
            shape[key] = _text(message[key], hide)
    for key in ("native", "thinking_blocks"):
        if key in message:
            arguments = [from_json(call["function"]["arguments"]) for call in calls]
            shape[key] = [_fields(block, hide, arguments) for block in message[key]]
    return shape


def answer(open_calls: OpenCalls, call_id: object) -> Any:
    for at, (issued, _) in enumerate(open_calls):
        if issued == call_id:
            return open_calls.pop(at)[1]
    raise NotReusable


def _text(text: str, hide: Hide, split: int = 0) -> Any:
    if split and split != len(text):
        if not (text[:split].strip() and text[split:].strip()):
            raise NotReusable
        return hide("text", text[:split]) + hide("text", text[split:])
    return hide("text", text) if text and not text.isspace() else text


def _part(part: Json, hide: Hide, split: int) -> Json:
    kind = part["type"]
    shape = _others(part, kind, hide)
    if kind == "text":
        return shape | {kind: _text(part[kind], hide, split)}
    field = checks.SOURCE_FIELDS[kind]
    holder, source = _others(part[kind], field, hide), part[kind][field]
    inline = checks.INLINE.match(source)
    # Data that looks like an address, or like nothing, may be taken for one.
    if inline and inline.end() < len(source) and source.find(":", inline.end()) < 0:
        return shape | {kind: holder | {field: hide("attachment", source)}}
    return shape | {kind: holder | {field: hide(PRIVATE, source)}}


def _others(fields: Json, own: str, hide: Hide) -> Json:
    """In their order, with the `own` field still to be replaced."""
    shape = dict(fields)
    for key, value in fields.items():
        if key == "filename" and isinstance(value, str):
            shape[key] = _text(value, hide)
        elif key != own and key not in _SETTINGS:
            shape[key] = hide(PRIVATE, value)
    return shape


def _call(call: Json, hide: Hide, open_calls: OpenCalls) -> Json:
    open_calls.append((call["id"], call_id := hide("id", call["id"])))
    name, arguments = hide("name", call["function"]["name"]), hide("arguments", call["function"]["arguments"])
    return call | {"id": call_id, "function": {"name": name, "arguments": arguments}}


def _fields(block: Json, hide: Hide, arguments: list[Any]) -> Json:
    """An adapter may look at a native block's type and keys, and at what it has for each call, but at no value."""
    shape = dict(block)
    for key, value in block.items():
        if isinstance(value, str):
            shape[key] = value if key == "type" else _text(value, hide)
        elif isinstance(value, dict) and value not in arguments:
            shape[key] = _fields(value, hide, arguments)
        elif key == "tool_calls":
            shape[key] = [_fields(each, hide, arguments) for each in value]
        elif value and isinstance(value, dict | list):
            shape[key] = hide("json", value)
    return shape
