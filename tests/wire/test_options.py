"""Settings that vendors are particular about."""

import json
import pickle

import pytest

from exarch import ConfigError, Request
from exarch.wire.registry import adapter_for
from tests.support.asking import ADD, HELLO, SCHEMA, USER, followed_up
from tests.support.transcripts import TARGETS
from tests.support.wires import Turn


def test_claude_between_tools_is_sent_no_binding(vendor, bureau):
    vendor.models, vendor.strict = [{"id": "claude-sonnet-5-5"}], True
    vendor.answer(Turn("Adding.", "Hm.", [("add", {"a": 1})], signature="SIGNED"))
    provider = vendor.connect("anthropic", "claude-sonnet-5-5", bureau=bureau, effort="none")
    provider.complete(Request(followed_up(provider.complete(HELLO)), tools=[ADD]))
    assert (vendor.last.body["thinking"], len(vendor.posts)) == ({"type": "between_tools"}, 2)


@pytest.mark.parametrize(("model", "cap"), [("gpt-6-luna", 16), ("local-model", 5)])
def test_openais_least_output_cap(sent, model, cap):
    assert sent("openai-responses", model, tuning={"max_tokens": 5})["max_output_tokens"] == cap


@pytest.mark.parametrize(
    ("model", "level"), [("gemini-3.8-flash", "high"), ("gemini-4-neon", "xhigh"), ("gemini-9-future", "xhigh")]
)
@pytest.mark.parametrize("effort", ["xhigh", "max"])
def test_geminis_highest_level(sent, model, level, effort):
    assert (
        sent("gemini", model, tuning={"effort": effort})["generationConfig"]["thinkingConfig"]["thinkingLevel"] == level
    )


def test_geminis_fields_are_in_camel_case_and_the_callers_are_not_touched(sent, vendor):
    parameters = {"type": "object", "properties": {"own_key": {"type": "string"}}}
    tool = {"type": "function", "function": {"name": "f", "parameters": parameters}}
    call = {"id": "a", "type": "function", "function": {"name": "f", "arguments": '{"own_key": "1"}'}}
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    turns = [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "a", "content": [image]}]
    options = {"stop": ["END"], "max_tokens": 9, "tool_choice": "required"}
    sent("gemini", transcript=[USER, *turns], system="S", tools=[tool], schema=parameters, options=options)
    keys = []
    json.loads(vendor.last.text, object_hook=lambda fields: keys.extend(fields))
    assert [key for key in keys if "_" in key] == ["own_key"] * 3


@pytest.mark.parametrize("wire", ["gemini", "anthropic"])
def test_any_json_object_is_not_asked_for_as_an_empty_one(sent, vendor, wire):
    model = {"gemini": "gemini-3.8-flash", "anthropic": "claude-sonnet-5-5"}[wire]
    sent(wire, model, options={"response_format": {"type": "json_object"}})
    assert "JSON" in vendor.last.text
    assert '"properties":{}' not in vendor.last.text


def test_an_older_gemini_with_tools_gets_its_schema_in_the_prompt(sent):
    body = sent("gemini", "gemini-2.5-flash", tools=[ADD], schema=SCHEMA)
    assert "required" in str(body["systemInstruction"])
    assert "responseMimeType" not in str(body)


@pytest.mark.parametrize(
    ("wire", "model", "expected"),
    [
        ("openai", "gpt-4.1", '"logprobs":true,"top_logprobs":3'),
        ("openai-responses", "gpt-4.1", '"top_logprobs":3,"include":["message.output_text.logprobs"]'),
        ("gemini", "gemini-2.5-flash", '"responseLogprobs":true,"logprobs":3'),
    ],
)
def test_logprobs(sent, vendor, wire, model, expected):
    sent(wire, model, logprobs=3)
    assert expected in vendor.last.text


@pytest.mark.parametrize(
    ("where", "model"),
    [("anthropic", "claude-haiku-4-5"), ("gemini", "gemini-3.8-flash"), ("@groq", "new"), ("@mistral", "new")],
)
def test_logprobs_where_there_are_none(sent, vendor, where, model):
    with pytest.raises(ConfigError, match="logprobs cannot be sent") as caught:
        sent(where, model, logprobs=3)
    assert pickle.loads(pickle.dumps(caught.value)).option == "logprobs"
    assert not vendor.posts


@pytest.mark.parametrize(
    ("where", "model", "expected"),
    [
        ("anthropic", "claude-haiku-4-5", '"budget_tokens":2000'),
        ("gemini", "gemini-2.5-flash", '"thinkingBudget":2000'),
        ("@deepseek", "deepseek-flash", '"thinking":{"type":"enabled"'),
    ],
)
def test_thinking_is_mapped(sent, vendor, where, model, expected):
    sent(where, model, options={"thinking": {"type": "enabled", "budget_tokens": 2000}})
    assert expected in vendor.last.text


def test_openai_is_left_to_judge_sampling(sent):
    for model, effort in (("gpt-5", None), ("gpt-6-luna", "none"), ("gpt-4.1", None)):
        assert sent("@openai", model, tuning={"temperature": 0, "effort": effort})["temperature"] == 0


def test_the_option_that_litellm_refuses_is_named(sent):
    with pytest.raises(ConfigError) as caught:
        sent("anthropic", "claude-sonnet-5-5", options={"temperature": 0.5, "stop": ["END"]})
    assert caught.value.option == "temperature"


@pytest.mark.parametrize("name", ["chat", "responses", "anthropic", "gemini"])
def test_a_body_that_is_not_streamed_differs_in_nothing_else(name):
    request, adapter = Request([USER], "S", schema=SCHEMA), adapter_for(TARGETS[name])
    streamed, whole = adapter.build(request), adapter.build(request, streamed=False)
    rest = {key: value for key, value in json.loads(streamed.body).items() if "stream" not in key}
    assert json.loads(whole.body) == rest
    assert "stream" not in whole.path.lower() + whole.headers["Accept"]
