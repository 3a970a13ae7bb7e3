"""The stand-in refuses what the vendors refuse, or the tests that lean on it would show nothing."""

import pytest

from exarch import ApiError, Request
from tests.support.asking import USER, call, raised, result
from tests.support.strict import refusal

CALLED = {"role": "assistant", "content": None, "tool_calls": [call()]}
USE = {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "f", "input": {}}]}
RESULT = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a"}]}
ASKED = {"role": "user", "parts": [{"text": "Hi"}]}
FUNCTION_CALL = {"role": "model", "parts": [{"functionCall": {"name": "f"}}]}
RESPONSE = {"role": "user", "parts": [{"functionResponse": {"name": "f", "response": {}}}]}
ACCEPTED = {
    "openai": ("gpt-5.4", {"messages": [USER], "model": "gpt-5.4"}),
    "openai-responses": ("gpt-5.4", {"input": [USER], "model": "gpt-5.4", "store": False}),
    "anthropic": ("claude-sonnet-5-5", {"messages": [USER], "model": "claude-sonnet-5-5", "max_tokens": 9}),
    "gemini": ("gemini-3.8-flash", {"contents": [ASKED]}),
}


def one_field(**field):
    return {"type": "object", "properties": {"a": field}, "required": ["a"], "additionalProperties": False}


def strictly(schema):
    return {"text": {"format": {"type": "json_schema", "name": "n", "strict": True, "schema": schema}}}


def for_claude(schema):
    return {"output_config": {"format": {"type": "json_schema", "schema": schema}}}


@pytest.mark.parametrize(
    ("protocol", "change", "complaint"),
    [
        ("openai", {"novel": 1}, "Extra inputs"),
        ("openai", {"temperature": "hot"}, "temperature"),
        ("openai", {"max_tokens": 9}, "max_completion_tokens"),
        ("openai", {"messages": [USER, {"role": "assistant", "content": ""}, USER]}, "neither content nor calls"),
        ("openai", {"messages": [USER, CALLED, USER]}, "no response"),
        ("openai", {"messages": [USER, CALLED, result(), CALLED, result()]}, "duplicate"),
        ("openai-responses", {"max_output_tokens": 5}, ">= 16"),
        ("openai-responses", {"input": [{"type": "reasoning", "id": "rs_1", "summary": []}, USER]}, "not found"),
        ("openai-responses", strictly(one_field(type="string", format="uri")), "not a valid format"),
        ("openai-responses", strictly(one_field(type="string", pattern="(?=a)")), "lookaround"),
        ("openai-responses", strictly({"type": "array", "items": {}}), "of type object"),
        ("anthropic", {"messages": [{"role": "user", "content": " "}]}, "non-whitespace"),
        ("anthropic", {"messages": [USER, USE, RESULT, USE, RESULT]}, "unique"),
        ("anthropic", {"thinking": {"type": "between_tools", "block_binding": {}}}, "block_binding: Extra inputs"),
        ("anthropic", for_claude(one_field()), "empty schema"),
        ("anthropic", for_claude(one_field(type="integer", minimum=1)), "minimum"),
        ("anthropic", for_claude(one_field(**{"$ref": "#"})), "Circular"),
        ("gemini", {"system_instruction": ASKED}, "camelCase"),
        ("gemini", {"tools": [{"function_declarations": []}]}, "camelCase"),
        ("gemini", {"contents": [ASKED, FUNCTION_CALL, ASKED]}, "needs its response"),
        ("gemini", {"contents": [ASKED, FUNCTION_CALL, RESPONSE]}, "thought_signature"),
    ],
)
def test_one_fault_in_a_good_body(protocol, change, complaint):
    model, body = ACCEPTED[protocol]
    assert refusal(protocol, body, model) is None
    assert complaint in refusal(protocol, body | change, model)


@pytest.mark.parametrize(
    "name", ["chat/gpt-5.4", "openai/gpt-5.4", "anthropic/claude-haiku-4-5", "gemini/gemini-3.8-flash"]
)
def test_a_refusal_is_the_vendors_400(service, name):
    error = raised(service(name), ApiError, Request([USER], options={"extra_body": {"novel": 1}}))
    assert error.status == 400 and "novel: Extra inputs" in error.summary
