"""Marking the start that a request shares with others, for wires whose prompt cache is asked for with marks."""

from exarch.wire.prompt import Prompt, parts_of

MOST_MARKS = 4


def mark() -> dict[str, str]:
    return {"type": "ephemeral"}


def mark_shared_start(prompt: Prompt) -> None:
    """Put a `cache_control` where the shared part of the messages ends, splitting a text there if need be."""
    if not (shared := prompt.shared):
        return
    if shared.characters > 0 and shared.messages < len(prompt.messages):
        message, left = prompt.messages[shared.messages], shared.characters
        parts = parts_of(message)
        for at, part in enumerate(parts):
            if part["type"] != "text":  # an attachment may be this request's own
                break
            if left <= len(text := part["text"]):
                start, rest = text[:left], text[left:]
                if not start.strip():
                    break
                if rest.strip():  # a blank block is refused
                    parts[at : at + 1] = [{"type": "text", "text": start}, part | {"text": rest}]
                parts[at].setdefault("cache_control", mark())
                message["content"] = parts
                return
            left -= len(text)
    if shared.messages > 0:
        message = prompt.messages[min(shared.messages, len(prompt.messages)) - 1]
        if parts := parts_of(message):
            message["content"] = parts
        if ends := message.get("tool_calls") or parts:
            ends[-1].setdefault("cache_control", mark())
