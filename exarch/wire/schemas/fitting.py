"""Choosing, for each of a request's schemas, between the form that is enforced and one that is only a hint."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic_core import from_json

from exarch._util import jsonio
from exarch.types.schema import Schema, subschemas
from exarch.wire.schemas.references import is_recursive, make_cycles_optional
from exarch.wire.schemas.rewriting import Rewritten, add_note, list_fields, pointed_at, types_of
from exarch.wire.schemas.rules import Rules, is_portable

Json = dict[str, Any]
_REFUSED_AT_THE_ROOT = ("anyOf", "oneOf", "allOf", "not", "if", "then", "else", "enum", "const", "$ref")


@dataclass(frozen=True, slots=True)
class Fitted:
    tools: list[Json]
    """OpenAI-shaped, and `strict` only where the vendor can enforce it."""
    name: str = ""
    schema: Json | None = None
    """The response's schema as the vendor takes it. None if there is none, or it takes no form of it."""
    strict: bool = False
    instruction: str = ""
    """For the system prompt, where `schema` does not say it all or is not enforced."""

    @property
    def response_format(self) -> Json | None:
        described = {"name": self.name, "schema": self.schema, "strict": self.strict}
        return None if self.schema is None else {"type": "json_schema", "json_schema": described}


class _Form(NamedTuple):
    schema: Json
    enforced: bool
    says_it_all: bool


def fit(rules: Rules, schema: Schema | None, tools: list[Json]) -> Fitted:
    """The result is the caller's to change. Where the vendor limits a whole request, the response comes first."""
    enforced: list[Json] = []
    form = _form(schema.as_object, rules, enforced, strict=True) if schema else None
    tools = [_fit_tool(tool, rules, enforced) for tool in _copy(tools)]
    if not (schema and form):
        return Fitted(tools)
    if rules.enforces is None and not form.schema["properties"] and form.schema.get("additionalProperties") is True:
        return Fitted(tools, instruction=schema.instruction)  # any object will do, and JSON mode says that best
    sent = form.schema if form.enforced or rules.takes_loose_schema else None
    instruction = "" if form.enforced and form.says_it_all else schema.instruction
    return Fitted(tools, schema.name, sent, form.enforced, instruction)


def _fit_tool(tool: Json, rules: Rules, enforced: list[Json]) -> Json:
    function = tool["function"]
    strict = bool(function.get("strict"))
    if not (given := function.get("parameters")):
        if not strict:
            return tool
        given = {"type": "object", "additionalProperties": False}
    form = _form(given, rules, enforced, strict=strict)
    function["parameters"] = form.schema
    if strict:
        function["strict"] = form.enforced
    if not form.says_it_all:
        told = f"The input must match this JSON Schema: {jsonio.encode(given).decode()}"
        function["description"] = f"{function.get('description') or ''}\n\n{told}".lstrip()
    return tool


def _form(given: Json, rules: Rules, enforced: list[Json], *, strict: bool) -> _Form:
    """`enforced` gathers the request's schemas that the vendor is to enforce."""
    root, whole = _with_plain_root(_copy(given))
    if rules.enforces is None:
        rewritten = Rewritten(root, rules)
        if recursive := is_recursive(rewritten.schema):
            make_cycles_optional(rewritten.schema)
        return _Form(rewritten.schema, True, whole and rewritten.says_it_all and not recursive)
    if strict and whole:
        rewritten = Rewritten(root, rules)
        if rules.enforces([*enforced, rewritten.schema]):
            enforced.append(rewritten.schema)
            return _Form(rewritten.schema, True, rewritten.says_it_all)
    return _Form(_mended(root), False, whole)


def _with_plain_root(root: Json) -> tuple[Json, bool]:
    """The schema with a plain object at its root, which all vendors insist on, and whether nothing was lost by it."""
    if isinstance(definition := pointed_at(root, root.get("$ref", "")), dict):
        root = _copy(definition) | {keyword: value for keyword, value in root.items() if keyword != "$ref"}
    dropped = [root.pop(keyword) for keyword in _REFUSED_AT_THE_ROOT if keyword in root]
    if dropped:
        root.pop("discriminator", None)
        root.pop("unevaluatedProperties", None)
    root["type"] = "object"
    list_fields(root)
    return root, not dropped


def _mended(root: Json) -> Json:
    """The schema as it was given, but for what is refused even in one that is not enforced."""
    for node in subschemas(root):
        add_note(node, {name: node.pop(name) for name, value in list(node.items()) if not is_portable(name, value)})
        if isinstance(node.get("items"), list):
            node["prefixItems"] = node.pop("items")
        if "array" in types_of(node):
            node.setdefault("items", {})
    return root


def _copy(value: Any) -> Any:
    return from_json(jsonio.encode(value))
