"""A schema in a vendor's keywords. A constraint that the vendor lacks moves into the description beside it."""

import re
from typing import Any
from urllib.parse import unquote

from exarch._util import jsonio
from exarch.wire.schemas.references import PREFIX
from exarch.wire.schemas.rules import Rules

Json = dict[str, Any]
_SAY_NOTHING = frozenset({"$schema", "$id", "$anchor", "$comment", "$defs", "definitions", "discriminator"})
_KEPT = frozenset({"type", "title", "description", "enum", "const"})
_ADD_FIELDS = frozenset({"allOf", "oneOf", "patternProperties", "then", "else", "dependentSchemas", "dependencies"})
_HOLD_SCHEMAS = _ADD_FIELDS | {
    *("anyOf", "not", "if", "contains", "prefixItems", "additionalItems", "propertyNames", "contentSchema"),
    *("unevaluatedItems", "unevaluatedProperties", "$dynamicRef", "$recursiveRef"),
}
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}


def add_note(node: Json, constraints: Json) -> None:
    if constraints:
        note = f"JSON Schema: {jsonio.encode(constraints).decode()}"
        node["description"] = f"{node.get('description', '')}\n\n{note}".lstrip()


def list_fields(node: Json) -> Json:
    """An object's `properties`. OpenAI insists on them, but some grammars take an empty list to allow only `{}`."""
    if "properties" not in node:
        node["properties"] = {}
        node.setdefault("additionalProperties", True)
    fields: Json = node["properties"]
    return fields


def types_of(node: Json) -> list[str]:
    kind = node.get("type", [])
    return kind if isinstance(kind, list) else [kind]


class Rewritten:
    def __init__(self, given: Json, rules: Rules) -> None:
        self._given, self._rules = given, rules
        self.says_it_all = True
        """False if something was left out that a description cannot carry."""
        self._names: dict[str, str] = {}
        self._waiting: dict[str, Any] = {}
        self._definitions: Json = {}
        self.schema = self._rewrite(given)
        while self._waiting:
            name, definition = self._waiting.popitem()
            self._definitions[name] = self._rewrite(definition)
        if self._definitions:
            self.schema["$defs"] = self._definitions

    def _rewrite(self, given: Any) -> Json:
        if not isinstance(given, dict):
            return {}
        given, node, notes = _modernised(given), dict[str, Any](), {}
        for keyword, value in given.items():
            if keyword in _KEPT or (keyword == "required" and isinstance(value, list)):
                node[keyword] = value
            elif keyword == "properties":
                node[keyword] = {name: self._rewrite(field) for name, field in value.items()}
            elif keyword in ("items", "additionalProperties"):
                node[keyword] = value if isinstance(value, bool) else self._rewrite(value)
            elif keyword == "anyOf" or (keyword == "prefixItems" and keyword in self._rules.keywords):
                node[keyword] = [self._rewrite(each) for each in value]
            elif keyword == "$ref" and (name := self._define(value)):
                node[keyword] = PREFIX + name
            elif keyword in _HOLD_SCHEMAS or keyword == "$ref":
                self.says_it_all = False
            elif self._rules.keeps(keyword, value):
                node[keyword] = value
            elif keyword not in _SAY_NOTHING:
                notes[keyword] = value
        if "object" in types_of(node) or "properties" in node or "required" in node:
            self._complete_object(node, given)
        if "array" in types_of(node):
            self._complete_array(node, given)
        if "enum" in node or "const" in node:
            self._type_literals(node, notes)
        add_note(node, notes)
        if "$ref" in node and node.keys() - ({"$ref", "description"} if self._rules.describes_references else {"$ref"}):
            return self._without_siblings(node)
        return node

    def _define(self, reference: str) -> str | None:
        """The name under `$defs` of what a reference points at, since vendors follow no other kind."""
        if reference not in self._names:
            if (definition := pointed_at(self._given, reference)) is None:
                return None
            name = re.sub(r"[^\w.-]", "_", reference.rpartition("/")[2].replace("#", "root"), flags=re.ASCII) or "_"
            while name in self._definitions:
                name += "_"
            self._names[reference], self._waiting[name], self._definitions[name] = name, definition, {}
        return self._names[reference]

    def _complete_object(self, node: Json, given: Json) -> None:
        fields = list_fields(node)
        unlisted = [name for name in node.get("required", ()) if name not in fields]
        fields.update((name, {}) for name in unlisted)
        if "patternProperties" in given:
            node["additionalProperties"] = True
        elif self._rules.closes_objects and fields and _ADD_FIELDS.isdisjoint(given):
            node.setdefault("additionalProperties", False)
        if node.get("additionalProperties") is False:
            node.setdefault("required", [])

    def _complete_array(self, node: Json, given: Json) -> None:
        if "prefixItems" in node:
            if isinstance(node.get("items"), bool):
                del node["items"]
        elif places := given.get("prefixItems"):  # a tuple becomes a list of any of its members
            is_fixed = given.get("items") is False or given.get("maxItems") == len(places)
            members = [*places, *([] if is_fixed else [given.get("items", {})])]
            kinds = list({jsonio.encode(kind): kind for kind in map(self._rewrite, members)}.values())
            node["items"] = kinds[0] if len(kinds) == 1 else {"anyOf": kinds}
        elif not isinstance(node.get("items"), dict):
            node["items"] = {}

    def _type_literals(self, node: Json, notes: Json) -> None:
        """Vendors want literals under one type each. Gemini takes only strings and numbers."""
        if "const" in node and "const" not in self._rules.keywords:
            node["enum"] = [node.pop("const")]
        keyword = "const" if "const" in node else "enum"
        values = [node["const"]] if keyword == "const" else node["enum"]
        by_type: dict[str | None, list[Any]] = {}
        for value in values:
            kind = "number" if type(value) is int and "number" in types_of(node) else _TYPES.get(type(value))
            by_type.setdefault(kind, []).append(value)
        if None in by_type or not values or (self._rules.enforces is None and "boolean" in by_type):
            notes[keyword] = node.pop(keyword)
            return
        branches = [{"type": kind} | ({} if kind == "null" else {"enum": each}) for kind, each in by_type.items()]
        if len(branches) == 1 and "null" not in by_type:
            node["type"] = branches[0]["type"]
        else:
            del node[keyword]
            node.pop("type", None)
            node.update(branches[0] if len(branches) == 1 else {"anyOf": branches})

    def _without_siblings(self, node: Json) -> Json:
        """Only a description can stay with a reference, and for most vendors only around it."""
        reference = {"$ref": node.pop("$ref")}
        words = {"description": node.pop("description")} if "description" in node else {}
        node.pop("title", None)
        self.says_it_all &= not node
        return reference | words if self._rules.describes_references or not words else {"anyOf": [reference], **words}


def pointed_at(root: Json, reference: str) -> Any:
    """What a JSON pointer into the schema names, or None for any other reference."""
    start, *path = unquote(reference).split("/")
    found: Any = root if start == "#" else None
    for step in path:
        holder = {str(at): each for at, each in enumerate(found)} if isinstance(found, list) else found
        found = jsonio.dig(holder, step.replace("~1", "/").replace("~0", "~"))
    return found


def _modernised(node: Json) -> Json:
    """The same schema without the spellings of older drafts and of OpenAPI."""
    node = dict(node)
    if len(only := node.get("allOf", ())) == 1 and isinstance(only[0], dict) and only[0].keys().isdisjoint(node):
        node |= node.pop("allOf")[0]
    if "oneOf" in node and "anyOf" not in node:
        node["anyOf"] = node.pop("oneOf")
    if isinstance(node.get("items"), list):
        node["prefixItems"], node["items"] = node["items"], node.pop("additionalItems", {})
    if node.pop("nullable", False) and isinstance(node.get("type"), str):
        node["type"] = [node["type"], "null"]
    return node
