"""Leaving the oldest turns out of what is sent, for as long as the model's window is too small for them."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

from exarch._util import jsonio
from exarch.errors import ContextOverflowError, ExarchError
from exarch.types.cancel import Cancel
from exarch.types.completer import Audience, Choice, Completer, Playback
from exarch.types.deltas import Retry
from exarch.types.request import Request
from exarch.types.settings import Tuning
from exarch.types.usage import humanize_tokens

log = logging.getLogger("exarch")
_ATTACHMENT_WEIGHT = 6000  # as characters of text: an image's bytes say nothing of its tokens
_BOUND_TO_THE_PAST = ("native", "reasoning_content")


@dataclass(frozen=True, slots=True)
class Shed:
    """How many messages after the leading system messages are left out, and the window that called for it."""

    count: int
    last: Any
    """The text of the last of them, which shows whether the transcript has been edited since."""
    choice: Choice | None
    window: int | None

    @classmethod
    def of(cls, history: Sequence[Any], count: int, choice: Choice | None, window: int | None) -> Shed:
        return cls(count, _content_before_cut(history, count), choice, window)

    def is_still_needed(self, history: Sequence[Any], completer: Completer) -> bool:
        if _content_before_cut(history, self.count) != self.last:
            return False
        if self.window and completer.window:
            return completer.window <= self.window
        return completer.choice == self.choice and completer.window == self.window


class Shedding:
    """One turn's completer. On an overflow it leaves out the older half of what it sent before, and tries once more."""

    def __init__(self, completer: Completer, history: int, count: int, too_few: int) -> None:
        """The first `history` messages are earlier turns. An earlier turn left out `too_few` and still did not fit."""
        self._completer, self._history, self._too_few = completer, history, too_few
        self.count = count
        self.grew = False

    @property
    def tuning(self) -> Tuning:
        return self._completer.tuning

    def play(self, request: Request, cancel: Cancel | None, audience: Audience) -> Playback:
        try:
            return (yield from self._completer.play(self._shortened(request), cancel, audience))
        except ContextOverflowError as overflow:
            already_read = audience is Audience.READER and overflow.reply and overflow.reply.text
            count = _older_half(request.transcript[: self._history], max(self.count, self._too_few))
            if self.grew or already_read or count <= self.count:
                raise
            cause = overflow.detached()
        self.count, self.grew = count, True
        log.warning(
            "The conversation no longer fits %s (window %s), so its oldest %d messages are left out.",
            self._completer.choice.model,
            humanize_tokens(self._completer.window),
            count,
        )
        yield Retry(cause)
        try:
            reply = yield from self._completer.play(self._shortened(request), cancel, audience)
        except ExarchError as error:
            error.usage += cause.usage
            raise
        reply.usage += cause.usage
        return reply

    def _shortened(self, request: Request) -> Request:
        if not self.count:
            return request
        history, turn = request.transcript[: self._history], request.transcript[self._history :]
        start = _preamble(history)
        kept = [*history[:start], *history[start + self.count :]]
        return replace(request, transcript=[*(without_reasoning(kept) if self.grew else kept), *turn])


def without_reasoning(history: Sequence[Any]) -> list[Any]:
    """Claude binds its reasoning to all that came before, and refuses it once that has changed."""
    return [{key: value for key, value in message.items() if key not in _BOUND_TO_THE_PAST} for message in history]


def _older_half(history: Sequence[Any], beyond: int) -> int:
    """How many messages make up the first `beyond` and the older half of the rest by size, in whole turns."""
    start = min(_preamble(history) + beyond, len(history))
    before = [0, *accumulate(map(_weight, history[start:]))]
    boundaries = [at for at in range(1, len(before) - 1) if _begins_a_turn(history, start + at)]
    half = min(boundaries, key=lambda at: abs(before[at] - before[-1] / 2), default=len(history) - start)
    return start - _preamble(history) + half


def _begins_a_turn(history: Sequence[Any], at: int) -> bool:
    return bool(history[at].get("role") == "user" and history[at - 1].get("role") != "tool")


def _weight(message: Any) -> int:
    content = message.get("content")
    if isinstance(content, list):
        size = sum(len(part.get("text", "")) or _ATTACHMENT_WEIGHT for part in content)
    else:
        size = len(content or "")
    return size + len(jsonio.encode(message.get("tool_calls") or ""))


def _content_before_cut(history: Sequence[Any], count: int) -> Any:
    """Of the first and the last message that are left out."""
    start = _preamble(history)
    return [message.get("content") for message in history[start : start + count : max(count - 1, 1)]]


def _preamble(history: Sequence[Any]) -> int:
    others = (at for at, message in enumerate(history) if message.get("role") not in ("system", "developer"))
    return next(others, len(history))
