"""A turn's function calls, from what its service sent."""

import zlib
from typing import Any

from exarch._util import jsonio
from exarch.types.reply import ToolCall
from exarch.types.request import MessageToolCall


class UnreadableCallError(Exception):
    pass


def checked_calls(calls: list[dict[str, Any]], position: int) -> tuple[list[ToolCall], list[MessageToolCall]]:
    """The calls as they are run, and as they are sent back. `position` keeps made-up ids apart from other turns'."""
    to_run: dict[str, ToolCall] = {}
    to_send = []
    for index, call in enumerate(calls):
        name = call["function"]["name"] or ""
        text, arguments = _arguments(call["function"].get("arguments"))
        if not (name and type(name) is str and isinstance(arguments, dict | None)):
            raise UnreadableCallError(f"the arguments of its call to {name!r} are not a whole JSON object")
        call_id = str(call.get("id") or "")
        if not call_id or call_id in to_run:  # an id that is used twice could not pair a call with its result
            call_id = f"call_{position}_{index}_{zlib.crc32(text.encode()):08x}"
        to_run[call_id] = ToolCall(call_id, name, arguments)
        to_send.append(MessageToolCall(id=call_id, type="function", function={"name": name, "arguments": text}))
    return list(to_run.values()), to_send


def _arguments(sent: object) -> tuple[str, Any]:
    """Their JSON and their value, from either."""
    text = sent.strip() if isinstance(sent, str) else "" if sent is None else jsonio.encode(sent).decode()
    value = jsonio.decode_or_text(text or "{}")
    if isinstance(value, str) and value != text:  # the server has encoded them twice
        return _arguments(value)
    return text if value else "{}", value
