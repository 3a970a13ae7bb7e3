import copy
import json
import pickle

import pytest
from pydantic import BaseModel

import exarch
from exarch import completion
from exarch.testing import scripted, using
from tests.support.vendor import KEY, MODEL, Answer, failure, stall
from tests.support.wires import Turn

HI = [{"role": "user", "content": "Hi"}]
TOOLS = [
    {
        "type": "function",
        "function": {"name": "add", "parameters": {"type": "object", "properties": {"a": {"type": "integer"}}}},
    }
]
SERVICES = {"openai": "OPENAI", "anthropic": "ANTHROPIC", "gemini": "GEMINI", "deepseek": "DEEPSEEK"}


@pytest.fixture(autouse=True)
def vendors(vendor, clock, monkeypatch):
    for name, variable in SERVICES.items():
        monkeypatch.setenv(f"{variable}_API_KEY", f"key-of-{name}")
        for suffix in ("API_BASE", "BASE_URL"):
            monkeypatch.delenv(f"{variable}_{suffix}", raising=False)
    monkeypatch.setenv("DASHSCOPE_API_KEY", "key-of-qwen")
    services = {name: f"{vendor.origin}/{name}/v1" for name in (*SERVICES, "qwen", "openrouter")}
    with using(exarch.Bureau.open(services=services, clock=clock)):
        yield


@pytest.fixture(params=SERVICES)
def model(request):
    return f"{request.param}/{MODEL}"


def test_the_result_has_the_shape_that_scripts_read(vendor, model):
    vendor.answer(Turn("Hello.", reasoning="Hmm", cost=0.5))
    response = completion(model=model, messages=HI)
    assert response.choices[0].message.content == response["choices"][0]["message"]["content"] == "Hello."
    assert (response.choices[0].finish_reason, response.choices[0].message.tool_calls) == ("stop", None)
    assert response.choices[0].message.reasoning_content == "Hmm"
    assert (response.usage.prompt_tokens, response.usage.total_tokens, response.model) == (10, 15, MODEL)
    assert response._hidden_params["response_cost"] == 0.5
    assert json.loads(response.model_dump_json()) == response.model_dump() == pickle.loads(pickle.dumps(response))
    assert copy.deepcopy(response).choices[0].message.content == "Hello."
    assert f"key-of-{model.partition('/')[0]}" in str(vendor.last.headers)


def test_streaming(vendor, model):
    vendor.answer(Turn("One two", calls=[("add", {"a": 1})]))
    chunks = list(completion(model, HI, stream=True, tools=TOOLS, stream_options={"include_usage": True}))
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == "One two"
    (call,) = chunks[-1].choices[0].delta.tool_calls
    assert (call.index, call.function.name, json.loads(call.function.arguments)) == (0, "add", {"a": 1})
    assert (chunks[-1].choices[0].finish_reason, chunks[-1].usage.total_tokens, chunks[0].usage) == (
        "tool_calls",
        15,
        None,
    )


@pytest.mark.parametrize(
    "keep", [lambda message: message, lambda message: message.model_dump()], ids=["as is", "dumped"]
)
def test_the_usual_tool_loop_carries_the_reasoning_back(vendor, model, keep):
    vendor.answer(Turn(reasoning="Sum it", calls=[("add", {"a": 1})], signature="c2lnMQ=="))
    message = completion(model, HI, tools=TOOLS, tool_choice="auto").choices[0].message
    result = {"role": "tool", "tool_call_id": message.tool_calls[0].id, "name": "add", "content": "2"}
    assert completion(model, [*HI, keep(message), result], tools=TOOLS).choices[0].message.content == "Hello there."
    assert ("Sum it" if model.startswith("deepseek") else "c2lnMQ==") in vendor.last.text


def test_options_reach_the_body(vendor):
    options = {"stop": ["END"], "seed": 7, "temperature": 0, "top_p": 0.5, "max_tokens": 9, "presence_penalty": 1}
    completion(f"openai/{MODEL}", HI, extra_body={"beam": 2}, n=1, logprobs=None, **options)
    assert vendor.last.path == "/openai/v1/chat/completions"
    assert (options | {"beam": 2}).items() <= vendor.last.body.items()


class Count(BaseModel):
    sheep: int


@pytest.mark.parametrize(
    "wanted", [Count, {"type": "json_schema", "json_schema": {"name": "count", "schema": Count.model_json_schema()}}]
)
def test_response_format(vendor, model, wanted):
    completion(model, HI, response_format=wanted)
    assert "sheep" in vendor.last.text


@pytest.mark.parametrize(
    ("name", "suffix", "path"),
    [
        ("openai/", "/v1", "/v1/chat/completions"),
        ("", "/v1", "/v1/chat/completions"),
        ("anthropic/", "", "/v1/messages"),
        ("ollama/", "", "/v1/chat/completions"),
        ("hosted_vllm/", "/v1/", "/v1/chat/completions"),
    ],
)
def test_api_base_gets_only_the_key_that_came_with_it(vendor, name, suffix, path):
    completion(name + MODEL, HI, api_base=vendor.origin + suffix)
    completion(name + MODEL, HI, api_base=vendor.origin + suffix, api_key=KEY)
    assert vendor.last.path == path
    assert KEY in str(vendor.last.headers)
    assert "key-of" not in str([request.headers for request in vendor.posts + vendor.gets])


def test_api_key_outranks_the_variable(vendor):
    completion(f"deepseek/{MODEL}", HI, api_key=KEY)
    assert vendor.last.headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("name", "served", "place"),
    [
        ("gpt-6-luna", "gpt-6-luna", "/openai/"),
        ("claude-x", "claude-x", "/anthropic/"),
        ("dashscope/a/b", "a/b", "/qwen/"),
        ("lab/m", "m", "/v1/"),
    ],
)
def test_names(vendor, home, name, served, place):
    vendor.models = [{"id": served}]
    vendor.declare(home)
    completion(name, HI)
    assert (vendor.last.body["model"], vendor.last.path[: len(place)]) == (served, place)


@pytest.mark.parametrize("option", [{"n": 2}, {"logprobs": True}, {"fallbacks": ["x"]}, {"thinking": {}}, {"seed": 1}])
def test_what_is_not_supported_is_refused_by_name(vendor, option):
    with pytest.raises(exarch.ConfigError, match=next(iter(option))):
        completion(f"anthropic/{MODEL}", HI, drop_params=True, **option)
    assert not vendor.posts


def test_an_unknown_service_is_refused():
    with pytest.raises(exarch.ConfigError, match="no service 'bedrock'"):
        completion("bedrock/claude", HI)


def test_a_variable_that_would_redirect_litellm_is_not_ignored(vendor, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", vendor.url)
    with pytest.raises(exarch.ConfigError, match="OPENAI_BASE_URL"):
        completion(f"openai/{MODEL}", HI)
    assert not vendor.gets + vendor.posts


def test_endings_are_honest(vendor, model):
    vendor.answer(Turn("Once", stop="length", usage=None), stall("Once"), "Once upon", stall("Once"))
    cut = completion(model, HI)
    assert (cut.choices[0].finish_reason, cut.usage.total_tokens) == ("length", None)
    assert completion(model, HI).choices[0].message.content == "Once upon"
    with pytest.raises(exarch.TruncatedError):
        list(completion(model, HI, stream=True))


def test_a_streams_refusal_raises_from_the_call_and_holds_the_next(vendor):
    vendor.answer(failure(429, headers={"retry-after": "3600"}))
    for _ in range(3):
        with pytest.raises(exarch.RefusedError):
            completion(f"openai/{MODEL}", HI, stream=True)
    assert len(vendor.posts) == 1


def test_num_retries(vendor):
    vendor.default = failure(503)
    with pytest.raises(exarch.TransientError):
        completion(f"openai/{MODEL}", HI, num_retries=1)
    assert len(vendor.posts) == 2


def test_timeout(vendor):
    vendor.default = Answer(then="silence")
    with pytest.raises(exarch.TransientError, match=r"deadline|timed out"):
        completion(f"openai/{MODEL}", HI, timeout=0.1)


def test_a_scripted_provider_stands_in():
    with using(scripted("Scripted.")):
        assert completion("anything/at-all", HI).choices[0].message.content == "Scripted."


def test_a_streams_message_carries_the_signatures(vendor):
    vendor.answer(Turn("Hi", reasoning="Hmm", signature="c2lnMQ=="))
    list(stream := completion(f"anthropic/{MODEL}", HI, stream=True, presence_penalty=0))
    completion(f"anthropic/{MODEL}", [*HI, stream.message, *HI])
    assert "c2lnMQ==" in vendor.last.text


def test_a_dump_keeps_only_the_fields_that_were_asked_for():
    response = completion(f"openai/{MODEL}", HI)
    assert response.choices[0].message.model_dump(include={"content"}) == {"content": "Hello there."}
    dumped = json.loads(response.model_dump_json(exclude={"choices": True, "usage": {"cost"}}))
    assert ("choices" in dumped, "cost" in dumped["usage"], dumped["usage"]["total_tokens"]) == (False, False, 15)


def test_a_prefix_for_the_reply_is_refused_unsent(vendor):
    with pytest.raises(exarch.ConfigError, match="prefix"):
        completion(f"deepseek/{MODEL}", [*HI, {"role": "assistant", "content": "{", "prefix": True}])
    assert not vendor.posts
