"""Each test shows litellm needing one of exarch's corrections. When one fails, remove that correction.

They call litellm as the wires would if they trusted it.
"""

import copy
from types import SimpleNamespace

import pytest

from exarch.wire import loader
from tests.support.asking import ADD, IMAGE, SCHEMA, USER, call, result

FORMAT = {"type": "json_schema", "json_schema": {"name": "x", "schema": SCHEMA}}


@pytest.fixture
def wires():
    """The wires' modules, and through them litellm."""
    loader.load()
    from exarch.wire.anthropic import adapter as anthropic
    from exarch.wire.chat import adapter as chat
    from exarch.wire.gemini import adapter as gemini
    from exarch.wire.responses import adapter as responses

    return SimpleNamespace(anthropic=anthropic, chat=chat, gemini=gemini, responses=responses)


@pytest.fixture
def claude(wires):
    def build(model="claude-saga-7", messages=(USER,), **asked):
        config = wires.anthropic.AnthropicAdapter.config
        return config.transform_request(
            model, list(messages), config.map_openai_params(asked, {}, model, False), {}, {}
        )

    return build


@pytest.fixture
def gemini(wires):
    def build(model="gemini-3.8-flash", messages=(USER,), **asked):
        params = wires.gemini.GeminiAdapter.config.map_openai_params(copy.deepcopy(asked), {}, model, False)
        return wires.gemini.transform_request_body(list(messages), model, params, "gemini", {}, None)

    return build


def tool(parameters):
    return {"type": "function", "function": {"name": "f", "parameters": parameters}}


def test_a_models_prefix_is_taken_for_a_provider(wires, monkeypatch):
    from litellm.integrations.anthropic_cache_control_hook import AnthropicCacheControlHook

    resolved = []
    monkeypatch.setattr(AnthropicCacheControlHook, "_resolve_provider", lambda name, *_: resolved.append(name))
    wires.chat._GENERIC.transform_request("acme/model", [USER], {}, {}, {})
    assert "acme/model" in resolved


def test_the_beta_table_is_downloaded_on_first_use(wires, claude, monkeypatch):
    betas, asked = wires.anthropic.betas, []
    table = betas.loaded_beta_headers_config()
    monkeypatch.setattr(betas, "_BETA_HEADERS_CONFIG", None)
    monkeypatch.setattr(betas, "get_beta_headers_config", lambda url: asked.append(url) or table)
    claude()
    assert asked


def test_chat_strips_a_callers_cache_mark(wires):
    marked = {"role": "user", "content": [{"type": "text", "text": "Hi", "cache_control": {"type": "ephemeral"}}]}
    assert "cache_control" not in str(wires.chat._GENERIC.transform_request("model", [marked], {}, {}, {}))


def test_chat_leaves_max_tokens_as_it_is_for_a_reasoning_model(wires):
    assert "max_tokens" in wires.chat._GENERIC.transform_request("gpt-6-luna", [USER], {"max_tokens": 9}, {}, {})


def test_the_chunk_parser_swallows_an_error_frame(wires):
    parser = wires.chat._GENERIC.get_model_response_iterator(None, True)
    assert not any(choice.delta.content for choice in parser.chunk_parser({"code": 429, "message": "Slow"}).choices)


@pytest.mark.parametrize("reason", ["MALFORMED_FUNCTION_CALL", "insufficient_system_resource", "brand_new"])
def test_an_unfinished_reply_is_called_stop(wires, reason):
    from litellm.litellm_core_utils.core_helpers import map_finish_reason

    assert map_finish_reason(reason) == "stop"


@pytest.mark.filterwarnings("ignore::UserWarning")  # pydantic's, on litellm's types
def test_a_stream_with_no_ending_is_given_one(wires):
    import litellm

    chunk = litellm.ModelResponseStream(model="gpt-4o", choices=[{"delta": {"role": "assistant", "content": "So"}}])
    assert litellm.stream_chunk_builder([chunk], messages=[USER]).choices[0].finish_reason == "stop"


def test_an_errors_body_is_cut_down(wires):
    with pytest.raises(Exception, match="Bad") as caught:
        wires.responses._GENERIC.get_error_class('{"error": {"message": "Bad"}, "id": 1}', 400, {})
    assert "id" not in caught.value.body


def test_anthropics_default_cap_for_an_unknown_model_is_too_high(claude):
    assert claude("qwen3.8-flash")["max_tokens"] > 64_000


def test_anthropic_forces_a_tool_for_an_unknown_models_schema(claude):
    assert claude("qwen3.8-flash", response_format=FORMAT)["tools"][0]["name"] == "json_tool_call"


def test_anthropic_gives_an_unknown_claude_a_budget(claude):
    assert claude("claude-saga", reasoning_effort="high")["thinking"]["type"] == "enabled"


def test_anthropics_budget_can_be_above_the_cap(claude):
    assert claude("claude-haiku-4-5", reasoning_effort="max", max_tokens=2000)["thinking"]["budget_tokens"] > 2000


def test_anthropic_drops_options_and_an_effort_of_none(claude):
    assert claude("qwen3.8-flash", seed=1, top_k=2, reasoning_effort="none") == claude("qwen3.8-flash")


def test_anthropic_loses_the_mark_on_a_turn_with_only_calls(claude):
    turn = {"role": "assistant", "tool_calls": [call()], "cache_control": {"type": "ephemeral"}}
    assert "cache_control" not in str(claude(messages=[USER, turn, result()], tools=[ADD]))


def test_anthropic_drops_a_native_call_given_as_content(claude):
    blocks = [{"type": "tool_use", "id": "call_1", "name": "add", "input": {}}, {"type": "text", "text": "Hm"}]
    assert "call_1" not in str(claude(messages=[USER, {"role": "assistant", "content": blocks}, USER]))


def test_anthropic_writes_words_into_an_empty_turn(claude):
    assert "Empty message" in str(claude(messages=[USER, {"role": "assistant", "content": ""}, USER]))


def test_anthropic_does_not_release_stale_thinking(claude):
    assert "block_binding" not in claude("claude-sonnet-5-5", reasoning_effort="high")["thinking"]


def test_a_developer_message_is_not_moved(wires):
    from exarch.wire.litellm_adapter import place_mid_conversation_system as place

    messages = [USER, {"role": "developer", "content": "Note"}]
    assert list(place(messages, supports_mid_conversation_system=False)) == messages


def test_gemini_folds_an_unknown_models_system_prompt_into_the_text(gemini):
    assert "system_instruction" not in gemini("tuned-thing", [{"role": "system", "content": "S"}, USER])


def test_geminis_ladder_raises_above_high(gemini):
    with pytest.raises(Exception, match="xhigh"):
        gemini(reasoning_effort="xhigh")


def test_gemini_drops_search_beside_tools(gemini):
    assert "googleSearch" not in str(gemini("gemini-2.5-pro", tools=[tool({})], web_search_options={}))


@pytest.mark.parametrize("asked", [{"parallel_tool_calls": False}, {"top_k": 3}, {"user": "me"}], ids=str)
def test_gemini_drops_options(gemini, asked):
    assert gemini(**asked) == gemini()


def test_gemini_cuts_down_a_tools_schema(gemini):
    schema = {"type": "object", "properties": {"x": {"oneOf": [{"type": "boolean"}, {"type": "integer"}]}}}
    assert "boolean" not in str(gemini(tools=[tool(schema)]))


def test_anthropic_drops_a_union_at_the_root_of_a_tools_schema(claude):
    assert "integer" not in str(claude(tools=[tool({"anyOf": [SCHEMA]})]))


def test_gemini_sends_on_a_nan_in_a_result(gemini):
    messages = [USER, {"role": "assistant", "tool_calls": [call()]}, result(content='{"mean": NaN}')]
    assert "'mean': nan" in str(gemini(messages=messages))


def test_a_tools_strict_is_dropped(claude, gemini):
    def strict():
        return [{"type": "function", "function": {"name": "f", "parameters": dict(SCHEMA), "strict": True}}]

    assert "strict" not in str(claude(tools=strict()))
    assert "toolConfig" not in gemini(tools=strict())


def test_gemini_hides_a_signature_in_a_calls_id(wires):
    part = {"functionCall": {"name": "f", "args": {}}, "thoughtSignature": "SIGNED"}
    assert "SIGNED" in wires.gemini.GeminiAdapter.config._transform_parts([part], 0, False)[1][0]["id"]


def test_responses_leaves_strict_null(wires):
    assert wires.responses._bridge._convert_tools_to_responses_format([ADD])[0]["strict"] is None


def test_responses_neither_turns_off_storing_nor_asks_for_encrypted_reasoning(wires):
    config, settings = wires.responses._GENERIC, wires.responses._SETTINGS
    assert not config.transform_responses_api_request("gpt-6-luna", [], {}, settings, {}).keys() & {"store", "include"}


def test_responses_swaps_a_short_call_id(wires):
    from litellm.responses.litellm_completion_transformation.transformation import (
        LiteLLMCompletionResponsesConfig as Bridge,
    )

    item = SimpleNamespace(id="fc_long", call_id="call_1", name="f", arguments="{}")
    assert Bridge.convert_response_function_tool_call_to_chat_completion_tool_call(item)["id"] == "fc_long"


def test_anthropic_invents_a_tool_for_a_transcript_with_calls(claude):
    assert claude(messages=[USER, {"role": "assistant", "tool_calls": [call()]}, result()])["tools"]


def test_anthropic_loses_one_of_two_calls_that_share_an_id(claude):
    turn = {"role": "assistant", "tool_calls": [call(arguments='{"a":1}'), call(arguments='{"a":2}')]}
    assert len(claude(messages=[USER, turn, result(), result()], tools=[ADD])["messages"][1]["content"]) == 1


def test_anthropic_leaves_a_mark_inside_a_result(claude):
    marked = [{"type": "text", "text": "42", "cache_control": {"type": "ephemeral"}}]
    messages = [USER, {"role": "assistant", "tool_calls": [call()]}, result(content=marked)]
    assert claude(messages=messages, tools=[ADD])["messages"][2]["content"][0]["content"] == marked


def test_anthropic_asks_for_a_budget_in_a_turn_that_never_thought(claude):
    messages = [USER, {"role": "assistant", "tool_calls": [call()]}, result()]
    assert "thinking" in claude("claude-haiku-4-5", messages, tools=[ADD], reasoning_effort="low")


def test_gemini_mixes_its_spellings(gemini):
    assert {"system_instruction", "generationConfig"} <= gemini(
        messages=[{"role": "system", "content": "S"}, USER], seed=1
    ).keys()


def test_responses_drops_a_turns_own_items(wires):
    turn = {"role": "assistant", "content": "Found.", "phase": "commentary"}
    assert "commentary" not in str(wires.responses._bridge.convert_chat_completion_messages_to_responses_api([turn]))


@pytest.fixture
def host(wires):
    import litellm

    return lambda name: litellm.ProviderConfigManager.get_provider_chat_config("new", litellm.LlmProviders(name))


def test_a_host_makes_a_schema_a_forced_tool(host):
    assert "json_tool_call" in str(host("groq").map_openai_params({"response_format": FORMAT}, {}, "new", False))


def test_a_host_drops_an_effort_for_a_model_that_it_does_not_know(host):
    assert not host("cerebras").map_openai_params({"reasoning_effort": "low"}, {}, "new", False)


def test_a_host_changes_a_temperature(host):
    assert host("moonshot").map_openai_params({"temperature": 1.5}, {}, "new", False) == {"temperature": 1}


def test_a_host_drops_an_image_for_a_model_that_it_does_not_know(host):
    shown = {"role": "user", "content": [{"type": "text", "text": "Look"}, IMAGE]}
    assert "base64" not in str(host("deepseek").transform_request("new", [shown], {}, {}, {}))


def test_a_host_leaves_an_image_in_a_result(host):
    settings = {"api_base": "http://gateway.invalid"}
    body = host("huggingface").transform_request("new", [result(content=[IMAGE])], {}, settings, {})
    assert [message["role"] for message in body["messages"]] == ["tool"]
