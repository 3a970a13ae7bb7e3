"""Replays what the embedded model really said, on llama.cpp's three wires. `make cassettes` records it again."""

from typing import Literal

import pytest
from pydantic import BaseModel

import exarch

each_wire = pytest.mark.parametrize("wire", ["openai", "openai-responses", "anthropic"])


class Capital(BaseModel):
    city: Literal["Berlin", "Paris", "Rome"]


def connect(wire, max_tokens=60):
    return exarch.connect(account="embedded", protocol=wire, temperature=0, max_tokens=max_tokens)


@each_wire
def test_stream(exarch_cassette, wire):
    with connect(wire).stream("What is the capital of France?") as stream:
        pieces = list(stream)
    assert len(pieces) > 3
    assert "".join(pieces) == stream.reply.text
    assert "Paris" in stream.reply.text
    assert stream.reply.stop_reason == "end"
    assert stream.reply.usage.input > stream.reply.usage.output > 3


@each_wire
def test_chat(exarch_cassette, wire):
    chat = connect(wire).chat(system="Answer in one sentence.")
    first = chat.ask("My name is Ada. Say hello.")
    second = chat.ask("What is my name?")
    assert "Ada" in second.text
    assert second.usage.input > first.usage.input


def test_schema(exarch_cassette):
    """llama.cpp enforces a schema only on this wire."""
    assert connect("openai").ask("What is the capital of France?", schema=Capital).value == Capital(city="Paris")


@each_wire
def test_length(exarch_cassette, wire):
    reply = connect(wire, max_tokens=5).ask("Tell me a long story.")
    assert (reply.stop_reason, reply.usage.output) == ("length", 5)


@each_wire
def test_overflow(exarch_cassette, wire):
    with pytest.raises(exarch.ContextOverflowError) as caught:
        connect(wire).ask("1" * 8200)
    assert caught.value.sent > caught.value.limit == 8192
