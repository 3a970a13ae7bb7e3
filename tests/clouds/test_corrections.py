"""What litellm's classes get wrong for the clouds. When one of these fails, its correction can go."""

import copy

import pytest

from exarch.wire import loader

HELLO = {"role": "user", "content": "Hello"}
CLAUDE, NOVA = "us.anthropic.claude-sonnet-4-5-20250929-v1:0", "us.amazon.nova-pro-v1:0"
CALL = {"id": "a", "type": "function", "function": {"name": "_look", "arguments": "{}"}}
LOOP = [HELLO, {"role": "assistant", "tool_calls": [CALL]}, {"role": "tool", "tool_call_id": "a", "content": "42"}]
TOOLS = [{"type": "function", "function": {"name": "_look", "parameters": {"type": "object"}}}]
FORMAT = {"type": "json_schema", "json_schema": {"schema": {"type": "object"}}}


@pytest.fixture(autouse=True)
def litellm():
    """As exarch loads it, with nothing fetched."""
    loader.load()


def converse(model, messages=(HELLO,), **options):
    from exarch.wire.bedrock.adapter import BedrockAdapter

    config = BedrockAdapter.config
    params = config.map_openai_params(copy.deepcopy(options), {}, model, False)
    return str(config.transform_request(model, copy.deepcopy(list(messages)), params, {}, {}))


def test_converse_sends_claudes_thinking_to_llama():
    assert "budget_tokens" in converse("meta.llama3-1-8b-instruct-v1:0", reasoning_effort="low")


def test_converse_flattens_calls_when_no_tool_is_offered():
    assert "toolUse" not in converse(CLAUDE, LOOP)


def test_converse_renames_a_tool():
    assert "a_look" in converse(CLAUDE, LOOP, tools=TOOLS)


def test_converse_makes_novas_schema_a_tool():
    assert "json_tool_call" in converse(NOVA, response_format=FORMAT)


def test_converse_drops_options():
    assert converse(NOVA, tools=TOOLS, seed=1, parallel_tool_calls=False) == converse(NOVA, tools=TOOLS)


def test_converse_cannot_choose_no_tool():
    with pytest.raises(Exception, match="tool_choice=none"):
        converse(CLAUDE, tools=TOOLS, tool_choice="none")


def test_claude_on_vertex_gets_no_version():
    from exarch.wire.vertex.adapter import VertexClaudeAdapter

    assert "anthropic_version" not in VertexClaudeAdapter.config.transform_request(
        "claude-sonnet-5-5", [HELLO], {}, {}, {}
    )
