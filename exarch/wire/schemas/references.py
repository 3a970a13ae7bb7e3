"""References and their cycles, in a rewritten schema: each points into the root's `$defs`."""

from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]
PREFIX = "#/$defs/"


def target(node: Json) -> str:
    """The name of the definition that a node refers to, if any."""
    return str(node.get("$ref", "")).removeprefix(PREFIX)


def children(node: Json, *, fields: bool = True) -> list[Json]:
    inner = [node.get("items"), node.get("additionalProperties"), *node.get("anyOf", ()), *node.get("prefixItems", ())]
    if fields:
        inner += node.get("properties", {}).values()
    return [child for child in inner if isinstance(child, dict)]


def is_recursive(schema: Json) -> bool:
    return any(name in reached for name, reached in _reach(schema).items())


def make_cycles_optional(schema: Json) -> None:
    """Gemini takes a cycle only through a field that is not required. One through no field is cut."""
    definitions = schema["$defs"]
    reach = _reach(schema, fields=False)
    for name, definition in definitions.items():
        for node in list(_descend(definition, fields=False)):
            if name in reach.get(target(node), ()):
                del node["$ref"]
    reach = _reach(schema)
    for name, definition in definitions.items():
        for node in _descend(definition):
            if "required" in node:
                node["required"] = [
                    field
                    for field in node["required"]
                    if not any(name in reach.get(target(inner), ()) for inner in _descend(node["properties"][field]))
                ]


def _descend(node: Json, *, fields: bool = True) -> Iterator[Json]:
    yield node
    for child in children(node, fields=fields):
        yield from _descend(child, fields=fields)


def _reach(schema: Json, *, fields: bool = True) -> dict[str, set[str]]:
    """The definitions that each one leads to."""
    direct = {
        name: {target(node) for node in _descend(definition, fields=fields) if "$ref" in node}
        for name, definition in schema.get("$defs", {}).items()
    }
    reach: dict[str, set[str]] = {}
    for name, waiting in direct.items():
        reached = reach[name] = set()
        while waiting := waiting - reached:
            reached |= waiting
            waiting = {further for each in waiting for further in direct[each]}
    return reach
