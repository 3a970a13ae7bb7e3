"""Tool arguments that a model, or its server's parser, wrote as JSON inside a string."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from exarch._util import jsonio
from exarch.types.reply import ToolCall

Json = dict[str, Any]
_DEEPEST = 32
_JSON_TYPES: dict[type, set[str]] = {
    str: {"string"},
    dict: {"object"},
    list: {"array"},
    bool: {"boolean"},
    int: {"integer", "number"},
    float: {"number"},
    type(None): {"null"},
}


def recovered(calls: list[ToolCall], tools: Iterable[Mapping[str, Any]]) -> list[ToolCall]:
    """The calls, with each string decoded whose place takes no string but does take what the string holds."""
    schemas = {jsonio.dig(tool, "function", "name"): jsonio.dig(tool, "function", "parameters") for tool in tools}
    return [
        replace(call, arguments=_recovered(call.arguments, schema, schema, _DEEPEST))
        if (schema := schemas.get(call.name))
        else call
        for call in calls
    ]


def _recovered(value: Any, schema: Any, root: Json, depth: int) -> Any:
    if not (depth and isinstance(value, str | dict | list)):
        return value
    choices = list(_choices(schema, root, set()))
    if isinstance(value, str):
        if _taking(value, choices):
            return value
        decoded = jsonio.decode_or_text(value)
        decoded = jsonio.decode_or_text(decoded) if isinstance(decoded, str) else decoded
        return _recovered(decoded, schema, root, depth - 1) if _taking(decoded, choices) else value
    if len(taking := _taking(value, choices)) != 1:
        return value
    (choice,) = taking
    if isinstance(value, list):
        if "prefixItems" in choice:
            return value
        return [_recovered(item, choice.get("items"), root, depth - 1) for item in value]
    others = None if "patternProperties" in choice else choice.get("additionalProperties")
    return {
        name: _recovered(item, jsonio.dig(choice, "properties", name) or others, root, depth - 1)
        for name, item in value.items()
    }


def _choices(schema: Any, root: Json, followed: set[str]) -> Iterator[Json]:
    """The plain schemas among which a value may choose. An empty one takes anything."""
    if not isinstance(schema, dict):
        yield {}
    elif isinstance(reference := schema.get("$ref"), str):
        if reference not in followed:
            followed.add(reference)
            yield from _choices(jsonio.dig(root, *reference.split("/")[1:]), root, followed)
    elif "type" not in schema and isinstance(branches := schema.get("anyOf") or schema.get("oneOf"), list):
        for branch in branches:
            yield from _choices(branch, root, followed)
    else:
        yield schema


def _taking(value: Any, choices: list[Json]) -> list[Json]:
    names = _JSON_TYPES[type(value)]
    return [
        choice
        for choice in choices
        if (types := choice.get("type")) is None or any(name == types or name in _listed(types) for name in names)
    ]


def _listed(types: object) -> list[Any]:
    return types if isinstance(types, list) else []
