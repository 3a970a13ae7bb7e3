"""What each wire is sent."""

import copy
import json
from types import MappingProxyType

import pytest

from exarch import ConfigError, Request
from exarch.types.settings import EFFORT_LADDER
from tests.support.asking import ADD, HELLO, IMAGE, PDF, SCHEMA, USER, call, result
from tests.support.vendor import KEY

MARK = {"type": "ephemeral"}
EVERYTHING = {"system": "Be brief.", "tools": [ADD], "schema": SCHEMA, "tuning": {"effort": "high"}}


@pytest.mark.parametrize(
    ("protocol", "path", "header", "value"),
    [
        ("openai", "/v1/chat/completions", "authorization", f"Bearer {KEY}"),
        ("openai-responses", "/v1/responses", "authorization", f"Bearer {KEY}"),
        ("anthropic", "/v1/messages", "x-api-key", KEY),
        ("gemini", "/v1/models/test-model:streamGenerateContent?alt=sse", "x-goog-api-key", KEY),
    ],
)
def test_the_key_travels_once_in_the_wires_own_header(sent, vendor, protocol, path, header, value):
    sent(protocol)
    assert vendor.last.path == path
    assert {name: text for name, text in vendor.last.headers.items() if KEY in text} == {header: value}
    assert KEY not in vendor.last.text


@pytest.mark.parametrize("model", ["gpt-5.4", "gpt-99-future", "openai/gpt-oss"])
def test_chat(sent, model):
    assert sent("openai", model, **EVERYTHING) == {
        "model": model,
        "messages": [{"role": "system", "content": "Be brief."}, USER],
        "tools": [ADD],
        "reasoning_effort": "high",
        "response_format": {"type": "json_schema", "json_schema": {"name": "reply", "schema": SCHEMA, "strict": True}},
        "stream": True,
        "stream_options": {"include_usage": True},
    }


@pytest.mark.parametrize("model", ["gpt-6-luna", "gpt-99-future"])
def test_responses(sent, model):
    body = sent("openai-responses", model, search=True, **EVERYTHING)
    assert body.pop("prompt_cache_key")
    assert body == {
        "model": model,
        "instructions": "Be brief.",
        "input": [{"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Hi"}]}],
        "tools": [{"type": "function", "strict": False, **ADD["function"]}, {"type": "web_search"}],
        "reasoning": {"effort": "high", "summary": "auto"},
        "text": {"format": {"type": "json_schema", "name": "reply", "schema": SCHEMA, "strict": True}},
        "include": ["reasoning.encrypted_content"],
        "store": False,
        "stream": True,
    }


@pytest.mark.parametrize("model", ["claude-sonnet-5-5", "claude-opus-9", "claude-saga-7-4"])
def test_anthropic(sent, model):
    body = sent("anthropic", model, search=True, **EVERYTHING)
    assert body["system"] == [{"type": "text", "text": "Be brief.", "cache_control": MARK}]
    assert [tool["name"] for tool in body["tools"]] == ["add", "web_search"]
    assert body["tools"][0]["input_schema"] == SCHEMA
    assert body["thinking"]["type"] == "adaptive"
    assert body["output_config"] == {"effort": "high", "format": {"type": "json_schema", "schema": SCHEMA}}
    assert 8192 <= body["max_tokens"] <= 64_000
    assert "tool_choice" not in body


@pytest.mark.parametrize("model", ["gemini-3.8-flash", "gemini-9-future", "tuned-thing"])
def test_gemini(sent, model):
    body = sent("gemini", model, search=True, **EVERYTHING)
    assert body["systemInstruction"] == {"parts": [{"text": "Be brief."}]}
    assert body["contents"] == [{"role": "user", "parts": [{"text": "Hi"}]}]
    assert body["tools"][0]["functionDeclarations"][0]["name"] == "add"
    assert body["tools"][1] == {"googleSearch": {}}
    assert body["generationConfig"]["responseJsonSchema"] == SCHEMA
    assert body["generationConfig"]["thinkingConfig"] == {"thinkingLevel": "high", "includeThoughts": True}


@pytest.mark.parametrize("protocol", ["openai-responses", "anthropic"])
def test_a_server_that_may_ignore_the_format_gets_the_schema_in_its_prompt_too(sent, vendor, protocol):
    sent(protocol, "local-model", schema=SCHEMA)
    assert vendor.last.text.count("additionalProperties") == 2


def test_search_on_chat_is_refused(sent, vendor):
    with pytest.raises(ConfigError, match="Hosted search needs"):
        sent("openai", search=True)
    assert not vendor.posts


@pytest.mark.parametrize("effort", EFFORT_LADDER)
def test_every_rung_changes_the_request(sent, protocol, effort):
    assert sent(protocol, tuning={"effort": effort}) != sent(protocol)


@pytest.mark.parametrize(
    ("where", "model", "effort", "expected"),
    [
        ("@deepseek", "deepseek-flash", "none", {"thinking": {"type": "disabled"}}),
        ("@deepseek", "deepseek-flash", "medium", {"thinking": {"type": "enabled"}, "reasoning_effort": "high"}),
        ("@openrouter", "acme/model", "max", {"reasoning": {"effort": "max"}}),
        ("@qwen", "qwen3.8-max", "none", {"enable_thinking": False}),
        ("@xai", "grok-99", "low", {"reasoning": {"effort": "low", "summary": "auto"}}),
        ("anthropic", "claude-haiku-4-5", "high", {"thinking": {"type": "enabled", "budget_tokens": 4096}}),
        ("anthropic", "claude-saga-7", "minimal", {"output_config": {"effort": "low"}}),
        ("anthropic", "qwen3.8-flash", "none", {"thinking": {"type": "disabled"}}),
    ],
)
def test_each_service_gets_its_own_spelling_of_an_effort(sent, where, model, effort, expected):
    body = sent(where, model, tuning={"effort": effort})
    assert {name: body.get(name) for name in expected} == expected


def test_a_thinking_budget_stays_under_max_tokens(sent):
    body = sent("anthropic", "claude-haiku-4-5", tuning={"effort": "max", "max_tokens": 3000})
    assert 1024 <= body["thinking"]["budget_tokens"] < body["max_tokens"] == 3000
    with pytest.raises(ConfigError, match="max_tokens above 1024"):
        sent("anthropic", "claude-haiku-4-5", tuning={"effort": "low", "max_tokens": 500})


def test_tuning_is_sent(sent, vendor, protocol):
    sent(protocol, tuning={"temperature": 0.25, "top_p": 0.75, "max_tokens": 777})
    assert all(value in vendor.last.text for value in (":0.25", ":0.75", ":777"))


def test_a_setting_that_the_model_refuses_is_an_error_and_not_dropped(sent):
    with pytest.raises(ConfigError, match="temperature") as caught:
        sent("anthropic", "claude-sonnet-5-5", tuning={"temperature": 0.5})
    assert "litellm" not in str(caught.value)


@pytest.mark.parametrize(("model", "name"), [("gpt-6-luna", "max_completion_tokens"), ("llama", "max_tokens")])
def test_chat_spells_the_output_cap_as_the_model_wants(sent, model, name):
    assert [key for key in sent("openai", model, tuning={"max_tokens": 9}) if "tokens" in key] == [name]


@pytest.mark.parametrize(
    "options",
    [
        {"tool_choice": "required"},
        {"tool_choice": "none"},
        {"tool_choice": {"type": "function", "function": {"name": "add"}}},
        {"parallel_tool_calls": False},
        {"stop": ["END"]},
        {"seed": 7},
        {"top_k": 3},
        {"frequency_penalty": 0.5},
        {"user": "someone"},
        {"metadata": {"run": "1"}},
        {"verbosity": "low"},
        {"stream_options": {"include_obfuscation": False}},
        {"response_format": {"type": "json_object"}},
        {"never_heard_of": 1},
    ],
    ids=str,
)
def test_an_option_is_sent_or_refused_by_name(sent, protocol, options):
    plain = sent(protocol, system="JSON", tools=[ADD])
    try:
        assert sent(protocol, system="JSON", tools=[ADD], options=options) != plain
    except ConfigError as error:
        assert next(iter(options)) in str(error)


def test_max_completion_tokens_replaces_the_tunings_cap(sent, vendor, protocol):
    sent(protocol, tuning={"max_tokens": 777}, options=MappingProxyType({"max_completion_tokens": 555}))
    assert ":555" in vendor.last.text
    assert ":777" not in vendor.last.text


def test_a_schema_given_as_an_option_is_sent(sent, vendor, protocol):
    schema = SCHEMA | {"properties": {"rare_field": {"type": "string"}}, "required": ["rare_field"]}
    sent(protocol, options={"response_format": {"type": "json_schema", "json_schema": {"name": "x", "schema": schema}}})
    assert "rare_field" in vendor.last.text


def test_extra_body_merges_into_the_finished_body(sent):
    body = sent("gemini", tuning={"temperature": 0.5}, options={"extra_body": {"generationConfig": {"seed": 1}}})
    assert body["generationConfig"] == {"temperature": 0.5, "seed": 1}


@pytest.mark.parametrize("role", ["user", "tool"])
def test_images_and_pdfs_are_sent(sent, vendor, protocol, role):
    content = [{"type": "text", "text": "Look"}, IMAGE, PDF]
    before = [USER, {"role": "assistant", "tool_calls": [call()]}] if role == "tool" else []
    sent(protocol, transcript=[*before, result(content=content) if before else {"role": "user", "content": content}])
    assert all(vendor.last.text.count(part) == 1 for part in ("Look", "SU1BR0U=", "UERGUERG"))


def test_deepseek_refuses_a_pdf_and_gets_its_schema_in_the_prompt(sent):
    with pytest.raises(ConfigError, match="application/pdf"):
        sent("@deepseek", transcript=[{"role": "user", "content": [PDF]}])
    body = sent("@deepseek", schema=SCHEMA)
    assert body["response_format"] == {"type": "json_object"}
    assert '"required":["a"]' in body["messages"][0]["content"]


@pytest.mark.parametrize("role", ["system", "developer"])
def test_instructions_anywhere_in_the_transcript_are_sent_in_order(sent, vendor, protocol, role):
    turns = [(role, "one"), ("user", "two"), ("assistant", "three"), (role, "four"), ("user", "five"), (role, "six")]
    body = sent(protocol, transcript=[{"role": who, "content": f"<{text}>"} for who, text in turns], system="<zero>")
    told = str([body.get(field) for field in ("system", "systemInstruction", "instructions")]) + vendor.last.text
    places = [told.index(f"<{text}>") for text in ("zero", *(text for _, text in turns))]
    assert places == sorted(places)


@pytest.mark.parametrize(
    "shape",
    [
        {"oneOf": [{"type": "string"}, {"type": "integer"}]},
        {"type": "object", "additionalProperties": {"type": "integer"}},
        {"type": "integer", "enum": [1, 2]},
    ],
)
def test_gemini_gets_all_of_a_tools_schema(sent, shape):
    parameters = {"type": "object", "properties": {"x": shape}}
    body = sent("gemini", tools=[{"type": "function", "function": {"name": "f", "parameters": parameters}}])
    [declaration] = body["tools"][0]["functionDeclarations"]
    assert "parameters" not in declaration
    assert json.dumps(declaration["parametersJsonSchema"]).count("integer") == 1


def test_a_strict_tool_is_asked_for_as_one(sent, vendor, protocol):
    sent(protocol, tools=[{"type": "function", "function": ADD["function"] | {"strict": True}}])
    assert ('"VALIDATED"' if protocol == "gemini" else '"strict":true') in vendor.last.text


def test_gemini_gets_results_in_their_calls_order_and_as_valid_json(sent):
    turn = {"role": "assistant", "tool_calls": [call("first"), call("second")]}
    body = sent("gemini", transcript=[USER, turn, result("second", '{"mean": NaN}'), result("first", '{"mean": 1}')])
    responses = [part["functionResponse"]["response"] for part in body["contents"][2]["parts"]]
    assert responses == [{"content": '{"mean": 1}'}, {"content": '{"mean": NaN}'}]


def test_a_models_prefix_is_kept(sent, vendor, protocol):
    body = sent(protocol, "openai/gpt-oss")
    assert body.get("model") == "openai/gpt-oss" or "/openai%2Fgpt-oss:" in vendor.last.path


def test_the_cache_key_is_one_per_process_and_goes_only_where_it_is_taken(sent):
    keys = {where: sent(where).get("prompt_cache_key") for where in ("@openai", "@openrouter", "@xai", "@deepseek")}
    assert keys["@openai"] == keys["@openrouter"] is not None
    assert keys["@xai"] is keys["@deepseek"] is None


def test_a_session_name_stays_inside_its_header(sent, vendor):
    sent("@opencode-go", session="a\r\nx-evil: é")
    assert vendor.last.headers["x-opencode-session"] == "a%0D%0Ax-evil%3A%20%C3%A9"


def test_what_the_caller_gave_is_never_changed(any_provider, vendor):
    turn = {"role": "assistant", "content": "Hm ", "tool_calls": [call("a.b:1")]}
    transcript = [{"role": "user", "content": [IMAGE, PDF]}, turn, result("a.b:1", [IMAGE])]
    given = [transcript, "S", [ADD], False, SCHEMA, {"extra_body": {"a": {"b": 1}}}]
    before = copy.deepcopy(given)
    any_provider.complete(Request(*given))
    assert given == before
    any_provider.complete(HELLO)
    assert "add" not in vendor.last.text


def test_anthropic_is_told_of_a_tools_schema_that_it_cannot_take(sent):
    root = {"anyOf": [SCHEMA, {"type": "object"}]}
    tool = {"type": "function", "function": {"name": "f", "description": "Adds.", "parameters": root}}
    description = sent("anthropic", tools=[tool])["tools"][0]["description"]
    assert description.startswith("Adds.")
    assert json.loads(description.partition("Schema: ")[2]) == root


def test_an_earlier_refusal_stays_in_the_transcript(sent, protocol):
    refusal = {"role": "assistant", "content": None, "refusal": "I cannot."}
    assert "I cannot." in str(sent(protocol, transcript=[USER, refusal, USER]))
