"""Corrections to the messages that litellm builds for Converse."""

import re
from collections.abc import Iterator

from exarch._util import jsonio
from exarch.wire.adapter import Json
from exarch.wire.anthropic.marks import place_marks
from exarch.wire.litellm_adapter import blocks_by_turn
from exarch.wire.prompt import parts_of

_TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


def correct(body: Json, turns: list[tuple[Json, list[Json] | None]], *, keeps_own_tools: bool) -> None:
    """It leaves each cache point as a mark on the block before it, for `place_cache_points`."""
    messages, remaining = body["messages"], iter(turns)
    if "system" in body:
        body["system"] = _with_marks(body["system"])
    for message in messages:
        message["content"] = _with_marks(message["content"])
        for result in filter(None, (block.get("toolResult") for block in message["content"])):
            if result["content"] == [{"text": ""}]:  # Converse takes no blank text, even here
                result["content"] = [{"text": "(empty)"}]
        if message["role"] == "assistant":
            message["content"] = [
                block
                for turn, native, built in blocks_by_turn(remaining, message["content"])
                for block in _replayed(turn, native, built, keeps_own_tools)
            ]
    if messages[0]["role"] != "user":
        messages.insert(0, {"role": "user", "content": [{"text": "."}]})
    # litellm names each by its bytes, at the cost of reading them all.
    for number, document in enumerate(_documents(messages), 1):
        document["name"] = f"Document {number}"


def with_thinking(turn: Json, thinking: list[Json]) -> list[Json]:
    """A turn's own blocks, from the Anthropic-shaped thinking that programs written for litellm send back."""
    reasoning = [
        {"reasoningText": {"text": block["thinking"], "signature": block["signature"]}}
        if block["type"] == "thinking"
        else {"redactedContent": block["data"]}
        for block in thinking
    ]
    texts = [{"text": part["text"]} for part in parts_of(turn)]
    return [
        *({"reasoningContent": each} for each in reasoning),
        *texts,
        *({"toolUse": {}} for _ in turn.get("tool_calls", ())),
    ]


def _replayed(turn: Json, native: list[Json] | None, built: list[Json], keeps_own_tools: bool) -> list[Json]:
    """litellm would reorder a turn's own blocks, encode redacted reasoning twice and respell a call's name."""
    uses = [block["toolUse"] for block in built if "toolUse" in block]
    for use, call in zip(uses, turn.get("tool_calls", ()), strict=True):
        if _TOOL_NAME.fullmatch(name := call["function"]["name"]):
            use["name"] = name
    if not native:
        return built
    blocks, calls = [], iter(uses)
    for block in native:
        if "toolResult" in block or jsonio.dig(block, "toolUse", "type"):
            blocks += [block] if keeps_own_tools else []
        else:
            blocks.append({"toolUse": next(calls)} if "toolUse" in block else block)
    if marks := [block["cache_control"] for block in built if "cache_control" in block]:
        blocks[-1]["cache_control"] = marks[-1]
    return blocks


def _documents(messages: list[Json]) -> Iterator[Json]:
    for message in messages:
        for block in message["content"]:
            inner = jsonio.dig(block, "toolResult", "content") or [block]
            yield from (each["document"] for each in inner if "document" in each)


def _with_marks(blocks: list[Json]) -> list[Json]:
    kept: list[Json] = []
    for block in blocks:
        if "cachePoint" not in block:
            kept.append(block)
        elif kept:
            kept[-1]["cache_control"] = block["cachePoint"]
    return kept


def place_cache_points(body: Json, adds_ours: bool, is_claude: bool, *, conversation: bool) -> None:
    """Where Anthropic's wire would have marks, as far as Converse takes a cache point after a block of that kind."""
    if adds_ours:
        place_marks({"system": body.get("system", []), "messages": body["messages"]}, conversation=conversation)
    may_precede = {"text", "image", "toolUse", "toolResult"} if is_claude else {"text"}
    for blocks in (body.get("system", []), *(message["content"] for message in body["messages"])):
        for at in reversed(range(len(blocks))):
            if (mark := blocks[at].pop("cache_control", None)) and may_precede.issuperset(blocks[at]):
                blocks.insert(at + 1, {"cachePoint": {**mark, "type": "default"}})


def resumes_a_turn_that_never_thought(messages: list[Json]) -> bool:
    """Such as one that another service began. With a budget, Claude refuses to start thinking in mid-turn."""
    return any("toolResult" in block for block in messages[-1]["content"]) and not any(
        "reasoningContent" in block for message in messages for block in message["content"]
    )
