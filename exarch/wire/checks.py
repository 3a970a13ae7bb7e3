"""Checking a request before litellm sees it, since litellm would repair, drop or download what it does not like."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic_core import from_json

from exarch._util import jsonio
from exarch.errors import InputError
from exarch.wire import native
from exarch.wire.adapter import Json

TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
INLINE = re.compile(r"data:([\w.+-]+/[\w.+-]+);base64,", re.ASCII)
SOURCE_FIELDS = {"image_url": "url", "file": "file_data"}
"""Where each kind of attachment has its data."""
_ROLES = ("system", "developer", "user", "assistant", "tool")
_STREAMING = frozenset({"model", "messages", "input", "contents", "stream", "n"})
_CREDENTIALS = frozenset({"api_key", "extra_headers", "headers"})
_MOST_LOGPROBS = 20


def checked_options(given: Any, has_schema: bool) -> tuple[Json, Json]:
    """Copies of the options that are set, and apart from them of the `extra_body`."""
    options = _copy(dict(given) if isinstance(given, Mapping) else given or {})
    if not isinstance(options, dict) or not isinstance(extra := options.pop("extra_body", None) or {}, dict):
        raise InputError('options, and any extra_body in it, must be a dict such as {"seed": 1}.')
    options = {name: value for name, value in options.items() if value is not None}
    if taken := _STREAMING.intersection((*options, *extra)):
        raise InputError(f"{', '.join(sorted(taken))} cannot be set as an option: exarch streams one reply itself.")
    if secret := _CREDENTIALS.intersection(options):
        raise InputError(f"{min(secret)} is no option, and would go in the body. Pass headers= or key= to connect.")
    if "tools" in options or (has_schema and "response_format" in options):
        raise InputError("Give tools and a schema in the Request's own fields, and not again in its options.")
    try:
        json.dumps([options, extra], allow_nan=False)
    except ValueError:
        raise InputError("An option is NaN or infinite, which JSON cannot carry. Give a finite number.") from None
    return options, extra


def checked_logprobs(count: Any) -> int | None:
    if isinstance(count, bool):
        return 0 if count else None
    if count is None or (isinstance(count, int) and 0 <= count <= _MOST_LOGPROBS):
        return count
    raise InputError(f"logprobs must be a whole number from 0 to {_MOST_LOGPROBS}, not {count!r}.")


def checked_tools(given: Any) -> list[Json]:
    """Copies."""
    if not isinstance(given or [], list | tuple):
        raise InputError("tools must be a list of OpenAI-shaped function tools.")
    tools: list[Json] = _copy(given or [])
    names = set()
    for index, tool in enumerate(tools):
        name = jsonio.dig(tool, "function", "name")
        if jsonio.dig(tool, "type") != "function" or not isinstance(name, str):
            raise InputError(f'tools[{index}] must look like {{"type": "function", "function": {{"name": …}}}}.')
        if not TOOL_NAME.fullmatch(name):
            raise InputError(
                f"The tool name {name!r} may have only letters, digits, _ and -, and at most 64. Rename it."
            )
        if name in names:
            raise InputError(f"Two tools are named {name!r}. Rename one.")
        if not isinstance(tool["function"].get("parameters") or {}, dict):
            raise InputError(f"The parameters of the tool {name!r} must be a JSON Schema object.")
        names.add(name)
    return tools


def checked_transcript(transcript: Any) -> Sequence[Any]:
    if not isinstance(transcript, list | tuple | Sequence) or isinstance(transcript, str | bytes):
        raise InputError('The transcript must be a list of messages, such as [{"role": "user", "content": "Hi"}].')
    return transcript


def checked_message(message: Any, origin: str) -> Json:
    """A copy with no blank text, and only the fields that the wires know. An error's words follow the message's place.

    `native` in it is a list of blocks. That and `reasoning_content` are kept only for the `origin` that issued them.
    """
    if not isinstance(message, dict | Mapping):
        raise InputError(f'is a {type(message).__name__}, not a dict such as {{"role": "user", "content": "Hi"}}.')
    role = message.get("role")
    if role not in _ROLES:
        raise InputError(f"has the role {role!r}. It must be one of {', '.join(_ROLES)}.")
    if message.get("function_call"):
        raise InputError("has a function_call, which is the old shape. Put it in tool_calls.")
    copy: Json = {"role": role, "content": _content(message, role)}
    if role == "tool":
        copy["tool_call_id"] = message.get("tool_call_id")
    elif isinstance(name := message.get("name"), str):
        copy["name"] = name
    if calls := message.get("tool_calls"):
        if role != "assistant" or not isinstance(calls, list | tuple):
            raise InputError("has tool_calls, which must be a list, on an assistant message.")
        copy["tool_calls"] = [_call(call) for call in calls]
    if mark := message.get("cache_control"):
        if isinstance(copy["content"], str) and copy["content"].strip():
            copy["content"] = [{"type": "text", "text": copy["content"]}]
        if isinstance(ends := copy.get("tool_calls") or copy["content"], list):
            ends[-1]["cache_control"] = mark
    if role == "assistant":
        blocks = native.blocks_for(message, origin) if "native" in message else []
        if blocks is not None and isinstance(reasoning := message.get("reasoning_content"), str):
            copy["reasoning_content"] = reasoning
        if blocks:
            copy["native"] = blocks
        if "native" not in message and (signed := _signed(message.get("thinking_blocks") or ())):
            copy["thinking_blocks"] = signed
    return copy


def _signed(blocks: Any) -> list[Json]:
    """Claude's thinking as litellm's messages carry it, which programs written for litellm send back."""
    kept = []
    for block in blocks:
        if jsonio.dig(block, "signature"):
            kept.append({"type": "thinking", "thinking": block.get("thinking") or "", "signature": block["signature"]})
        elif jsonio.dig(block, "data"):
            kept.append({"type": "redacted_thinking", "data": block["data"]})
    return kept


def _content(message: Mapping[str, Any], role: str) -> str | list[Json] | None:
    content = message.get("content")
    if role == "assistant" and not content:
        content = message.get("refusal") or content
    if isinstance(content, str):
        content = content if content and not content.isspace() else None
    elif isinstance(content, list | tuple):
        parts = (_part(part, role) for part in content)
        content = [part for part in parts if part["type"] != "text" or part["text"].strip()] or None
    elif content is not None or role != "assistant":
        raise InputError(f"needs text or a list of parts as its content, not {type(content).__name__}.")
    return "" if content is None and role == "tool" else content


def _call(call: Any) -> Json:
    call_id = jsonio.dig(call, "id")
    name, arguments = jsonio.dig(call, "function", "name"), jsonio.dig(call, "function", "arguments") or "{}"
    if not (isinstance(call_id, str) and isinstance(name, str) and call_id and name):
        raise InputError("has a tool call without an id or a function name.")
    if not isinstance(arguments, str) or not isinstance(jsonio.decode_or_text(arguments), dict):
        raise InputError(f"has a call to {name} whose arguments are not a JSON object in a string.")
    if not TOOL_NAME.fullmatch(name):  # a model made it up, and vendors refuse it even as history
        name = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64]
    copy = {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
    return copy | {"cache_control": mark} if (mark := call.get("cache_control")) else copy


def _part(part: Any, role: str) -> Json:
    kind = jsonio.dig(part, "type")
    if kind == "text" and isinstance(part.get("text"), str):
        return dict(part)
    if kind not in ("image_url", "file"):
        raise InputError(f"has a part of type {kind!r}. Parts are text (with a string), image_url or file.")
    if role not in ("user", "tool"):
        raise InputError("has an attachment, which cannot be sent here. Put it in a user message.")
    holder: Any = {"url": part[kind]} if isinstance(part.get(kind), str) else part.get(kind)
    if not isinstance(jsonio.dig(holder, SOURCE_FIELDS[kind]), str):
        raise InputError(f"has a {kind} part with no {SOURCE_FIELDS[kind]}. exarch fetches nothing: attach the bytes.")
    return {**part, kind: {"filename": "attachment.pdf", **holder} if kind == "file" else dict(holder)}


def _copy(value: Any) -> Any:
    """As plain JSON values, which litellm may change as it likes."""
    return from_json(jsonio.encode(value))
