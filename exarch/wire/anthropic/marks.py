"""Cache marks in a finished body. litellm loses a message's own mark on lists and on turns with only calls."""

from exarch.wire.adapter import Json
from exarch.wire.cache_marks import MOST_MARKS, mark

_UNMARKABLE = ("thinking", "redacted_thinking")


def last_markable(blocks: list[Json]) -> Json | None:
    return next((block for block in reversed(blocks) if block.get("type") not in _UNMARKABLE), None)


def place_marks(body: Json, *, conversation: bool) -> None:
    """Add exarch's marks to those that the body has, as far as the vendor's rules leave room."""
    tools, system, messages = body.get("tools", []), body.get("system", []), body["messages"]
    blocks = [*tools, *system, *(block for message in messages for block in message["content"])]
    for block in blocks:
        if block.get("type") == "tool_result" and isinstance(block["content"], list):
            for inner in block["content"]:  # a mark is refused there
                if "cache_control" in inner:
                    block["cache_control"] = inner.pop("cache_control")
    marked = [block for block in blocks if block.get("cache_control")]
    room = MOST_MARKS - ("cache_control" in body)
    for block in marked[:-room]:  # a later mark covers all before it
        del block["cache_control"]
    room -= len(marked)

    # With two anchors in the messages, a tail that diverges still finds a cached prefix.
    anchors = [last_markable(message["content"]) for message in messages[-2:]] if conversation else []
    start = system or ([] if conversation else tools)
    wanted = [*anchors[-1:], *start[-1:], *anchors[:-1]]
    # A mark that lasts longer may not follow one of ours.
    lasting = [at for at, block in enumerate(blocks) if (block.get("cache_control") or {}).get("ttl", "5m") != "5m"]
    allowed = {id(block) for block in blocks[max(lasting, default=0) :]}
    for anchor in wanted:
        if anchor and room > 0 and id(anchor) in allowed and not anchor.get("cache_control"):
            anchor["cache_control"] = mark()
            room -= 1
