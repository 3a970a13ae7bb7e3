"""Reading a transcript as exchanges, each a shape and the values that fill it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from pydantic_core import from_json

from exarch.types.request import SharedStart
from exarch.wire import checks
from exarch.wire.call_ids import CallIds
from exarch.wire.reuse.masking import PRIVATE, Kind, NotReusable, OpenCalls, answer, masked

_is_a_name = lru_cache(maxsize=1024)(checks.TOOL_NAME.fullmatch)


class Exchange:
    """An assistant turn and the messages up to the next one, or else the start of a transcript.

    No wire joins the messages of two exchanges, so each can be written by itself.
    """

    __slots__ = ("calls_before", "end", "shape", "start", "values")

    def __init__(self, start: int, calls_before: int) -> None:
        self.start = self.end = start
        self.calls_before = calls_before
        self.shape = ""
        """Equal for exchanges that differ in their values alone."""
        self.values: list[Any] = []
        """In the order that `masked` meets them. Arguments are there twice: as text, and parsed."""

    def absorb(self, following: Exchange) -> None:
        self.shape += f"|{following.shape}"
        self.values += following.values
        self.end = following.end


def read_exchanges(
    transcript: Sequence[Any], start: int, origin: str, ids: CallIds, shared: SharedStart | None
) -> list[Exchange]:
    """From `start` on. Past the transcript's own start, the first is empty unless an exchange began before it.

    The commonest messages have shortcuts, which give the values that `masked` would.
    """
    exchanges = [exchange := Exchange(start, len(ids.taken))]
    values, shape, answered = exchange.values, "", start > 0
    open_calls: OpenCalls = []
    split_at, split = (shared.messages, shared.characters) if shared and shared.characters else (-1, 0)

    def hide(kind: Kind, value: Any) -> Any:
        if kind == PRIVATE:
            return kind, value
        values.append(ids.take(value) if kind == "id" else value)
        if kind == "arguments":
            values.append(from_json(value))
        return kind, len(values), value[: value.index(",")] if kind == "attachment" else type(value).__name__

    for index, message in enumerate(transcript[start:], start):
        role, content, size = message["role"], message.get("content"), len(message)
        is_text = type(content) is str and content and not content.isspace()
        if index == split_at:
            halves = (content[:split], content[split:]) if is_text and size == 2 and role == "user" else ("",)
            if all(map(str.strip, halves)):
                values += halves
                shape, answered = f"{shape}split", True
                continue
            is_text = False
        calls = None
        if is_text and size == (3 if role == "tool" else 2):
            is_common = True
        else:
            calls = message.get("tool_calls")
            has_content = is_text or (content is None and "content" in message)
            if not (is_common := size == 3 and has_content and role == "assistant" and _are_common(calls)):
                message = checks.checked_message(message, origin)
                content, calls = message["content"], message.get("tool_calls")
        if role != "assistant":
            answered = role == "tool" or (role == "user" and bool(content))
        else:
            if answered and (content or calls):
                if open_calls:
                    raise NotReusable
                exchange.shape, exchange.end = shape, index
                exchanges.append(exchange := Exchange(index, len(ids.taken)))
                values, shape = exchange.values, ""
            answered = False
        if not is_common:
            shape += repr(masked(message, hide, open_calls, split if index == split_at else 0))
            continue
        if is_text:
            values.append(content)
            shape += f"{role}{answer(open_calls, message['tool_call_id'])}" if role == "tool" else role
        if calls:
            shape += f"+{len(calls)}" if is_text else f"calls+{len(calls)}"
            for call in calls:
                arguments = call["function"]["arguments"]
                if type(parsed := from_json(arguments, allow_inf_nan=False)) is not dict:
                    raise NotReusable
                open_calls.append((call["id"], len(values)))
                values += (ids.take(call["id"]), call["function"]["name"], arguments, parsed)
    if open_calls:
        raise NotReusable
    exchange.shape, exchange.end = shape, len(transcript)
    return exchanges


def _are_common(calls: Any) -> bool:
    if type(calls) is not list:
        return False
    for call in calls:
        function = call["function"]
        if "cache_control" in call or type(arguments := function.get("arguments")) is not str or not arguments:
            return False
        if not (call["id"] and type(call["id"]) is str and _is_a_name(function["name"])):
            return False
    return bool(calls)
