import asyncio
import gc
import json
import pickle
import warnings
from unittest import mock

import pytest
from pydantic import BaseModel

import exarch
import exarch.litellm as litellm
from exarch import completion
from exarch.testing import scripted, using
from tests.support.command import python
from tests.support.vendor import KEY, MODEL, Answer, failure, stall
from tests.support.wires import Turn, frames

HI = [{"role": "user", "content": "Hi"}]
TOOLS = [
    {
        "type": "function",
        "function": {"name": "add", "parameters": {"type": "object", "properties": {"a": {"type": "integer"}}}},
    }
]
SERVICES = ("openai", "anthropic", "gemini", "deepseek")


@pytest.fixture(autouse=True)
def vendors(vendor, clock, monkeypatch, keys):
    monkeypatch.setenv("DASHSCOPE_API_KEY", "key-of-qwen")
    services = {
        name: f"{vendor.origin}/{name}/v1" for name in (*SERVICES, "qwen", "openrouter", "together", "xai", "groq")
    }
    with using(exarch.Bureau.open(services=services, clock=clock)):
        yield


@pytest.fixture(params=SERVICES)
def model(request):
    return f"{request.param}/{MODEL}"


@pytest.mark.parametrize(
    "keep",
    [
        lambda message: message,
        lambda message: message.model_dump(),
        lambda message: {"role": "assistant", "tool_calls": message.tool_calls},
    ],
    ids=["as is", "dumped", "only its calls"],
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
        ("together_ai/a/b", "a/b", "/together/"),
        ("openai/responses/m", "m", "/openai/v1/responses"),
    ],
)
def test_names(vendor, home, monkeypatch, name, served, place):
    monkeypatch.setenv("TOGETHERAI_API_KEY", KEY)
    vendor.models = [{"id": served}]
    vendor.declare(home)
    completion(name, HI)
    assert (vendor.last.body["model"], vendor.last.path[: len(place)]) == (served, place)


def test_an_unknown_service_is_refused(vendor):
    for name in ("acme/llama", "text-completion-openai/m"):
        with pytest.raises(exarch.ConfigError, match="no service"):
            completion(name, HI, api_base=vendor.url)
    with pytest.raises(exarch.ConfigError, match="no service 'nowhere'"):
        completion("nowhere/claude", HI)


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


def test_a_prefix_for_the_reply_is_refused_unsent(vendor):
    with pytest.raises(exarch.ConfigError, match="prefix"):
        completion(f"deepseek/{MODEL}", [*HI, {"role": "assistant", "content": "{", "prefix": True}])
    assert not vendor.posts


def test_exarch_completion_is_the_drop_ins():
    assert completion is litellm.completion


def test_a_declaration_outranks_a_row(vendor, home):
    vendor.declare(home, "groq")
    completion(f"groq/{MODEL}", HI)
    assert (vendor.last.path, "key-of" in str(vendor.last.headers)) == ("/v1/chat/completions", False)


def test_a_streamed_tool_loop_carries_the_reasoning_back(vendor, model):
    vendor.answer(Turn(reasoning="Sum it", calls=[("add", {"a": 1})], signature="c2lnMQ=="))
    message = litellm.stream_chunk_builder(list(completion(model, HI, tools=TOOLS, stream=True))).choices[0].message
    result = {"role": "tool", "tool_call_id": message.tool_calls[0].id, "content": "2"}
    completion(model, [*HI, message, result], tools=TOOLS)
    assert ("Sum it" if model.startswith("deepseek") else "c2lnMQ==") in vendor.last.text


def test_another_service_gets_no_signatures(vendor):
    vendor.answer(Turn("Hi", reasoning="private", signature="c2lnMQ=="))
    message = completion(f"anthropic/{MODEL}", HI).choices[0].message
    completion(f"anthropic/{MODEL}", [*HI, message, *HI], api_base=vendor.origin)
    assert not any(text in vendor.last.text for text in ("private", "c2lnMQ=="))


def test_every_chunk_has_the_vendors_id_and_model(vendor, model):
    vendor.default = Turn("One two three", model="served-model")
    whole = completion(model, HI)
    assert whole.id in ("chatcmpl-1", "resp_1", "msg_1", "resp-1")
    assert {(chunk.id, chunk.model) for chunk in completion(model, HI, stream=True)} == {(whole.id, "served-model")}


def test_chunks_share_nothing_that_a_program_may_change(vendor):
    vendor.answer("One two three four")
    chunks = list(completion(f"openai/{MODEL}", HI, stream=True))
    chunks[1].choices[0].delta.content, chunks[1].choices[0].finish_reason = "edited", "stop"
    assert [chunk.choices[0].delta.content for chunk in chunks[2:4]] == [" three", " four"]
    assert chunks[2].model_dump()["choices"][0]["finish_reason"] is None


def test_unknown_usage_stays_unknown_everywhere(vendor):
    vendor.default, heard = Turn("Hi", usage=None), []
    litellm.success_callback = [lambda kwargs, *_: heard.append(kwargs["response_cost"])]
    response = completion("gpt-4o", HI)
    *_, last = completion("gpt-4o", HI, stream=True, stream_options={"include_usage": True})
    assert (response.usage.prompt_tokens, last.usage.total_tokens, response.usage.cost) == (None, None, None)
    assert (response._hidden_params["response_cost"], heard) == (None, [None, None])
    with warnings.catch_warnings(action="error"):
        assert json.loads(response.model_dump_json())["usage"]["total_tokens"] is None


def test_cached_and_reasoning_tokens_are_where_litellm_puts_them(vendor):
    details = b'"prompt_tokens_details":{"cached_tokens":4},"completion_tokens_details":{"reasoning_tokens":3},"total'
    vendor.answer(b"".join(frames("openai", Turn("Hi"))).replace(b'"total', details))
    usage = completion(f"deepseek/{MODEL}", HI).model_dump()["usage"]
    assert (usage["prompt_tokens_details"]["cached_tokens"], usage["cache_read_input_tokens"]) == (4, 4)
    assert (usage["completion_tokens_details"]["reasoning_tokens"], usage["total_tokens"]) == (3, 15)


def test_a_known_cost_is_exarchs_and_counts_against_the_budget(vendor):
    vendor.default, litellm.max_budget = Turn("Hi", cost=0.75), 1.0
    assert [completion("gpt-4o", HI).usage.cost for _ in range(2)] == [0.75, 0.75]
    with pytest.raises(litellm.BudgetExceededError):
        completion("gpt-4o", HI)


def test_a_registered_price_is_used(vendor):
    litellm.register_model({"priced-by-me": {"input_cost_per_token": 0.25, "output_cost_per_token": 0.5}})
    vendor.models.append({"id": "priced-by-me"})
    assert completion("openai/priced-by-me", HI, api_base=vendor.url).usage.cost == 5


@pytest.mark.parametrize("stream", [False, True])
def test_n_works_on_every_wire_and_its_usage_is_that_of_every_request(vendor, model, stream):
    response = completion(model, HI, n=3, stream=stream, stream_options={"include_usage": True})
    if stream:
        *chunks, response = response
        said = [(choice.index, choice.delta.content) for chunk in chunks for choice in chunk.choices]
        assert [index for index, content in said if content == "Hello"] == [0, 1, 2]
    assert (len(vendor.posts), response.usage.prompt_tokens) == (3, 30)


def test_the_older_function_calls_work(vendor, model):
    functions = [TOOLS[0]["function"]]
    vendor.answer(Turn(calls=[("add", {"a": 1})]))
    choice = completion(model, HI, functions=functions, function_call="auto").choices[0]
    assert (choice.finish_reason, json.loads(choice.message.function_call.arguments)) == ("function_call", {"a": 1})
    completion(
        model, [*HI, choice.message, {"role": "function", "name": "add", "content": "4242"}], functions=functions
    )
    assert "4242" in vendor.last.text


@pytest.mark.parametrize(
    "option",
    [{"seed": 1}, {"logprobs": True}, {"client": 1}, {"guardrails": ["x"]}, {"audio": {}}, {"aws_role_name": ""}],
)
def test_what_is_not_supported_is_refused_by_name(vendor, option):
    with pytest.raises(litellm.UnsupportedParamsError, match=next(iter(option))) as caught:
        completion(f"anthropic/{MODEL}", HI, **option)
    assert isinstance(caught.value, exarch.ConfigError)
    assert not vendor.posts


@pytest.mark.parametrize("drop_params", [False, True])
def test_gemini_is_sent_a_temperature_that_litellm_would_refuse(vendor, drop_params):
    vendor.models = [{"id": "gemini-3.8-flash"}]
    completion("gemini/gemini-3.8-flash", HI, temperature=0.2, drop_params=drop_params)
    assert ("temperature" in vendor.last.text) != drop_params


def test_drop_params_drops_only_what_the_wire_cannot_carry(vendor):
    completion(f"anthropic/{MODEL}", HI, drop_params=True, seed=1, logprobs=True, top_logprobs=2, stop=["END"])
    assert (len(vendor.posts), vendor.last.body["stop_sequences"], "seed" in vendor.last.text) == (1, ["END"], False)


@pytest.mark.parametrize(("name", "value"), [("ssl_verify", False), ("client_session", 1), ("post_call_rules", [id])])
def test_a_setting_that_cannot_take_effect_is_refused_by_name(vendor, name, value):
    setattr(litellm, name, value)
    with pytest.raises(exarch.ConfigError, match=f"litellm.{name}"):
        completion(f"openai/{MODEL}", HI)
    assert not vendor.posts


@pytest.mark.parametrize(
    ("answer", "theirs", "ours", "status"),
    [
        (failure(401), "AuthenticationError", exarch.ApiError, 401),
        (failure(429, headers={"retry-after": "3600"}), "RateLimitError", exarch.RefusedError, 429),
        (failure(400, "prompt is too long: 9 tokens > 8 maximum"), "BadRequestError", exarch.ContextOverflowError, 400),
        (failure(422), "UnprocessableEntityError", exarch.ApiError, 422),
        (failure(529), "InternalServerError", exarch.TransientError, 529),
        (Answer(then="reset"), "APIConnectionError", exarch.TransientError, 500),
        (stall("Once"), "MidStreamFallbackError", exarch.TruncatedError, 503),
    ],
)
def test_an_error_is_of_both_classes_and_pickles(vendor, answer, theirs, ours, status):
    vendor.default = answer
    with pytest.raises(getattr(litellm.exceptions, theirs)) as caught:
        list(completion(f"openai/{MODEL}", HI, stream=True))
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value)), caught.value.detached()):
        assert type(error) is type(caught.value)
        assert isinstance(error, ours)
        assert (error.status_code, error.response.status_code, error.model) == (status, status, MODEL)
        assert error.summary in str(error)
        assert "key-of" not in repr(vars(error))


def test_a_missing_key_and_an_unknown_model_have_litellms_classes(monkeypatch):
    with pytest.raises(litellm.NotFoundError):
        completion("openai/no-such-model", HI)
    monkeypatch.delenv("OPENAI_API_KEY")
    for name in ("openai/gpt-4o", "gpt-0", "xai/grok"):
        with pytest.raises(litellm.AuthenticationError, match="_API_KEY"):
            completion(name, HI)


def test_a_fallback_gets_no_key_of_the_firsts_and_the_usage_covers_both(vendor):
    vendor.answer(stall("Once"), stall("Once"))
    response = completion(f"deepseek/{MODEL}", HI, api_key=KEY, fallbacks=["nowhere/x", f"anthropic/{MODEL}"])
    assert (vendor.last.headers["x-api-key"], response.usage.cost) == ("key-of-anthropic", None)
    assert response._hidden_params["custom_llm_provider"] == "anthropic"


def test_a_fallback_does_not_get_the_modules_key(vendor):
    litellm.api_key = KEY
    vendor.answer(failure(400))
    completion(f"deepseek/{MODEL}", HI, fallbacks=[f"anthropic/{MODEL}"])
    assert [KEY in str(each.headers) for each in vendor.posts] == [True, False]


def test_a_cap_below_responses_least_goes_by_chat(vendor):
    completion("gpt-4o", HI, max_tokens=1)
    assert vendor.last.protocol == "openai" and 1 in map(vendor.last.body.get, ("max_tokens", "max_completion_tokens"))


def test_no_fallback_once_text_has_been_read(vendor):
    vendor.answer(stall("Once"))
    with pytest.raises(exarch.TruncatedError):
        list(completion(f"openai/{MODEL}", HI, stream=True, fallbacks=[f"anthropic/{MODEL}"]))
    assert len(vendor.posts) == 1


def test_callbacks_never_see_the_key(vendor):
    heard = []
    completion(
        "gpt-4o", HI, api_key=KEY, extra_headers={"X-Token": KEY}, success_callback=[lambda *all: heard.append(all)]
    )
    assert heard
    assert KEY not in repr(heard)


def test_exarchs_own_cache_answers_a_repeat(vendor, tmp_path):
    first, again = (completion(f"openai/{MODEL}", HI, cache=tmp_path) for _ in range(2))
    assert (again.choices, again._hidden_params["cache_hit"], len(vendor.posts)) == (first.choices, True, 1)


@pytest.mark.parametrize("how", ["close", "drop"])
def test_leaving_a_stream_closes_the_request(vendor, how):
    vendor.answer(stall("One two", then="hang"))
    gc.disable()
    try:
        stream = completion(f"openai/{MODEL}", HI, stream=True)
        stream = stream.close() if how == "close" else None
        assert vendor.hung_up.wait(30)
    finally:
        gc.enable()


@pytest.mark.parametrize("how", ["cancel", "cancel a stream", "aclose", "drop"])
def test_giving_up_on_acompletion_closes_the_request(vendor, how):
    async def read():
        answer = await litellm.acompletion(f"openai/{MODEL}", HI, stream=how != "cancel")
        if how == "aclose":
            await answer.aclose()
        elif how != "drop":
            return [chunk async for chunk in answer]
        return None

    async def main():
        task = asyncio.create_task(read())
        assert await asyncio.to_thread(vendor.hanging.wait, 30)
        if how.startswith("cancel"):
            task.cancel()
        assert await asyncio.to_thread(vendor.hung_up.wait, 30)

    vendor.answer(stall("One two", then="hang"))
    asyncio.run(main())


def test_other_names_and_submodules_are_litellms_own():
    import litellm as real
    from exarch.litellm.integrations.custom_logger import CustomLogger

    from exarch.litellm import embedding

    assert (embedding, CustomLogger) == (real.embedding, real.integrations.custom_logger.CustomLogger)
    assert real.integrations.custom_logger.__spec__.name == "litellm.integrations.custom_logger"
    with mock.patch("exarch.litellm.completion") as fake, mock.patch("exarch.litellm.drop_params", True):
        assert (litellm.completion, real.completion is fake, real.drop_params) == (fake, False, True)
    assert (litellm.completion, real.drop_params) == (completion, False)


def test_it_can_take_litellms_place_in_a_script_and_prints_nothing_of_its_own(vendor):
    script = f"""
import sys, exarch.litellm
sys.modules["litellm"] = exarch.litellm
from litellm import completion
from litellm.router import Router
assert completion is exarch.completion
print(completion("openai/{MODEL}", {HI}, api_base="{vendor.url}").model_dump()["choices"][0]["message"]["content"])
"""
    done = python(script)
    assert (done.stdout, done.stderr) == ("Hello there.\n", "")
