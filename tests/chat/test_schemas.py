import datetime
from dataclasses import dataclass
from enum import Enum
from typing import Literal

import pytest
from pydantic import BaseModel, Field

import exarch
from exarch.testing import scripted
from tests.support.vendor import failure
from tests.support.wires import Turn

NATIVE = {
    "openai": lambda body: body["response_format"]["json_schema"]["schema"],
    "openai-responses": lambda body: body["text"]["format"]["schema"],
    "anthropic": lambda body: body["output_config"]["format"]["schema"],
    "gemini": lambda body: next(value for key, value in body["generationConfig"].items() if "chema" in key),
}


class Invoice(BaseModel):
    total: float = Field(ge=0)
    due: datetime.date


class Tree(BaseModel):
    children: list[Tree]


@dataclass
class Point:
    x: int


class Mood(Enum):
    glad = "glad"


GOOD = '{"total": 12.5, "due": "2027-02-01"}'


def test_the_value_is_typed_and_the_schema_is_native(vendor, any_provider, protocol):
    reply = vendor.answer(GOOD) and any_provider.ask("Total this", schema=Invoice)
    assert reply.value == Invoice(total=12.5, due=datetime.date(2027, 2, 1))
    assert set(NATIVE[protocol](vendor.last.body)["properties"]) == {"total", "due"}


def test_an_invalid_reply_gets_one_repair_turn(vendor, any_provider):
    vendor.answer('{"total": -1, "due": "2027-02-01"}', GOOD)
    reply = any_provider.ask("Total this", schema=Invoice)
    assert (reply.value.total, reply.usage.input) == (12.5, 20)
    assert "total: Input should be greater than or equal to 0" in vendor.last.text


def test_a_second_invalid_reply_raises_and_keeps_the_text(vendor, any_provider):
    vendor.answer("About twelve.", "Twelve, I said.")
    with pytest.raises(exarch.InvalidReplyError) as caught:
        any_provider.ask("Total this", schema=Invoice)
    assert (caught.value.reply.text, caught.value.usage.input, len(vendor.posts)) == ("Twelve, I said.", 20, 2)


def test_a_repair_that_fails_keeps_the_first_text_and_its_cost(vendor, provider):
    vendor.answer(Turn("About twelve.", cost=0.25), failure(400))
    with pytest.raises(exarch.ApiError) as caught:
        provider.ask("Total this", schema=Invoice)
    assert (caught.value.reply.text, caught.value.usage.cost) == ("About twelve.", 0.25)


def test_a_stream_is_never_repaired_since_its_text_has_been_read(vendor, provider):
    vendor.answer("About twelve.")
    with pytest.raises(exarch.InvalidReplyError):
        list(provider.stream("Total this", schema=Invoice))
    assert len(vendor.posts) == 1


@pytest.mark.parametrize(
    ("schema", "text", "value"),
    [
        (int, '{"value": 3}', 3),
        (bool, "false", False),
        (list[Point], '{"value": [{"x": 1}]}', [Point(1)]),
        (list[int], "[1, 2]", [1, 2]),
        (Literal["yes", "no"], '{"value": "no"}', "no"),
        (Mood, '{"value": "glad"}', Mood.glad),
        (Point | None, '{"value": null}', None),
        (dict[str, int], '{"value": 1}', {"value": 1}),
        (Point, '```json\n{"x": 2}\n```', Point(2)),
        (Tree, '{"children": [{"children": []}]}', Tree(children=[Tree(children=[])])),
        ({"type": "object", "required": ["a"]}, '{"a": 1}', {"a": 1}),
    ],
)
def test_any_type_that_pydantic_validates(vendor, any_provider, schema, text, value):
    assert (vendor.answer(text) and any_provider.ask("Go", schema=schema)).value == value
    assert len(vendor.posts) == 1


def test_a_json_schema_is_checked_too():
    with pytest.raises(exarch.InvalidReplyError, match="'a' is a required property"):
        scripted(then="{}").ask("Go", schema={"type": "object", "required": ["a"]})


@pytest.mark.parametrize(
    "schema",
    [
        "Invoice",
        open,
        {"type": "thing"},
        {"name": "string"},
        {"$ref": "#/$defs/X"},
        {"$ref": "https://example.com/s.json"},
    ],
)
def test_what_is_no_schema_is_refused_unsent(vendor, provider, schema):
    with pytest.raises(exarch.InputError):
        provider.ask("Go", schema=schema)
    assert not vendor.posts


def test_complete_gives_a_value_when_the_text_matches():
    provider, request = scripted(GOOD, "no"), exarch.Request([{"role": "user", "content": "Go"}], schema=Invoice)
    assert [provider.complete(request).value is None for _ in range(2)] == [False, True]


class Contact(BaseModel):
    name: str | None = None
    friends: list[Contact] = []


@pytest.mark.parametrize(
    ("schema", "text"),
    [
        (Contact, '{"contact": {"name": "Ada", "friends": []}}'),
        (Contact, '{"Name": "Ada"}'),
        (Contact, '{"name": "Bo", "friends": [{"full_name": "Ada"}]}'),
        (Contact | None, '{"value": {"name": "Ada"}, "note": ""}'),
        (list[Contact | None], '{"value": [null, {"Name": "Ada"}]}'),
        (tuple[int, Contact], '[1, {"Name": "Ada"}]'),
        (dict[str, Contact], '{"first": {"Name": "Ada"}}'),
    ],
)
def test_an_answer_under_the_wrong_key_never_passes_as_the_defaults(schema, text):
    provider = scripted(text, text)
    with pytest.raises(exarch.InvalidReplyError, match="unknown key"):
        provider.ask("Who?", schema=schema)
    assert "unknown key" in provider.requests[1].transcript[-1]["content"]


@pytest.mark.parametrize("text", ['{"name": "Ada"}', '{"name": "Ada", "friends": [], "why": "It says so."}'])
@pytest.mark.parametrize("schema", [Contact, Point | Contact])
def test_a_field_left_out_or_a_key_to_spare_needs_no_repair(schema, text):
    assert scripted(text).ask("Who?", schema=schema).value == Contact(name="Ada")
