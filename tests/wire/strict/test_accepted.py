"""Whatever a caller asks, the request is one that its service takes. The stand-in answers 400 to any other."""

import json
import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from exarch import ConfigError, InputError, Request, TruncatedError
from exarch.types.schema import Schema
from tests.support.asking import ADD, IMAGE, PDF, SCHEMA, USER, call, result
from tests.support.strict.asked_types import EXAMPLES, TYPES
from tests.support.wires import Turn

MAKERS = [
    "openai/gpt-6-luna",
    "openai/gpt-4o-mini",
    "chat/gpt-5.4",
    "anthropic/claude-sonnet-5-5",
    "anthropic/claude-haiku-4-5",
    "gemini/gemini-3.8-flash",
    "gemini/gemini-2.5-flash",
]
OTHERS = [
    "openai/ft:gpt-4.1:lab::1",
    "anthropic/claude-opus-4-6",
    "gemini/gemini-4-carbon",
    "openrouter/anthropic/claude-sonnet-5.5",
    "deepseek/deepseek-flash",
    "xai/grok-4.7",
    "qwen/qwen-plus",
    "groq/openai/gpt-oss-120b",
    "mistral/mistral-small-latest",
    "together/zai-org/GLM-5",
    "fireworks/accounts/fireworks/models/kimi-k3",
    "cerebras/gpt-oss-120b",
    "moonshot/kimi-k3",
    "zai/glm-5.3",
    "minimax/MiniMax-M3",
    "perplexity/perplexity/sonar",
    "huggingface/Qwen/Qwen3-8B",
    "cohere/command-a-03-2025",
    "vllm/qwen3",
]
EFFORTS = (None, "none", "minimal", "low", "medium", "high", "xhigh", "max")


def check_type_works(vendor, provider, wanted, value):
    described = Schema.of(wanted).as_object
    answer = {"value": value} if described.get("required") == ["value"] else value
    descriptions = set(re.findall(r'SAYS [^"\\]*', json.dumps(described)))
    vendor.answer(json.dumps(answer))
    assert provider.ask("Go", schema=wanted).value == TypeAdapter(wanted).validate_json(json.dumps(value))
    sent = [vendor.last.text]
    for strict in (True, False):
        function = {"name": "use", "parameters": described, "strict": strict}
        provider.complete(Request([USER], tools=[{"type": "function", "function": function}]))
        sent.append(vendor.last.text)
    assert [each for text in sent for each in descriptions if each not in text] == []


@pytest.mark.parametrize(
    "name", ["openai/gpt-6-luna", "chat/gpt-5.4", "anthropic/claude-sonnet-5-5", "gemini/gemini-3.8-flash"]
)
def test_each_kind_of_type_as_an_answer_and_as_a_tools_input(vendor, service, name):
    provider = service(name)
    for wanted, value in EXAMPLES.values():
        check_type_works(vendor, provider, wanted, value)


@settings(max_examples=40)
@given(name=st.sampled_from(MAKERS + OTHERS), example=TYPES)
def test_types_inside_types(vendor, service, name, example):
    check_type_works(vendor, service(name), *example)


def add(a: int) -> int:
    """Adds one."""
    return a + 1


@pytest.mark.parametrize("name", MAKERS + OTHERS)
def test_each_effort_through_a_tool_loop_with_a_schema(vendor, service, name):
    answered = 0
    for effort in EFFORTS:
        vendor.forget_answers().answer(Turn("Adding.", "Hm", [("add", {"a": 1})]), '{"a": 2}')
        with suppress(ConfigError):  # an effort that the model lacks is refused before anything is sent
            assert service(name, effort=effort).ask("Go", system="Be brief.", tools=[add], schema=SCHEMA).value == {
                "a": 2
            }
            answered += 1
    assert answered and len(vendor.posts) == 2 * answered


@pytest.mark.parametrize("name", MAKERS + OTHERS)
def test_a_small_max_tokens(vendor, service, name):
    assert service(name, max_tokens=5).ask("Go").text == vendor.default


TEXT = st.sampled_from(["", " ", "\n\n", "Fine. ", "<think>Hm</think>So"])
IDS = st.sampled_from(["call_0", "functions.add:0", "toolu_01A09q90qw90lq917835lq9", "x" * 70, "a1B2c3D4e"])


@st.composite
def turns(draw):
    ids = draw(st.lists(IDS, max_size=3))
    calls = [("add", {"a": at}) for at in range(len(ids))]
    stop = draw(st.sampled_from(["end", "end", "end", "length", "refusal"]))
    return Turn([draw(TEXT)], draw(st.sampled_from(["", "Hm"])), calls, stop, call_ids=ids)


SERVICES = st.one_of(st.sampled_from(MAKERS), st.sampled_from(OTHERS))


@settings(max_examples=100)
@given(steps=st.lists(st.tuples(SERVICES, st.booleans(), turns(), st.sampled_from(["", "42"])), min_size=2, max_size=5))
def test_a_transcript_that_services_wrote_is_taken_by_any_other(vendor, service, steps):
    transcript, issued, last = [USER], {}, None
    for at, (name, stays, turn, output) in enumerate(steps):
        name = last = last if stays and last else name
        account = name.partition("/")[0]
        turn.signature = f"c2lnbmF0dXJl{at:04}"
        if name.startswith("gemini/gemini-") and "-2" not in name:  # it signs every turn that has calls
            turn.reasoning = "Hm"
        vendor.forget_answers().answer(turn)
        try:
            reply = service(name).complete(Request(transcript, tools=[ADD]))
        except TruncatedError as error:
            reply = error.reply
        assert [each for each, issuer in issued.items() if issuer != account and each in vendor.last.text] == []
        issued[turn.signature] = account
        results = [result(call.id, output) for call in reply.tool_calls]
        transcript = [*transcript, json.loads(json.dumps(reply.message)), *(results or [USER])]


@pytest.mark.parametrize("name", MAKERS + OTHERS)
def test_the_other_things_that_a_request_can_hold(vendor, service, name):
    rules = {"role": "developer", "content": "Be brief."}
    called = {"role": "assistant", "content": None, "tool_calls": [call()]}
    requests = [
        Request([rules, USER, {"role": "assistant", "content": "Hello."}, rules, USER], system="Be kind."),
        Request([{"role": "user", "content": [IMAGE, {"type": "text", "text": "And this?"}]}]),
        Request([{"role": "user", "content": [PDF]}]),
        Request([USER, called, result(content=[IMAGE])], tools=[ADD]),
        Request([USER, called, result()]),
        Request([{"role": "assistant", "content": "How can I help?"}, USER]),
        Request([USER], tools=[{"type": "function", "function": {"name": "now"}}], options={"tool_choice": "required"}),
        Request([USER], tools=[ADD], search=True, schema=SCHEMA),
        Request([USER], logprobs=3),
        Request([USER], options={"stop": "\n", "temperature": 1, "response_format": {"type": "text"}}),
    ]
    for request in requests:
        with suppress(ConfigError, InputError):  # what the service cannot do is refused before anything is sent
            assert service(name).complete(request).text == vendor.default
    assert len(vendor.posts) >= 4
