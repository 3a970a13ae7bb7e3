"""Whether a vendor can compile schemas that have been rewritten in its keywords."""

from collections.abc import Callable, Iterable
from typing import Any

from exarch.types.schema import subschemas
from exarch.wire.schemas.references import children, is_recursive, target

Json = dict[str, Any]


def openai_enforces(schemas: list[Json]) -> bool:
    """Its limits are for each schema alone."""
    return _within_openais_limits(schemas[-1])


def anthropic_enforces(schemas: list[Json]) -> bool:
    """Its limits are for all of a request's schemas together."""
    return (
        _is_closed(schemas[-1])
        and not is_recursive(schemas[-1])
        and len(schemas) <= 20
        and sum(_measure(schema, _optional_fields, sum) for schema in schemas) <= 24
        and sum(_measure(schema, _is_union, sum) for schema in schemas) <= 16
    )


def _within_openais_limits(schema: Json) -> bool:
    nodes = list(subschemas(schema))
    fields = [name for node in nodes for name in node.get("properties", ())]
    enums = [node.get("enum") or [node["const"]] for node in nodes if "enum" in node or "const" in node]
    words = [*fields, *schema.get("$defs", ()), *(str(value) for values in enums for value in values)]
    return (
        _is_closed(schema)
        and not any(map(_optional_fields, nodes))
        and len(fields) <= 5000
        and sum(map(len, enums)) <= 1000
        and all(len(values) <= 250 or sum(len(str(value)) for value in values) <= 15_000 for values in enums)
        and sum(map(len, words)) <= 120_000
        and not any(mark in word for word in words for mark in '"\n\t')
        and _measure(schema, lambda node: "properties" in node or "items" in node, _deepest) <= 10
    )


def _is_closed(schema: Json) -> bool:
    """Whether it leaves no value, and no key of an object, open to be anything."""
    for node in subschemas(schema):
        if not node.keys() & {"type", "anyOf", "$ref"}:
            return False
        if "properties" in node and (node.get("additionalProperties") is not False or node.keys() & {"anyOf", "$ref"}):
            return False
    return True


def _optional_fields(node: Json) -> int:
    return len(node.get("properties", {}).keys() - set(node.get("required", ())))


def _is_union(node: Json) -> bool:
    return "anyOf" in node or isinstance(node.get("type"), list)


def _deepest(depths: Iterable[int]) -> int:
    return max(depths, default=0)


def _measure(schema: Json, own: Callable[[Json], int], combine: Callable[[Iterable[int]], int]) -> int:
    """A figure for the schema as if each definition stood where it is used. A cycle is followed once."""
    measured: dict[str, int] = {}

    def measure(node: Json) -> int:
        if not (name := target(node)):
            return own(node) + combine(map(measure, children(node)))
        if name not in measured:
            measured[name] = 0
            measured[name] = measure(schema["$defs"][name])
        return measured[name]

    return measure(schema)
