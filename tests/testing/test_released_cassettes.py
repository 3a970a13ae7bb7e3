"""Cassettes of version 1 hold request bodies, which have changed since."""

import json

import pytest
from pydantic import BaseModel, Field

import exarch
from exarch.testing import CassetteMissError, use_cassette
from tests.released.cassettes import programs, steering
from tests.released.cassettes.programs import HERE, PNG, TARGETS, Label, connector, everything, tide

EXPECTED = json.loads((HERE / "expected.json").read_text())


@pytest.mark.parametrize("target", TARGETS)
def test_they_replay(vendor, target):
    with use_cassette(HERE / f"{target}.yaml", "none"):
        assert list(everything(connector(target, vendor.url), target)) == EXPECTED[target]
    assert vendor.posts == vendor.gets == []


@pytest.mark.parametrize(("protocol", "model"), steering.MODELS.items())
def test_each_option_finds_its_own_reply(vendor, protocol, model):
    with use_cassette(steering.CASSETTE, "none", keep=lambda: False):
        provider = exarch.connect(model, url=vendor.url, protocol=protocol)
        for number, keywords in reversed(list(enumerate(steering.steerings(protocol)))):
            assert provider.ask("Go", **keywords).text == str(number)


class OtherFields(BaseModel):
    mood: programs.Mood


class OtherWords(Label):
    """A review's label."""

    stars: int = Field(ge=1, le=5)
    __doc__ = "Something else."


def renamed(port: str, days: int = 1, unit: str = "m") -> str:
    return tide(port)


CHANGES = [
    lambda connect: connect().ask("Why is the sea blue?"),
    lambda connect: connect().ask("Why is the sky blue? "),
    lambda connect: connect().ask("Why is the sky blue?", system="Be brief."),
    lambda connect: connect().ask("Why is the sky blue?", tools=[tide]),
    lambda connect: connect().ask("Why is the sky blue?", schema=Label),
    lambda connect: connect().ask(" Two ", "parts\n", system="Be long."),
    lambda connect: connect(max_tokens=6).ask("Say little."),
    lambda connect: connect(temperature=0.6, top_p=0.9).ask("Be warm."),
    lambda connect: connect().ask("What is this?", PNG + b"more"),
    lambda connect: connect().ask("Label: lovely", schema=OtherFields, system="You label."),
    lambda connect: connect().ask("Label: lovely", schema=OtherWords, system="You label."),
    lambda connect: connect().ask("Tides: wrongly", tools=[renamed]),
]


@pytest.mark.parametrize("target", ["anthropic", "gemini", "qwen", "url-openai-responses"])
def test_a_changed_request_still_misses(vendor, target):
    with use_cassette(HERE / f"{target}.yaml", "none", keep=lambda: False):
        for change in CHANGES:
            with pytest.raises(CassetteMissError, match="has changed"):
                change(connector(target, vendor.url))
