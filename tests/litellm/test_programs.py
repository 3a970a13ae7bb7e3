"""Small programs of the kinds that litellm's docs show. Each gives the same result under both imports."""

import asyncio
import copy
import json
import pickle
import time

import openai
import pytest
from pydantic import BaseModel

import exarch.litellm
from tests.support.vendor import Answer, failure
from tests.support.wires import Turn

HI = [{"role": "user", "content": "Hi"}]
GPT, CLAUDE, GEMINI = "gpt-4o", "anthropic/claude-sonnet-4-5", "gemini/gemini-2.5-flash"
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
WEATHER = {"name": "weather", "description": "The weather.", "parameters": CITY}
TOOLS = [{"type": "function", "function": WEATHER}]
ONCE = {"num_retries": 0, "max_retries": 0}
PROGRAMS = []


def program(*variants):
    def register(function):
        for variant in variants or [None]:
            arguments = () if variant is None else variant if isinstance(variant, tuple) else (variant,)
            PROGRAMS.append(
                pytest.param(
                    function,
                    arguments,
                    id="-".join(
                        map(str, (function.__name__, *(each for each in arguments[:2] if not isinstance(each, dict))))
                    ),
                )
            )

    return register


def text(response):
    return response.choices[0].message.content


def counts(usage):
    return usage.prompt_tokens, usage.completion_tokens, usage.total_tokens


def eventually(heard):
    """litellm runs its callbacks on other threads."""
    give_up = time.monotonic() + 30
    while not heard and time.monotonic() < give_up:
        time.sleep(0.01)
    assert heard
    return heard


@program(GPT, "openai/gpt-4o", CLAUDE, "claude-sonnet-4-5", GEMINI, "deepseek/deepseek-chat")
def basic(litellm, vendor, model):
    response = litellm.completion(model=model, messages=[{"role": "system", "content": "Be brief."}, *HI])
    choice = response["choices"][0]
    return (
        type(response),
        choice["message"]["content"],
        choice.message.role,
        choice.finish_reason,
        counts(response.usage),
    )


@program()
def the_vendors_id_and_model(litellm, vendor):
    vendor.answer(Turn("Hi", model="gpt-4o-2024-08-06"))
    response = litellm.completion(GPT, HI)
    return response.id, response.model, response.object, type(response.created)


@program()
def dumping_and_copying(litellm, vendor):
    response = litellm.completion(GPT, HI)
    copies = (pickle.loads(pickle.dumps(response)), copy.deepcopy(response), litellm.ModelResponse(**response.json()))
    dumped = json.loads(response.model_dump_json())
    return [*map(text, copies)], dumped["choices"][0]["message"]["content"], dict(response.usage)["total_tokens"]


@program(GPT, CLAUDE, GEMINI)
def streaming(litellm, vendor, model):
    stream = litellm.completion(model, HI, stream=True)
    chunks = list(stream)
    return (
        isinstance(stream, litellm.CustomStreamWrapper),
        {type(chunk) for chunk in chunks},
        [part for chunk in chunks if (part := chunk["choices"][0]["delta"].get("content"))],
        (chunks[0].choices[0].delta.role, chunks[-1].choices[0].finish_reason, len({chunk.id for chunk in chunks})),
        [chunk.usage for chunk in chunks if getattr(chunk, "usage", None)],
    )


@program(GPT, CLAUDE, GEMINI, "deepseek/deepseek-chat", "groq/test-model")
def streamed_usage(litellm, vendor, model):
    *_, finish, last = litellm.completion(model, HI, stream=True, stream_options={"include_usage": True})
    return finish.choices[0].finish_reason, [choice.delta.content for choice in last.choices], counts(last.usage)


@program(GPT, CLAUDE, GEMINI)
def rebuilding_a_stream(litellm, vendor, model):
    vendor.answer(Turn("One moment.", calls=[("weather", {"city": "Oban"}), ("weather", {"city": "Wick"})]))
    response = litellm.stream_chunk_builder(list(litellm.completion(model, HI, tools=TOOLS, stream=True)), messages=HI)
    calls = [json.loads(call.function.arguments) for call in response.choices[0].message.tool_calls]
    return text(response), calls, response.choices[0].finish_reason, counts(response.usage)


@program(GPT, CLAUDE)
def awaiting(litellm, vendor, model):
    async def main():
        whole = await asyncio.gather(*(litellm.acompletion(model=model, messages=HI) for _ in range(3)))
        stream = await litellm.acompletion(model=model, messages=HI, stream=True)
        return [*map(text, whole)], "".join([chunk.choices[0].delta.content or "" async for chunk in stream])

    return asyncio.run(main())


@program()
def a_batch(litellm, vendor):
    vendor.default = lambda request: failure(400) if "bad" in request.text else request.body["messages"][0]["content"]
    results = litellm.batch_completion(GPT, [[{"role": "user", "content": word}] for word in ("one", "bad", "three")])
    return [type(each).__name__ if isinstance(each, Exception) else text(each) for each in results]


@program(GPT, CLAUDE, GEMINI, "groq/test-model")
def a_tool_loop(litellm, vendor, model):
    vendor.answer(Turn(calls=[("weather", {"city": "Oban"})]), "Wet.")
    first = litellm.completion(model, HI, tools=TOOLS, tool_choice="auto").choices[0]
    messages = [*HI, first.message]
    for call in first.message.tool_calls:
        city = json.loads(call.function.arguments)["city"]
        messages.append(
            {"role": "tool", "tool_call_id": call.id, "name": call.function.name, "content": f"{city}: rain"}
        )
    return first.finish_reason, text(litellm.completion(model, messages, tools=TOOLS)), "Oban: rain" in vendor.last.text


@program("as it is", "dumped", "by hand", "streamed")
def thinking_through_a_tool_loop(litellm, vendor, kept):
    vendor.answer(Turn(reasoning="Look it up.", calls=[("weather", {"city": "Oban"})], signature="c2lnMQ=="))
    options = {"tools": TOOLS, "thinking": {"type": "enabled", "budget_tokens": 1024}, "max_tokens": 2000}
    response = litellm.completion(CLAUDE, HI, stream=kept == "streamed", **options)
    message = (litellm.stream_chunk_builder(list(response)) if kept == "streamed" else response).choices[0].message
    by_hand = {"role": "assistant", "thinking_blocks": message.thinking_blocks, "tool_calls": message.tool_calls}
    sent = {"dumped": json.loads(message.model_dump_json()), "by hand": by_hand}.get(kept, message)
    result = {"role": "tool", "tool_call_id": message.tool_calls[0].id, "content": "Rain"}
    litellm.completion(CLAUDE, [*HI, sent, result], **options)
    first = vendor.last.body["messages"][1]["content"][0]
    return message.reasoning_content, first["signature"], vendor.last.body["thinking"]["budget_tokens"]


@program("deepseek/deepseek-chat", CLAUDE)
def streamed_reasoning(litellm, vendor, model):
    vendor.answer(Turn("Four.", reasoning="Two and two."))
    chunks = litellm.completion(model, HI, stream=True, reasoning_effort="low")
    return "".join(getattr(chunk.choices[0].delta, "reasoning_content", None) or "" for chunk in chunks)


class Place(BaseModel):
    city: str


@program(GPT, CLAUDE, GEMINI)
def a_pydantic_response_format(litellm, vendor, model):
    vendor.answer('{"city": "Oban"}')
    return Place.model_validate_json(
        text(litellm.completion(model, HI, response_format=Place))
    ), "city" in vendor.last.text


@program("json_object", "json_schema")
def json_mode(litellm, vendor, kind):
    wanted = {"type": kind} | ({kind: {"name": "place", "schema": CITY}} if kind == "json_schema" else {})
    litellm.completion(GPT, [{"role": "user", "content": "In JSON"}], response_format=wanted)
    return vendor.last.body["response_format"]["type"]


@program()
def validating_json(litellm, vendor):
    litellm.enable_json_schema_validation = True
    vendor.answer('{"town": "Oban"}')
    with pytest.raises(litellm.JSONSchemaValidationError) as caught:
        litellm.completion(GPT, HI, response_format=Place)
    return caught.value.raw_response


@program()
def sampling(litellm, vendor):
    options = {"temperature": 0.2, "top_p": 0.5, "stop": ["END"], "seed": 7, "user": "ada", "presence_penalty": 1}
    litellm.completion(GPT, HI, logit_bias={"1": 2}, **options)
    return {name: vendor.last.body[name] for name in (*options, "logit_bias")}


@program(GPT, CLAUDE, GEMINI)
def reaching_max_tokens(litellm, vendor, model):
    vendor.answer(Turn("Once upon", stop="length"))
    response = litellm.completion(model, HI, max_tokens=17)
    return text(response), response.choices[0].finish_reason, ":17" in vendor.last.text.replace(" ", "")


@program()
def a_services_own_parameters(litellm, vendor):
    litellm.completion("hosted_vllm/test-model", HI, api_base=vendor.url, top_k=3, min_p=0.1, extra_body={"beam": 2})
    return [vendor.last.body[name] for name in ("top_k", "min_p", "beam")]


@program("openai/test-model", "litellm_proxy/test-model", "lm_studio/test-model", "mistral/test-model", CLAUDE)
def an_address_and_a_key(litellm, vendor, model):
    response = litellm.completion(model, HI, api_base=vendor.origin if model == CLAUDE else vendor.url, api_key="mine")
    return text(response), vendor.last.path, "mine" in str(vendor.last.headers)


@program()
def azure(litellm, vendor):
    litellm.completion("azure/my-gpt", HI, api_base=vendor.origin, api_key="mine", api_version="2024-10-21")
    return vendor.last.path, vendor.last.headers["api-key"]


@program()
def module_settings(litellm, vendor):
    litellm.api_base, litellm.api_key, litellm.organization = vendor.url, "mine", "org-1"
    litellm.headers, litellm.model_alias_map = {"X-Team": "blue"}, {"best": "gpt-4o"}
    litellm.completion("best", HI)
    headers = [vendor.last.headers[name] for name in ("authorization", "openai-organization", "x-team")]
    return vendor.last.path, vendor.last.body["model"], headers


@program((GPT, "extra_headers"), (GPT, "headers"), (CLAUDE, "extra_headers"))
def headers(litellm, vendor, model, option):
    vendor.answer(Answer(Turn("Hi"), headers={"x-ratelimit-remaining-requests": "99"}))
    response = litellm.completion(model, HI, **{option: {"X-Title": "mine"}})
    heard = response._hidden_params["additional_headers"]["llm_provider-x-ratelimit-remaining-requests"]
    return vendor.last.headers["x-title"], heard


@program(GPT, CLAUDE)
def an_image_at_a_url(litellm, vendor, model):
    image = {"type": "image_url", "image_url": {"url": "https://images.invalid/cat.png"}}
    litellm.completion(model, [{"role": "user", "content": [{"type": "text", "text": "What is this?"}, image]}])
    return "https://images.invalid/cat.png" in vendor.last.text


@program()
def a_cache_mark(litellm, vendor):
    marked = {"type": "text", "text": "A long contract.", "cache_control": {"type": "ephemeral", "ttl": "1h"}}
    response = litellm.completion(CLAUDE, [{"role": "system", "content": [marked]}, *HI])
    return vendor.last.body["system"], response.usage.prompt_tokens_details.cached_tokens


@program()
def a_prefix_for_the_answer(litellm, vendor):
    vendor.answer(" won in 2022.")
    return text(litellm.completion(CLAUDE, [*HI, {"role": "assistant", "content": "Argentina", "prefix": True}]))


@program()
def logprobs(litellm, vendor):
    tokens = litellm.completion(GPT, HI, logprobs=True, top_logprobs=2).choices[0].logprobs.content
    return [(each.token, each.logprob, each.bytes, [top.token for top in each.top_logprobs]) for each in tokens]


@program()
def several_choices(litellm, vendor):
    def answer(request):
        choice = {"message": {"role": "assistant", "content": "Hello there."}, "finish_reason": "stop"}
        choices = [choice | {"index": index} for index in range(request.body.get("n", 0))]
        return {"id": "chatcmpl-1", "model": GPT, "choices": choices} if choices else "Hello there."

    vendor.default = answer
    return [(choice.index, choice.message.content) for choice in litellm.completion(GPT, HI, n=3).choices]


@program("refused", "in the call", "in the module", "by name")
def dropping_parameters(litellm, vendor, how):
    litellm.drop_params = how == "in the module"
    options = {"in the call": {"drop_params": True}, "by name": {"additional_drop_params": ["seed", "logprobs"]}}
    try:
        return text(litellm.completion(CLAUDE, HI, seed=1, logprobs=True, **options.get(how, {})))
    except litellm.UnsupportedParamsError as error:
        return error.status_code


@program((1, False), (0.2, False), (0.2, True))
def a_value_that_the_model_refuses(litellm, vendor, temperature, drop_params):
    try:
        litellm.completion("o3-mini", HI, temperature=temperature, max_completion_tokens=99, drop_params=drop_params)
    except litellm.UnsupportedParamsError:
        return None
    return vendor.last.body.get("temperature"), vendor.last.body["max_completion_tokens"]


@program((CLAUDE, {"type": "web_search_20250305", "name": "web_search", "max_uses": 5}), (GEMINI, {"googleSearch": {}}))
def a_hosted_tool(litellm, vendor, model, tool):
    litellm.completion(model, HI, tools=[tool])
    return vendor.last.body["tools"]


@program("fireworks_ai/short", "azure_ai/test-model", "deepinfra/a/b", "openrouter/a/b")
def a_hosts_name_for_a_model(litellm, vendor, model):
    vendor.pages = {"/models": failure(404)}
    litellm.completion(model, HI, api_base=vendor.url, api_key="mine")
    return vendor.last.path, vendor.last.body["model"]


@program(False, True)
def a_mock(litellm, vendor, stream):
    response = litellm.completion("gpt-4o", HI, mock_response="It works.", stream=stream)
    said = "".join(chunk.choices[0].delta.content or "" for chunk in response) if stream else text(response)
    return said, vendor.posts


@program()
def a_mock_that_fails_or_calls_a_tool(litellm, vendor):
    with pytest.raises(litellm.RateLimitError):
        litellm.completion(GPT, HI, mock_response="litellm.RateLimitError")
    call = {"id": "call_1", "type": "function", "function": {"name": "weather", "arguments": "{}"}}
    return litellm.completion(GPT, HI, mock_tool_calls=[call]).choices[0].message.tool_calls[0].function.name


@program(("a name", [CLAUDE]), ("another key", [{"api_key": "spare"}]))
def fallbacks(litellm, vendor, _, entries):
    vendor.answer(failure(401))
    return text(litellm.completion(GPT, HI, fallbacks=entries)), vendor.last.path, "spare" in str(vendor.last.headers)


@program()
def a_larger_window_on_overflow(litellm, vendor):
    vendor.answer(failure(400, "This model's maximum context length is 4097 tokens.", code="context_length_exceeded"))
    litellm.completion(model="gpt-4o-mini", messages=HI, context_window_fallback_dict={"gpt-4o-mini": GPT})
    return vendor.last.body["model"]


@program(
    (GPT, 400, "No."),
    (GPT, 400, "This model's maximum context length is 4097 tokens."),
    (GPT, 400, "invalid_request_error: content_policy_violation"),
    *((GPT, status, "No.") for status in (401, 404, 429, 500, 502, 503)),
    *((CLAUDE, status, "No.") for status in (401, 403, 429, 529)),
    (CLAUDE, 400, "prompt is too long: 9000 tokens > 4096 maximum"),
)
def errors(litellm, vendor, model, status, message):
    vendor.default = failure(status, message)
    with pytest.raises(openai.APIError) as caught:
        litellm.completion(model, HI, **ONCE)
    error = caught.value
    kinds = [kind.__name__ for kind in litellm.LITELLM_EXCEPTION_TYPES if isinstance(error, kind)]
    return type(error).__name__, kinds, min(error.status_code, 500), error.llm_provider, message in error.message


@program()
def a_timeout(litellm, vendor):
    vendor.default = Answer(then="silence")
    with pytest.raises(litellm.Timeout) as caught:
        litellm.completion(GPT, HI, timeout=0.3, **ONCE)
    return caught.value.status_code


@program()
def retries(litellm, vendor):
    vendor.answer(failure(503, headers={"retry-after": "0"}))
    return text(litellm.completion(GPT, HI, num_retries=2)), len(vendor.posts)


@program(GPT, CLAUDE)
def the_cost(litellm, vendor, model):
    vendor.answer(Turn("Hi", model=model.rpartition("/")[2]))
    return litellm.completion_cost(completion_response=litellm.completion(model, HI))


@program()
def a_price_of_ones_own(litellm, vendor):
    prices = {"input_cost_per_token": 0.25, "output_cost_per_token": 0.5}
    return litellm.completion("openai/test-model", HI, **prices)._hidden_params["response_cost"]


@program(False, True)
def a_success_callback(litellm, vendor, stream):
    def track(kwargs, response, start_time, end_time):
        if not stream or "complete_streaming_response" in kwargs:
            facts = kwargs["model"], kwargs["messages"], kwargs["litellm_params"]["metadata"]["job"]
            heard.append((*facts, kwargs["response_cost"], text(response), start_time <= end_time))

    heard, litellm.success_callback = [], [track]
    prices = {"input_cost_per_token": 0.25, "output_cost_per_token": 0.5}
    list(litellm.completion("openai/test-model", HI, metadata={"job": 7}, stream=stream, **prices))
    return eventually(heard), "job" in vendor.last.text


@program()
def a_failure_callback(litellm, vendor):
    heard = []
    litellm.failure_callback = [lambda kwargs, *_: heard.append(type(kwargs["exception"]).__name__)]
    vendor.answer(failure(401))
    with pytest.raises(litellm.AuthenticationError):
        litellm.completion(GPT, HI)
    return eventually(heard)


@program("completion", "acompletion")
def a_custom_logger(litellm, vendor, how):
    class Logger(litellm.integrations.custom_logger.CustomLogger):
        def log_pre_api_call(self, model, messages, kwargs):
            before.append(model)

        def log_success_event(self, kwargs, response_obj, start_time, end_time):
            heard.append(("blocking", kwargs["standard_logging_object"]["total_tokens"]))

        async def async_log_success_event(self, kwargs, response_obj, start_time, end_time):
            heard.append((asyncio.get_running_loop() in loops, text(response_obj)))

    async def main():
        loops.append(asyncio.get_running_loop())
        await litellm.acompletion(GPT, HI)
        await asyncio.to_thread(eventually, heard)

    before, heard, loops, litellm.callbacks = [], [], [], [Logger()]
    asyncio.run(main()) if how == "acompletion" else litellm.completion(GPT, HI)
    return before, eventually(heard)


@program()
def a_cache(litellm, vendor):
    litellm.cache = litellm.caching.caching.Cache()
    vendor.answer("One.", "Two.")
    first, again = (litellm.completion(GPT, HI, caching=True) for _ in range(2))
    fresh = litellm.completion(GPT, HI, cache={"no-cache": True})
    return [*map(text, (first, again, fresh))], first.id == again.id, again._hidden_params["cache_hit"]


@program()
def a_budget(litellm, vendor):
    litellm.max_budget, litellm._current_cost = 1.0, 2.0
    with pytest.raises(litellm.BudgetExceededError):
        litellm.completion(GPT, HI)
    return vendor.posts


@program()
def a_handler_of_ones_own(litellm, vendor):
    class Parrot(litellm.CustomLLM):
        def completion(self, *_, messages, **__):
            return litellm.completion(model="gpt-4o", messages=messages, mock_response="Squawk.")

    litellm.custom_provider_map = [{"provider": "parrot", "custom_handler": Parrot()}]
    return text(litellm.completion("parrot/grey", HI))


@program()
def helpers(litellm, vendor):
    from_table = litellm.supports_function_calling(GPT), litellm.get_max_tokens(GPT), litellm.model_cost[GPT]["mode"]
    return from_table, litellm.embedding, litellm.Router, litellm.exceptions.RateLimitError


@pytest.mark.parametrize(("function", "arguments"), PROGRAMS)
def test_gives_the_same_under_both_imports(vendor, gateway, reset_settings, function, arguments):
    import litellm

    ours = function(exarch.litellm, vendor, *arguments)
    reset_settings()
    vendor.posts, vendor.strict = [], False  # its rules are for exarch's bodies, and litellm's own break some
    assert ours == function(litellm, vendor, *arguments)
