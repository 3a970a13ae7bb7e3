"""Users' cassettes hold this form. If the test must change, so must the version of their format."""

from pydantic import BaseModel, Field

from exarch import Request, Tuning
from exarch.testing.asked import describe
from exarch.transport.base import Recipient
from tests.support.asking import ADD, IMAGE, call, result


class Score(BaseModel):
    stars: list[int] = Field(description="One for each dish", max_length=5)


def test_what_was_asked_keeps_its_form():
    transcript = [
        {"role": "user", "content": [{"type": "text", "text": "Rate", "cache_control": {"type": "ephemeral"}}, IMAGE]},
        {"role": "assistant", "content": None, "tool_calls": [call("any id")], "reasoning_content": "Hmm"},
        result("any id", "Error: invalid arguments for add. In any words."),
    ]
    recipient = Recipient("lab", "http://127.0.0.1/v1", "openai", "m", Tuning(effort="low"), None)
    request = Request(transcript, "Be fair.", [ADD], schema=Score, options={"seed": 1, "stop": None}, session="any")
    assert describe(recipient, request) == {
        "service": "lab",
        "protocol": "openai",
        "model": "m",
        "settings": {"effort": "low", "seed": 1},
        "tools": [
            {
                "name": "add",
                "description": "Adds.",
                "parameters": ['"" type "object"', '"a" is a field', '"a" type "integer"'],
            }
        ],
        "schema": [
            '"" type "object"',
            '"stars" description "One for each dish"',
            '"stars" is a field',
            '"stars" maxItems 5',
            '"stars" type "array"',
            '"stars" type "integer"',
        ],
        "conversation": [
            ["system", "Be fair."],
            ["user", "Rate"],
            ["attachment", "b128557ea439d4611c2f5182ad4563a9"],
            ["call", 'add({"a": 1})'],
            ["tool", "Error"],
        ],
    }
