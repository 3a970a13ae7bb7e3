"""Checking a request before litellm sees it, since litellm would repair, drop or download what it does not like."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from exarch._util import jsonio
from exarch.errors import InputError

_ROLES = ("system", "developer", "user", "assistant", "tool")
_TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
_INLINE = re.compile(r"data:([\w.+-]+/[\w.+-]+);base64,")
_STREAMING = frozenset({"model", "messages", "input", "contents", "stream", "n"})
_KEPT_KEYS = ("name", "tool_call_id")


def checked_options(options: Any, has_schema: bool) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options that are set, and apart from them the `extra_body`."""
    if not isinstance(options, dict) or not isinstance(extra := options.pop("extra_body", None) or {}, dict):
        raise InputError('options, and any extra_body in it, must be a dict such as {"seed": 1}.')
    options = {name: value for name, value in options.items() if value is not None}
    if taken := _STREAMING.intersection((*options, *extra)):
        raise InputError(f"{', '.join(sorted(taken))} cannot be set as an option: exarch streams one reply itself.")
    if "tools" in options or (has_schema and "response_format" in options):
        raise InputError("Give tools and a schema in the Request's own fields, and not again in its options.")
    try:
        json.dumps([options, extra], allow_nan=False)
    except ValueError:
        raise InputError("An option is NaN or infinite, which JSON cannot carry. Give a finite number.") from None
    return options, extra


def checked_tools(tools: Any) -> list[dict[str, Any]]:
    if not isinstance(tools, list):
        raise InputError("tools must be a list of OpenAI-shaped function tools.")
    names = set()
    for index, tool in enumerate(tools):
        name = jsonio.dig(tool, "function", "name")
        if jsonio.dig(tool, "type") != "function" or not isinstance(name, str):
            raise InputError(f'tools[{index}] must look like {{"type": "function", "function": {{"name": …}}}}.')
        if not _TOOL_NAME.fullmatch(name):
            raise InputError(
                f"The tool name {name!r} may have only letters, digits, _ and -, and at most 64. Rename it."
            )
        if name in names:
            raise InputError(f"Two tools are named {name!r}. Rename one.")
        if not isinstance(tool["function"].get("parameters") or {}, dict):
            raise InputError(f"The parameters of the tool {name!r} must be a JSON Schema object.")
        names.add(name)
    return tools


def plain_exchange(messages: Sequence[Any], first: int, media: frozenset[str]) -> list[dict[str, Any]]:
    """Checked copies of an exchange's messages, with only the fields that every wire knows. Empty turns are left out.

    `first` is the exchange's place in the transcript, and `media` the attachments that can be sent.
    """
    plain = []
    unanswered: list[str] = []
    for index, message in enumerate(messages, first):
        try:
            copy = _plain(message, media)
            if copy["role"] == "tool":
                if copy.get("tool_call_id") not in unanswered:
                    raise InputError("is a tool result, but its tool_call_id answers no open call of the turn before.")
                unanswered.remove(copy["tool_call_id"])
            elif unanswered:
                break
        except InputError as error:
            raise InputError(f"transcript[{index}] {error}") from None
        if "tool_calls" in copy:
            unanswered = [call["id"] for call in copy["tool_calls"]]
        if copy["content"] or copy["role"] == "tool" or unanswered:
            plain.append(copy)
    if unanswered:
        raise InputError(f"transcript[{first}] has tool calls with no result right after it: {', '.join(unanswered)}.")
    return plain


def is_blank(message: Mapping[str, Any]) -> bool:
    content = message.get("content")
    parts = content if isinstance(content, list | tuple) else [{"text": content}]
    return all(isinstance(text := jsonio.dig(part, "text"), str) and (not text or text.isspace()) for part in parts)


def _plain(message: Any, media: frozenset[str]) -> dict[str, Any]:
    if not isinstance(message, dict | Mapping):
        raise InputError(f'is a {type(message).__name__}, not a dict such as {{"role": "user", "content": "Hi"}}.')
    role, content = message.get("role"), message.get("content")
    if role == "assistant" and not content:
        content = message.get("refusal") or content
    if role not in _ROLES:
        raise InputError(f"has the role {role!r}. It must be one of {', '.join(_ROLES)}.")
    if isinstance(content, str):
        content = content if role == "tool" or (content and not content.isspace()) else None
    elif isinstance(content, list | tuple):
        parts = (_part(part, media if role in ("user", "tool") else None) for part in content)
        content = [part for part in parts if part["type"] != "text" or part["text"].strip()] or None
    elif content is not None or role != "assistant":
        raise InputError(f"needs text or a list of parts as its content, not {type(content).__name__}.")
    copy = {"role": role, "content": "" if content is None and role == "tool" else content}
    if len(message) > 1 + ("content" in message):
        if message.get("function_call"):
            raise InputError("has a function_call, which is the old shape. Put it in tool_calls.")
        copy |= {key: message[key] for key in _KEPT_KEYS if isinstance(message.get(key), str)}
        if calls := message.get("tool_calls"):
            if role != "assistant" or not isinstance(calls, list | tuple):
                raise InputError("has tool_calls, which must be a list, on an assistant message.")
            copy["tool_calls"] = [_call(call) for call in calls]
    return copy


def _call(call: Any) -> dict[str, Any]:
    call_id, name, arguments = (
        jsonio.dig(call, "id"),
        *(jsonio.dig(call, "function", key) for key in ("name", "arguments")),
    )
    if not (isinstance(call_id, str) and isinstance(name, str) and call_id and name):
        raise InputError("has a tool call without an id or a function name.")
    arguments = arguments or "{}"
    if not isinstance(arguments, str) or not isinstance(jsonio.decode_or_text(arguments), dict):
        raise InputError(f"has a call to {name} whose arguments are not a JSON object in a string.")
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def _part(part: Any, media: frozenset[str] | None) -> dict[str, Any]:
    """`media` is None in a message that can have no attachments."""
    kind = jsonio.dig(part, "type")
    if kind == "text" and isinstance(part.get("text"), str):
        return dict(part)
    if kind == "image_url":
        holder = {"url": image} if isinstance(image := part.get(kind), str) else image
        data = jsonio.dig(holder, "url")
    elif kind == "file":
        holder = part.get(kind)
        data = jsonio.dig(holder, "file_data")
    else:
        raise InputError(f"has a part of type {kind!r}. Parts are text (with a string), image_url or file.")
    if not (inline := isinstance(data, str) and _INLINE.match(data)):
        raise InputError(f"has a {kind} part that is not a base64 data: URL. exarch fetches nothing: attach the bytes.")
    if inline[1].lower() not in (media or ()):
        accepted = (
            "Put it in a user message." if media is None else f"It takes {', '.join(sorted(media)) or 'only text'}."
        )
        raise InputError(f"has an attachment of type {inline[1]}, which cannot be sent here. {accepted}")
    return {**part, kind: {"filename": "attachment.pdf", **holder} if kind == "file" else dict(holder)}
