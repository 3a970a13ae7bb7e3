"""Making room in a conversation that has outgrown its model's window."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from exarch._util import jsonio

_ATTACHMENT_WEIGHT = 6000  # as characters of text: an image's bytes say nothing of its tokens
_BOUND_TO_THE_PAST = ("native", "reasoning_content")


def _weight(message: Any) -> int:
    content = message.get("content")
    if isinstance(content, list):
        size = sum(len(part.get("text", "")) or _ATTACHMENT_WEIGHT for part in content)
    else:
        size = len(content or "")
    return size + len(jsonio.encode(message.get("tool_calls") or ""))


def older_half(history: Sequence[Any], beyond: int = 0) -> int:
    """How many messages make up the first `beyond` and the older half of the rest by size, in whole turns."""
    start = min(_preamble(history) + beyond, len(history))
    before = [0, *accumulate(map(_weight, history[start:]))]
    boundaries = [at for at in range(1, len(before) - 1) if history[start + at].get("role") == "user"]
    half = min(boundaries, key=lambda at: abs(before[at] - before[-1] / 2), default=len(history) - start)
    return start - _preamble(history) + half


def shed(history: Sequence[Any], count: int) -> list[Any]:
    """`history` without its first `count` messages. Leading system messages stay.

    Reasoning goes too: Claude binds it to all that came before, and refuses it once that has changed.
    """
    start = _preamble(history)
    cut = next((at for at in range(start + count, len(history)) if history[at].get("role") == "user"), len(history))
    kept = (*history[:start], *history[cut:])
    return [{key: value for key, value in message.items() if key not in _BOUND_TO_THE_PAST} for message in kept]


def _preamble(history: Sequence[Any]) -> int:
    others = (at for at, message in enumerate(history) if message.get("role") not in ("system", "developer"))
    return next(others, len(history))
