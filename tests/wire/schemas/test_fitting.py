"""A fitted schema is one that the vendor takes, that allows every right answer, and that loses no description."""

import copy
import json
import re
from typing import Annotated

import pytest
from hypothesis import given
from jsonschema import Draft202012Validator
from pydantic import BaseModel, Field, HttpUrl, TypeAdapter, create_model

from exarch.types.schema import Schema
from exarch.wire.schemas import ANTHROPIC, GEMINI, OPENAI, OPENAI_BASIC, fit
from tests.support.strict import schemas
from tests.support.strict.asked_types import EXAMPLES, TYPES, Cat, Dog, Priority

RULES = {"openai": OPENAI, "basic": OPENAI_BASIC, "anthropic": ANTHROPIC, "gemini": GEMINI}
vendors = pytest.mark.parametrize("vendor_name", RULES)


def closed(**fields):
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def tool(parameters, strict=True, name="f"):
    return {"type": "function", "function": {"name": name, "parameters": parameters, "strict": strict}}


def check_taken(vendor_name, schema, strict):
    json.dumps(schema, allow_nan=False)
    Draft202012Validator.check_schema(schema)
    schemas.check_root(schema)
    if vendor_name == "gemini":
        schemas.check_gemini(schema)
    elif vendor_name != "anthropic":
        schemas.check_openai(schema, strict=strict, fine_tuned=vendor_name == "basic")
    elif strict:
        schemas.check_anthropic([schema])


def check_fits(vendor_name, wanted, value):
    """As the response's schema, and as a tool's, strict and not."""
    schema = Schema.of(wanted)
    before = copy.deepcopy(schema.as_object)
    answer = {"value": value} if schema.as_object.get("required") == ["value"] else value
    descriptions = set(re.findall(r'SAYS [^"\\]*', json.dumps(before)))
    fitted = fit(RULES[vendor_name], schema, [])
    forms = [(fitted.schema, fitted.strict, fitted.instruction)]
    assert fitted.strict or fitted.instruction
    for strict in (True, False):
        function = fit(RULES[vendor_name], None, [tool(schema.as_object, strict)]).tools[0]["function"]
        forms.append((function["parameters"], function["strict"], function.get("description")))
    for sent, strict, prose in forms:
        if sent is not None:
            check_taken(vendor_name, sent, strict)
            Draft202012Validator(sent).validate(answer)
        assert all(each in json.dumps([sent, prose]) for each in descriptions)
    assert schema.as_object == before
    return schema.parse(json.dumps(answer))


@vendors
def test_each_kind_of_type(vendor_name):
    for wanted, value in EXAMPLES.values():
        assert check_fits(vendor_name, wanted, value) == TypeAdapter(wanted).validate_json(json.dumps(value))


@given(TYPES)
def test_types_inside_types(example):
    for vendor_name in RULES:
        check_fits(vendor_name, *example)


DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
TEXT = {"type": "string", "description": "SAYS a text"}


@vendors
@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({}, 3),
        ({"type": "array", "items": TEXT}, ["a"]),
        ({"type": "array", "items": {"anyOf": [TEXT, {"$ref": "#"}]}}, ["a", ["b"]]),
        ({"enum": ["a", 1.5, [1]]}, [1]),
        ({"oneOf": [closed(a=TEXT), closed(b=TEXT)]}, {"b": "x"}),
        ({"type": "object", "required": ["a"]}, {"a": 1}),
        ({"properties": {"a": TEXT}}, {"a": "x"}),
        ({"$ref": "#/$defs/A", "$defs": {"A": closed(a=TEXT)}}, {"a": "x"}),
        (closed(a=TEXT, b={"$ref": "#/properties/a"}), {"a": "x", "b": "y"}),
        (closed(next={"anyOf": [{"$ref": "#"}, {"type": "null"}]}), {"next": {"next": None}}),
        (closed(a={"type": ["string", "null"], "enum": ["x", None]}), {"a": None}),
        (closed(a={"type": "number", "enum": [1, 2.5]}), {"a": 1}),
        (closed(a={"allOf": [closed(b=TEXT)], "description": "SAYS outer"}), {"a": {"b": "x"}}),
        (closed(a={"allOf": [{"properties": {"b": TEXT}}, {"required": ["b"]}]}), {"a": {"b": "x"}}),
        (closed(a=TEXT) | {"patternProperties": {"^x": TEXT}}, {"a": "x", "x1": "y"}),
        (closed(a=TEXT) | {"if": {"required": ["a"]}, "then": {"description": "SAYS then"}}, {"a": "x"}),
        (closed(a={"type": "array"}, b=True), {"a": [1], "b": 2}),
        (
            closed(pattern=TEXT, description=TEXT, required=TEXT),
            dict.fromkeys(("pattern", "description", "required"), ""),
        ),
        (DRAFT_7 | closed(a={"$ref": "#/definitions/a b"}) | {"definitions": {"a b": TEXT}}, {"a": "x"}),
        (DRAFT_7 | closed(a={"type": "array", "items": [TEXT, {"type": "integer"}]}), {"a": ["x", 1]}),
    ],
)
def test_a_json_schema_as_people_write_it(vendor_name, schema, value):
    assert check_fits(vendor_name, schema, value) == value


class Ticket(BaseModel):
    site: HttpUrl
    priority: Priority = Field(description="high only if money is at risk")
    pet: Annotated[Cat | Dog, Field(discriminator="kind")]


@vendors
def test_what_a_vendor_can_express_is_enforced_and_stays_out_of_the_prompt(vendor_name):
    fitted = fit(RULES[vendor_name], Schema.of(Ticket), [])
    assert (fitted.strict, fitted.instruction) == (True, "")
    valid = {"site": "https://a.example/", "priority": "low", "pet": {"kind": "dog"}}
    validator = Draft202012Validator(fitted.schema)
    assert [validator.is_valid(valid | change) for change in ({}, {"priority": "mid"}, {"pet": {}})] == [
        True,
        False,
        False,
    ]


def test_a_constraint_that_is_not_enforced_is_described():
    lives = {name: fit(rules, Schema.of(Cat), []).schema["properties"]["lives"] for name, rules in RULES.items()}
    assert lives["openai"]["minimum"] == lives["gemini"]["minimum"] == 1
    assert lives["anthropic"]["description"] == 'SAYS those left\n\nJSON Schema: {"maximum":9,"minimum":1}'


def test_anthropics_limits_are_shared_by_the_response_and_then_the_tools():
    ten = Schema.of(create_model("Ten", **{f"f{n}": (int | None, None) for n in range(10)}))
    fitted = fit(ANTHROPIC, ten, [tool(ten.json), *(tool(closed(a=TEXT), name=f"t{n}") for n in range(25))])
    strict = [each["function"]["strict"] for each in fitted.tools]
    assert fitted.strict and strict == [False] + [True] * 19 + [False] * 6


def test_an_object_that_names_no_fields_is_not_steered_to_be_empty():
    anything = {"type": "object"}
    assert fit(OPENAI, Schema.of(anything), []).schema["additionalProperties"] is True
    assert fit(GEMINI, Schema.of(closed(a=anything)), []).schema["properties"]["a"]["additionalProperties"] is True
    assert fit(GEMINI, Schema.of(anything), []).schema is None


def test_nesting_past_openais_limit_is_not_strict():
    def nested(depth):
        return closed(a=nested(depth - 1)) if depth else TEXT

    assert [fit(OPENAI, Schema.of(nested(depth)), []).strict for depth in (10, 11)] == [True, False]


@vendors
def test_definitions_that_multiply_are_not_expanded(vendor_name):
    definitions = {f"d{n}": closed(a={"$ref": f"#/$defs/d{n + 1}"}, b={"$ref": f"#/$defs/d{n + 1}"}) for n in range(60)}
    schema = closed(a={"$ref": "#/$defs/d0"}) | {"$defs": definitions | {"d60": TEXT}}
    assert len(json.dumps(fit(RULES[vendor_name], None, [tool(schema)]).tools)) < 2 * len(json.dumps(schema))


@pytest.mark.parametrize("vendor_name", ["openai", "anthropic"])
def test_a_tool_that_is_not_strict_goes_as_it_was_given(vendor_name):
    given = [tool(Cat.model_json_schema(), strict=False), {"type": "function", "function": {"name": "now"}}]
    assert fit(RULES[vendor_name], None, given).tools == given
