"""Structured output: the JSON Schema that a vendor is given, and the check of what comes back."""

import re
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from itertools import chain, repeat, starmap
from typing import TYPE_CHECKING, Any

from pydantic_core import ValidationError, from_json

from exarch._util import jsonio
from exarch.errors import InputError

if TYPE_CHECKING:
    from pydantic.json_schema import GenerateJsonSchema

_FENCED = re.compile(r"\A```(?:json)?\s*\n(.*)```\Z", re.DOTALL | re.IGNORECASE)
_END_OF_REASONING = re.compile(r"</(?:think|thought|reasoning)>")
_WRAPPER = "value"
_SAYS_SOMETHING = {"type", "$ref", "anyOf", "oneOf", "allOf", "enum", "const", "properties", "required", "items"}


class Schema:
    """What the caller wants back."""

    name = "reply"
    json: dict[str, Any]
    """A batch knows its schema again by this, so a type must always give the same."""
    as_object: dict[str, Any]
    """What a model is asked for. Vendors want an object at the root, so any other value is wrapped in one."""

    @staticmethod
    def of(wanted: Any) -> Schema:
        if isinstance(wanted, Schema):
            return wanted
        if isinstance(wanted, Mapping):
            try:
                return _plain_schema(jsonio.encode(dict(wanted)))
            except (TypeError, ValueError) as error:
                raise InputError(f"The schema is not JSON: {error}.") from None
        try:
            return _typed_schema(wanted, repr(wanted))
        except TypeError:  # an annotation that cannot be hashed
            return _TypedSchema(wanted)

    def parse(self, text: str) -> Any:
        """The value that `text` holds. A ValueError says what is wrong with it."""
        text = _unfenced(text)
        # Where the prompt's template opens the reasoning, only its closing tag is in the reply.
        if "</" in text and (end := _END_OF_REASONING.search(text)) and jsonio.decode_or_text(text) is text:
            text = _unfenced(text[end.end() :])
        return self._validated(text)

    def _validated(self, text: str) -> Any:
        raise NotImplementedError

    @property
    def instruction(self) -> str:
        """The schema as a prompt, for a service that cannot enforce it."""
        return f"Reply with only a JSON value that matches this JSON Schema:\n{jsonio.encode(self.as_object).decode()}"


class _PlainSchema(Schema):
    def __init__(self, encoded: bytes) -> None:
        from jsonschema import SchemaError, validators
        from referencing import Registry
        from referencing.exceptions import Unresolvable
        from referencing.jsonschema import DRAFT202012

        self.json = from_json(encoded)
        if self.json and not self.json.keys() & _SAYS_SOMETHING:  # it would accept anything
            example = '{"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}'
            raise InputError(f"That is not a JSON Schema: it has no `type`. One looks like {example}.")
        validator = validators.validator_for(self.json)
        try:
            validator.check_schema(self.json)
        except SchemaError as error:
            raise InputError(f"The schema is not valid JSON Schema, at {error.json_path}: {error.message}") from None
        resolver = Registry().resolver_with_root(DRAFT202012.create_resource(self.json))
        for reference in (node["$ref"] for node in subschemas(self.json) if "$ref" in node):
            try:
                resolver.lookup(reference)
            except Unresolvable:
                raise InputError(f"The schema's $ref {reference!r} is not in it. Define that under $defs.") from None
        self._validator = validator(self.json, registry=Registry())  # an empty registry fetches nothing
        is_object = self.json.get("type", "object" if "properties" in self.json else None) == "object"
        self.as_object = self.json if is_object else _wrapped(from_json(encoded))

    def _validated(self, text: str) -> Any:
        from jsonschema.exceptions import best_match

        value = from_json(text, allow_inf_nan=False)
        is_wrapped = self.as_object is not self.json and isinstance(value, dict) and value.keys() == {_WRAPPER}
        if is_wrapped and (self._validator.is_valid(value[_WRAPPER]) or not self._validator.is_valid(value)):
            value = value[_WRAPPER]
        if problem := best_match(self._validator.iter_errors(value)):
            raise ValueError(f"{problem.json_path}: {problem.message}")
        return value


class _TypedSchema(Schema):
    def __init__(self, wanted: Any) -> None:
        from pydantic import PydanticUserError, TypeAdapter

        try:
            if isinstance(wanted, str | bytes):
                raise TypeError("it is text")
            self._adapter: TypeAdapter[Any] = TypeAdapter(wanted)
            schema = self._adapter.json_schema(schema_generator=_generator())
        except (PydanticUserError, TypeError) as error:
            reason = str(error).partition("\n")[0]
            raise InputError(f"schema takes a type that pydantic validates, or a JSON Schema dict: {reason}") from None
        if root := schema.pop("$ref", None):  # a recursive model
            schema |= schema["$defs"][root.rpartition("/")[2]]
        self._wrapped = schema.get("type") != "object"
        if self._wrapped:
            schema = _wrapped(schema)
        self._has_defaults = False
        for node in subschemas(schema):
            if "properties" in node and node.setdefault("additionalProperties", False) is False:
                self._has_defaults |= len(node.get("required", ())) < len(node["properties"])
                node["required"] = list(node["properties"])
            if node.get("default", ...) is None:
                del node["default"]
        self.json = self.as_object = schema
        self.name = re.sub(r"[^A-Za-z0-9_-]", "_", schema.get("title", self.name))[:64]

    def _validated(self, text: str) -> Any:
        if self._wrapped and isinstance(outer := from_json(text), dict) and outer.keys() == {_WRAPPER}:
            text = jsonio.encode(outer[_WRAPPER]).decode()
        try:
            value = self._adapter.validator.validate_json(text)
        except ValidationError as error:
            raise ValueError(jsonio.complaints(error)) from None
        if self._has_defaults:
            root = self.json["properties"][_WRAPPER] if self._wrapped else self.json
            if problem := self._misnamed(from_json(text), root):
                raise ValueError(problem)
        return value

    def _misnamed(self, value: Any, node: Any) -> str | None:
        """pydantic drops a key that it does not know, and the missing field's default would pass as the answer."""
        if not (isinstance(value, dict | list) and isinstance(node, dict)):
            return None
        if "$ref" in node:
            return self._misnamed(value, self.json.get("$defs", {}).get(node["$ref"].rpartition("/")[2]))
        if branches := node.get("anyOf") or node.get("oneOf"):
            kind = "object" if isinstance(value, dict) else "array"
            problems = [self._misnamed(value, each) for each in branches if each.get("type", kind) == kind]
            return problems[0] if problems and all(problems) else None
        if isinstance(value, list):
            children = zip(value, chain(node.get("prefixItems", ()), repeat(node.get("items"))), strict=False)
        else:
            fields, others = node.get("properties", {}), node.get("additionalProperties")
            if others is False and (unknown := value.keys() - fields) and (missing := fields.keys() - value):
                return f"it has the unknown key {min(unknown)!r}, and lacks {min(missing)!r}"
            children = zip(value.values(), (fields.get(key, others) for key in value), strict=True)
        return next(filter(None, starmap(self._misnamed, children)), None)


_plain_schema = lru_cache(maxsize=256)(_PlainSchema)


@lru_cache(maxsize=256)
def _typed_schema(wanted: Any, spelling: str) -> Schema:
    """`spelling` keeps apart types that compare equal, such as unions in another order."""
    return _TypedSchema(wanted)


@cache
def _generator() -> type[GenerateJsonSchema]:
    from pydantic import PydanticInvalidForJsonSchema
    from pydantic.json_schema import GenerateJsonSchema

    class Generator(GenerateJsonSchema):
        def function_before_schema(self, schema: Any) -> dict[str, Any]:
            """A validator can make a class of its own from JSON, though pydantic cannot say from what."""
            try:
                return super().function_before_schema(schema)
            except PydanticInvalidForJsonSchema:
                return {}

    return Generator


def _unfenced(text: str) -> str:
    text = text.strip()
    return fenced[1] if text.startswith("`") and (fenced := _FENCED.match(text)) else text


def _wrapped(schema: dict[str, Any]) -> dict[str, Any]:
    """An object whose one field is `schema`, which is changed to suit its new place."""
    for node in subschemas(schema):
        if node.get("$ref", "").partition("/")[0] == "#" and not node["$ref"].startswith(
            ("#/$defs/", "#/definitions/")
        ):
            node["$ref"] = f"#/properties/{_WRAPPER}{node['$ref'][1:]}"
    shared: dict[str, Any] = {name: schema.pop(name) for name in ("$defs", "definitions", "$schema") if name in schema}
    return {
        "type": "object",
        "properties": {_WRAPPER: schema},
        "required": [_WRAPPER],
        **shared,
        "additionalProperties": False,
    }


def subschemas(schema: Any) -> Iterator[dict[str, Any]]:
    """A schema and every schema inside it."""
    if not isinstance(schema, dict):
        return
    yield schema
    children = [schema.get(key) for key in ("items", "additionalProperties", "not")]
    for key in ("properties", "$defs", "definitions"):
        children += schema.get(key, {}).values()
    for key in ("anyOf", "oneOf", "allOf", "prefixItems"):
        children += schema.get(key, ())
    for child in children:
        yield from subschemas(child)
