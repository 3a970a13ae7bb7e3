"""What a caller asked, in a form that no change to exarch's or litellm's request bodies alters.

Cassettes store it and match on it, so a change here needs a new version of their format.
"""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from exarch._util import jsonio
from exarch.accounts.table import AD_HOC
from exarch.transport.base import Recipient
from exarch.types.request import Request
from exarch.types.schema import Schema

Json = dict[str, Any]
Line = list[str]
"""One piece of a conversation: who or what it is, and its text."""

_LOOPBACK = re.compile(r"^(https?://)(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?(?=/|$)")
_NOT_THE_CALLERS = {
    "user": (r"(?s)^(That does not match the schema):.*", r"\1"),
    "tool": (r"(?s)^Error: (?![A-Z]\w*: ).*", "Error"),  # one that names a type is the tool's own exception
    "assistant": (r"(?s)^(?:\s*<(think|thought)>.*?</\1>|.*?</think>)\s*", ""),
}
"""exarch's and pydantic's own complaints, and reasoning, which a later version may word or place otherwise."""
_STATED = (
    "type", "enum", "const", "description", "format", "pattern", "minimum", "maximum", "exclusiveMinimum",
    "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "minItems", "maxItems",
)  # fmt: skip
_HOLDS_SCHEMAS = ("items", "prefixItems", "anyOf", "any_of", "oneOf", "allOf", "additionalProperties")
_LEFT_OUT_OPTIONS = ("prompt_cache_key",)


def describe(recipient: Recipient, request: Request) -> Json:
    settings = {**asdict(recipient.tuning), "search": request.search or None, "logprobs": request.logprobs}
    settings |= {name: value for name, value in (request.options or {}).items() if value is not None}
    system: list[Line] = [["system", request.system]] if request.system else []
    asked = {
        "service": place_of(recipient.url) if recipient.service == AD_HOC else recipient.service,
        "protocol": recipient.protocol,
        "model": recipient.model,
        "via": recipient.via,
        "settings": {
            name: value for name, value in settings.items() if value is not None and name not in _LEFT_OUT_OPTIONS
        },
        "tools": [tool_facts(tool["function"]) for tool in request.tools or ()],
        "schema": None if request.schema is None else schema_facts(Schema.of(request.schema).json),
        "conversation": [*system, *(line for message in request.transcript for line in lines_of(message))],
    }
    plain: Json = json.loads(jsonio.encode({name: value for name, value in asked.items() if value}))
    return plain


def place_of(url: str) -> str:
    """A local server's port differs from run to run."""
    return _LOOPBACK.sub(r"\1localhost", url)


def lines_of(message: Mapping[str, Any]) -> Iterator[Line]:
    """An OpenAI-shaped message, without its ids, signatures, reasoning and cache marks."""
    content = message.get("content") or message.get("refusal") or ""
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
    texts = (part["text"] for part in parts if part["type"] == "text")
    yield from said(message["role"], "".join(filter(str.strip, texts)))
    for part in parts:
        if part["type"] != "text":
            holder = part.get(part["type"])
            yield attached(holder.get("url") or holder.get("file_data") if isinstance(holder, Mapping) else holder)
    for call in message.get("tool_calls") or ():
        yield called(call["function"]["name"], call["function"].get("arguments"))


def said(role: str, text: str) -> Iterator[Line]:
    if role in _NOT_THE_CALLERS:
        text = re.sub(*_NOT_THE_CALLERS[role], text)
    if text.strip():
        yield [role, text]


def attached(address_or_data: object) -> Line:
    data = str(address_or_data).rpartition(";base64,")[2]
    return ["attachment", hashlib.sha256(data.encode(errors="replace")).hexdigest()[:32]]


def called(name: str, arguments: Any) -> Line:
    parsed = jsonio.decode_or_text(arguments or "{}") if isinstance(arguments, str | None) else arguments
    return ["call", f"{name}({json.dumps(parsed or {}, sort_keys=True)})"]


def tool_facts(function: Mapping[str, Any]) -> Json:
    parameters = schema_facts(function.get("parameters") or {})
    return {"name": function["name"], "description": function.get("description") or "", "parameters": parameters}


def schema_facts(root: Mapping[str, Any]) -> list[str]:
    """What a schema says of each field, however it is laid out, as `field keyword value`."""
    facts, seen = set(), set()
    queue: list[tuple[str, Any]] = [("", root)]
    for field, node in queue:
        if isinstance(node, list):
            queue += ((field, each) for each in node)
        if not isinstance(node, Mapping) or (field, id(node)) in seen:
            continue
        seen.add((field, id(node)))
        facts |= {f"{json.dumps(field)} {name} {json.dumps(node[name])}" for name in _STATED if name in node}
        queue += ((field, node[name]) for name in _HOLDS_SCHEMAS if name in node)
        if isinstance(reference := node.get("$ref"), str):
            queue.append((field, jsonio.dig(root, *reference.split("/")[1:])))
        for name, child in (node.get("properties") or {}).items():
            facts.add(f"{json.dumps(name)} is a field")
            queue.append((name, child))
    return sorted(facts)


def is_same(recorded: Any, now: Any) -> bool:
    """Where the recording held a secret, any text will do."""
    if recorded == now:
        return True
    first, *pieces = json.dumps(recorded, sort_keys=True).split("[redacted]")
    pattern = r'[^"]+'.join(map(re.escape, (first, *pieces))) if pieces else None
    return bool(pattern and re.fullmatch(pattern, json.dumps(now, sort_keys=True)))
