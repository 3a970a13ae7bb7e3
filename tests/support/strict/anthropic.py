"""Anthropic's Messages."""

import re
from itertools import groupby

from tests.support.strict import schemas
from tests.support.strict.sdk_types import check_type, require

_ID = re.compile(r"[a-zA-Z0-9_-]+")
_ALWAYS_THINKS = re.compile(r"claude-(?:opus|sonnet)-5-5")


def check(body, model, *, headers=None, host=None):
    own = "claude" in model
    vertexs = {"model": model} if "anthropic_version" in body else {}
    check_type(
        {name: value for name, value in body.items() if name != "anthropic_version"} | vertexs,
        "anthropic",
        open_depth=not own,
    )
    require(body["messages"], "messages: at least one message is required")
    turns = _turns(body["messages"])
    system = _blocks(body.get("system") or [])
    everything = [*system, *(block for _, blocks in turns for block in blocks)]
    for block in everything:
        inner = (
            block.get("content") if block["type"] == "tool_result" and isinstance(block.get("content"), list) else []
        )
        texts = [each["text"] for each in (block, *inner) if each["type"] == "text"]
        require(all(map(str.strip, texts)), "text content blocks must contain non-whitespace text")
        require(not own or block["type"] != "thinking" or block["signature"], "Invalid `signature` in `thinking` block")
    marks = sum(bool(each.get("cache_control")) for each in (body, *everything, *body.get("tools", ())))
    require(marks <= 4, f"A maximum of 4 blocks with cache_control may be provided. Found {marks}.")
    _check_calls(turns, own=own)
    _check_schemas(body)
    if own:
        _check_thinking(body, model, headers)


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _turns(messages):
    """The API joins neighbours of one role."""
    for at, message in enumerate(messages):
        require(message["content"], f"messages.{at}: all messages must have non-empty content")
    grouped = groupby(messages, key=lambda message: message["role"])
    return [(role, [block for message in group for block in _blocks(message["content"])]) for role, group in grouped]


def _check_calls(turns, *, own):
    ids, unanswered = set(), []
    for at, (role, blocks) in enumerate(turns):
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        require(
            sorted(results) == sorted(unanswered), f"`tool_use` ids {unanswered} and `tool_result` ids {results} differ"
        )
        require(
            all(block["type"] == "tool_result" for block in blocks[: len(results)]),
            "`tool_result` blocks must come first",
        )
        unanswered = [block["id"] for block in blocks if block["type"] == "tool_use"]
        for call_id in unanswered:
            require(call_id not in ids, "`tool_use` ids must be unique")
            require(not own or _ID.fullmatch(call_id), f"tool_use.id: String should match pattern '^{_ID.pattern}$'")
            ids.add(call_id)
        if role == "assistant" and at < len(turns) - 1 and not unanswered:
            searches = {block["id"] for block in blocks if block["type"] == "server_tool_use"}
            require(searches <= {block.get("tool_use_id") for block in blocks}, "A server tool use has no result block")
        if role == "assistant" and own:
            require(blocks[-1]["type"] != "thinking", "The final block in an assistant message cannot be `thinking`.")
    require(not unanswered, f"`tool_use` ids were found without `tool_result` blocks immediately after: {unanswered}")


def _check_schemas(body):
    tools = [tool for tool in body.get("tools", ()) if "input_schema" in tool]
    for tool in tools:
        schemas.check_root(tool["input_schema"])
    strict = [tool["input_schema"] for tool in tools if tool.get("strict")]
    require(len(strict) <= 20, f"Too many strict tools ({len(strict)}). The maximum is 20.")
    form = body.get("output_config", {}).get("format")
    schemas.check_anthropic(strict + ([form["schema"]] if form else []))
    require(body.get("tools") or "tool_choice" not in body, "tool_choice may only be specified while providing tools")


def _check_thinking(body, model, headers):
    thinking = body.get("thinking", {})
    if thinking.get("type") == "enabled":
        require(
            1024 <= thinking["budget_tokens"] < body["max_tokens"],
            "budget_tokens must be from 1024 to below max_tokens",
        )
    if _ALWAYS_THINKS.search(model):
        require(
            thinking.get("type") not in ("disabled", "enabled"),
            f"thinking.type: {thinking.get('type')} is not supported",
        )
    if "block_binding" in thinking and headers is not None:
        require(
            "thinking-binding-controls" in headers.get("anthropic-beta", ""),
            "block_binding: Extra inputs are not permitted",
        )
