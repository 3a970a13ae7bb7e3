"""Matching a cassette of version 1, which holds each request's body and not what the caller asked.

As much of that as the body shows is read back from it. Those bodies never change, so neither does this.
"""

import json
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any
from urllib.parse import unquote, urlsplit

from exarch._util import jsonio
from exarch._util.jsonio import dig
from exarch.testing.asked import Json, Line, attached, called, lines_of, place_of, said, schema_facts, tool_facts

_SCHEMA_IN_PROMPT = r"(?s)\s*Reply with only a JSON value that matches this JSON Schema:\n(\{.*\})$"
_ADDED_BY_LITELLM = r"Operator note \(not from the user\): [^.]*\.\s*|\[System: Empty message[^\]]*\]"
_SYSTEM_ROLES = ("system", "developer")
_SAMPLING = {"temperature": "temperature", "top_p": "topP", "seed": "seed"}
_CAPS = ("max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens")
_EFFORTS = (
    ("reasoning_effort",), ("reasoning", "effort"), ("output_config", "effort"), ("thinkingConfig", "thinkingLevel")
)  # fmt: skip
_STOPS = ("stop", "stop_sequences", "stopSequences")
_CHOICES = (
    ("function", "name"),
    ("name",),
    ("allowed_function_names",),
    ("allowedFunctionNames",),
    ("mode",),
    ("type",),
)
_BUDGETS = (("thinking", "budget_tokens"), ("thinkingConfig", "thinkingBudget"))
_SCHEMAS = (
    ("response_format", "json_schema", "schema"), ("text", "format", "schema"), ("output_config", "format", "schema"),
    ("response_json_schema",), ("response_schema",),
)  # fmt: skip


def read_back(url: str, body: Json) -> Json:
    """In the form that `asked.describe` gives, with the body's own settings."""
    path, settings = urlsplit(url).path, _flat(body)
    protocol = {"completions": "openai", "responses": "openai-responses", "messages": "anthropic"}.get(
        path.rpartition("/")[2], "gemini"
    )
    lines = list(_READERS[protocol](body))
    schema = None
    for line in _leading_system(lines):
        if prompted := re.search(_SCHEMA_IN_PROMPT, line[1]):
            line[1], schema = line[1][: prompted.start()], jsonio.decode_or_text(prompted[1])
    return {
        "protocol": protocol,
        "model": body.get("model") or unquote(path.rpartition("/models/")[2].rpartition(":")[0]),
        "via": dig(body, "provider", "order"),
        "settings": settings,
        "tools": [tool_facts(function) for function in _functions(body)],
        "schema": schema and schema_facts(schema),
        "conversation": lines,
    }


def essentials(url: str, asked: Json) -> Json:
    """The part of what was asked that every wire's body kept."""
    lines = asked.get("conversation", [])
    leading = _leading_system(lines)
    texts = {"system": "".join(text for _, text in leading).replace("\n\n", "").strip()}  # some wires joined its parts
    for role, text in lines[len(leading) :]:  # wires join, split and reorder the pieces of a turn
        kind = "user" if role in _SYSTEM_ROLES else role
        texts[kind] = texts.get(kind, "") + (_result(text) if role == "tool" else text)
    texts["assistant"] = texts.get("assistant", "").strip()
    return {
        "address": urlsplit(place_of(url)).netloc,
        **{name: asked.get(name) or None for name in ("protocol", "model", "via")},
        "tools": [[tool["name"], tool["description"], _fields(tool["parameters"])] for tool in asked.get("tools", ())],
        "schema": _fields(_schema_of(asked)),
        **{kind: text.split("\n") for kind, text in texts.items() if text},
    }


def agree_in_detail(recorded: Json, asked: Json, sent_now: bytes) -> bool:
    """Whether the settings, choices and descriptions in the old body are still asked for. A body may lack some."""
    old, new = recorded["settings"], _flat(asked.get("settings", {}))
    for name, gemini_name in _SAMPLING.items():
        value = old.get(name, old.get(gemini_name))
        if value != new.get(name, new.get(gemini_name)) and not (
            name == "temperature" and value == 1 and name not in new
        ):
            return False  # litellm gives some of Gemini's models a temperature of 1
    old_cap, new_cap = (next(filter(None, map(each.get, reversed(_CAPS))), None) for each in (old, new))
    always_has_one, never_has_one = recorded["protocol"] == "anthropic", asked["service"] == "chatgpt"
    if old_cap != new_cap and not (never_has_one or (always_has_one and new_cap is None)):
        return False
    effort = next(filter(None, (dig(old, *place) for place in _EFFORTS)), None)
    if (
        effort
        and effort not in (new.get("effort"), new.get("reasoning_effort"))
        and jsonio.encode(effort) not in sent_now
    ):
        return False
    if _steering(old, recorded) != _steering(new, asked) or not _agree_on_thinking(old, new):
        return False
    return _details(recorded) <= _details(asked)


def _steering(settings: Json, asked: Json) -> tuple[object, ...]:
    """The stop sequences, the choice of tool and whether it searches, in any wire's spelling or the caller's."""
    stop = next(filter(None, map(settings.get, _STOPS)), ())
    stops = {each for each in ([stop] if isinstance(stop, str) else stop) if each.strip()}
    choice = settings.get("tool_choice") or dig(settings, "toolConfig", "functionCallingConfig") or "auto"
    if isinstance(choice, dict):
        choice = next(filter(None, (dig(choice, *place) for place in _CHOICES)), "auto")
    choice = "".join(choice).lower()  # Gemini's name is in a list
    choice = {"any": "required", "validated": "auto"}.get(choice, choice)
    hosted = (tool.get("type") or next(iter(tool), "") for tool in settings.get("tools", ()))
    searches = settings.get("search") or "web_search_options" in settings or any("search" in x.lower() for x in hosted)
    return stops, choice if asked.get("tools") else None, bool(searches)


def _agree_on_thinking(old: Json, new: Json) -> bool:
    """A budget that an effort was turned into does not tell which effort it was."""
    old_budget, new_budget = (next(filter(None, (dig(each, *at) for at in _BUDGETS)), None) for each in (old, new))
    if new_budget:
        return bool(old_budget == new_budget or dig(old, "thinking", "type") == "adaptive")
    return not old_budget or any(map(new.get, ("effort", "reasoning_effort", "thinking")))


def _flat(settings: Json) -> Json:
    settings = settings | (settings.get("extra_body") or {})
    return {**settings, **settings.get("generationConfig", {})}


def _schema_of(asked: Json) -> list[str]:
    """A body does not show whether its schema was given as one, or among the options."""
    settings = _flat(asked.get("settings", {}))
    in_settings: Json = next(filter(None, (dig(settings, *place) for place in _SCHEMAS)), {})
    return asked.get("schema") or schema_facts(in_settings)


def _leading_system(lines: list[Line]) -> list[Line]:
    return list(takewhile(lambda line: line[0] in _SYSTEM_ROLES, lines))


def _result(text: str) -> str:
    """On Gemini's wire a result that is a JSON object was parsed."""
    value = jsonio.decode_or_text(text)
    return json.dumps(value, sort_keys=True) if isinstance(value, dict) else text


def _fields(facts: list[str]) -> list[str]:
    return [fact for fact in facts if fact.endswith(" is a field") and not fact.startswith('"value"')]


def _details(asked: Json) -> set[str]:
    """Each choice of an enum, and each word of a description, up to the notes that litellm added."""
    facts = [*_schema_of(asked), *(fact for tool in asked.get("tools", ()) for fact in tool["parameters"])]
    stated = filter(None, (re.fullmatch(r'".*?" (?:enum|const|description) (.*)', fact) for fact in facts))
    return {word for found in stated for word in re.findall(r"\w+", found[1].partition("Note: ")[0])} - {"null"}


def _functions(body: Json) -> Iterator[Json]:
    for tool in body.get("tools", ()):
        for function in tool.get("function_declarations") or [tool.get("function", tool)]:
            if "name" in function and tool.get("type", "function") in ("function", "custom"):
                schemas = map(function.get, ("parameters", "input_schema", "parametersJsonSchema"))
                yield function | {"parameters": next(filter(None, schemas), {})}


def _said(role: str, text: str) -> Iterator[Line]:
    return said(role, re.sub(_ADDED_BY_LITELLM, "", text))


def _chat(body: Json) -> Iterator[Line]:
    for message in body["messages"]:
        yield from lines_of(message)


def _responses(body: Json) -> Iterator[Line]:
    yield from _said("system", body.get("instructions") or "")
    for item in body["input"]:
        if item.get("type") == "function_call":
            yield called(item["name"], item["arguments"])
        elif item.get("type") == "function_call_output":
            yield from _blocks("tool", item["output"])
        elif "role" in item and item.get("phase") != "commentary":
            yield from _blocks(item["role"], item["content"])


def _anthropic(body: Json) -> Iterator[Line]:
    yield from _blocks("system", body.get("system", ""))
    for message in body["messages"]:
        yield from _blocks(message["role"], message["content"])


def _blocks(role: str, content: Any) -> Iterator[Line]:
    for block in [{"text": content}] if isinstance(content, str) else content:
        if text := block.get("text") or block.get("refusal"):
            yield from _said(role, text)
        elif block.get("type") == "tool_use":
            yield called(block["name"], block["input"])
        elif block.get("type") == "tool_result":
            yield from _blocks("tool", block.get("content", ""))
        elif data := dig(block, "source", "data") or block.get("image_url") or block.get("file_data"):
            yield attached(data)


def _gemini(body: Json) -> Iterator[Line]:
    for content in ({**body.get("system_instruction", {}), "role": "system"}, *body["contents"]):
        role = "assistant" if content.get("role") == "model" else content.get("role", "user")
        for part in content.get("parts", ()):
            if call := part.get("functionCall") or part.get("function_call"):
                yield called(call["name"], call.get("args"))
            elif result := part.get("function_response"):
                response = result["response"]
                is_text = response.keys() == {"content"} and isinstance(response["content"], str)
                yield from _said("tool", response["content"] if is_text else json.dumps(response))
                yield from (attached(dig(each, "inline_data", "data")) for each in result.get("parts", ()))
            elif "inline_data" in part:
                yield attached(part["inline_data"]["data"])
            elif not part.get("thought"):
                yield from _said(role, part.get("text", ""))


_READERS = {"openai": _chat, "openai-responses": _responses, "anthropic": _anthropic, "gemini": _gemini}
