"""What every wire's stream has in common: its text, its ending and the reply made of them."""

from __future__ import annotations

import logging
import zlib
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from exarch._util import jsonio
from exarch.types.deltas import Say, Think
from exarch.types.reply import Citation, CutKind, CutShort, Reply, StopReason, ToolCall
from exarch.types.request import Message, MessageToolCall
from exarch.types.tally import Tally
from exarch.types.usage import Usage
from exarch.wire import native

log = logging.getLogger("exarch")
Json = dict[str, Any]
Ending = tuple[StopReason, CutKind | None]
WHOLE: Ending = (StopReason.end, None)
LENGTH: Ending = (StopReason.length, "length")
FILTERED: Ending = (StopReason.refusal, "filtered")
UNFINISHED: Ending = (StopReason.other, "unfinished")
MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError, ArithmeticError)
"""What reading an event of the wrong shape can raise."""
_STOPPED_TO_CALL = ("tool_calls", "function_call", "tool_use")
_LIST_PRICE_TIERS = (None, "default", "standard", "auto", "on_demand")


class ErrorFrame(Exception):
    """The stream carried an error, which is this exception's one argument."""


class Decoder(ABC):
    """Reads one attempt's events."""

    endings: ClassVar[Mapping[str, Ending]]
    """What each raw stop reason means. One that is not here never passes as a whole reply."""

    def __init__(self) -> None:
        self.said: list[str] = []
        self.thought: list[str] = []
        self.pending: list[Say | Think] = []
        """Deltas from `read`, for the stream loop to take."""
        self.finished = False
        """The wire's terminal event has come."""
        self.closed = False
        """Nothing that follows can belong to this reply."""
        self.outran_its_finish = False
        """Output came after a finish reason, so from this server only the end of the stream is an ending."""
        self.raw_stop: str | None = None
        self.refused = False
        self.began_a_call = False
        self.began_other_work = False
        """Such as a search, or reasoning that is not shown."""
        self.citations: list[Citation] = []
        self.usage: Json | None = None
        """Set only once it is final."""
        self.cost: object = None
        self.tier: object = None

    @abstractmethod
    def shortcut(self, event: Json) -> str | None:
        """The text of an event that carries answer text and nothing else. The caller appends it to `said`."""

    @abstractmethod
    def read(self, event: Json) -> None:
        """Take any event, text included."""

    def read_done(self) -> None:
        """Take `[DONE]`, which only Chat Completions gives a meaning of its own."""
        self.closed = True

    @property
    def progress(self) -> int:
        """Grows with each piece of output."""
        return len(self.said) + len(self.thought)

    def reopen(self) -> None:
        """Output has followed a finish reason."""
        self.finished, self.outran_its_finish, self.usage = False, True, None

    @abstractmethod
    def calls(self) -> list[Json]:
        """The turn's function calls, OpenAI-shaped. An id may be missing."""

    @abstractmethod
    def blocks(self, *, whole: bool) -> list[Json] | None:
        """The turn's native blocks, without calls unless it is `whole`. None if the plain message says it all."""

    @abstractmethod
    def count(self, usage: Json) -> Tally | None: ...

    def ending(self) -> Ending:
        return self.endings.get((self.raw_stop or "").lower(), UNFINISHED)

    def suspect_length(self) -> None:  # noqa: B027
        """The reply used all the room that it had, whatever its server says."""

    def amend(self, message: Message) -> None:  # noqa: B027
        """Add to the finished message."""

    def say(self, text: object) -> None:
        if text:
            self.said.append(delta_text := _text(text))
            self.pending.append(Say(delta_text))

    def think(self, text: object) -> None:
        if text:
            self.thought.append(delta_text := _text(text))
            self.pending.append(Think(delta_text))

    def unknown(self, kind: object) -> None:
        log.debug("Ignored an event of the unknown type %.80r.", kind)

    @property
    def produced_output(self) -> bool:
        return bool(self.said or self.thought or self.began_a_call or self.began_other_work)

    def tally(self) -> Tally | None:
        """What the service counted, or None if it gave no final count that makes sense."""
        if not self.usage:
            return None
        try:
            tally = self.count(self.usage)
        except MISSHAPEN:
            return None
        # Gateways put a zero for what they did not count.
        if tally is None or not tally.input or (not tally.output and (self.said or self.thought or self.began_a_call)):
            return None
        counts = (tally.input, tally.output, tally.cache_read, tally.cache_write, tally.searches or 0, tally.free_input)
        if not all(type(count) is int and 0 <= count < 2**53 for count in counts):
            return None
        tally.stated_cost = _stated_cost(self.usage, self.cost)
        tally.list_price &= self.tier in _LIST_PRICE_TIERS and not _has_media_tokens(self.usage)
        tally.reasoned = bool(self.thought)
        return tally

    def reply(self, usage: Usage, origin: str, position: int) -> Reply[Any]:
        """The finished reply. `position` is its place in the transcript, which keeps made-up call ids apart."""
        stop, cut = self.ending()
        if cut == "length" and self.began_a_call:
            cut = "arguments"
        cut_short = CutShort(cut, f"the service stopped it ({self.raw_stop or 'no reason given'})") if cut else None
        if self.raw_stop in _STOPPED_TO_CALL and not self.began_a_call:
            stop, cut_short = StopReason.other, CutShort("unfinished", "it stopped for a tool call that never came")
        calls: list[ToolCall] = []
        sent_back: list[MessageToolCall] = []
        for index, call in enumerate(() if cut else self.calls()):  # a cut-off turn's calls are never run
            name, text = _text(call["function"]["name"] or ""), (call["function"].get("arguments") or "").strip()
            arguments = jsonio.decode_or_text(text or "{}")
            text = text if arguments else "{}"
            if not (name and isinstance(arguments, dict | None)):
                cut_short = CutShort("arguments", f"the arguments of its call to {name!r} are not a whole JSON object")
                calls, sent_back, stop = [], [], StopReason.other
                break
            call_id = str(call.get("id") or f"call_{position}_{index}_{zlib.crc32(text.encode()):08x}")
            calls.append(ToolCall(call_id, name, arguments))
            sent_back.append(MessageToolCall(id=call_id, type="function", function={"name": name, "arguments": text}))
        text = "".join(self.said)
        message: Message = {"role": "assistant", "content": text}
        if calls:
            message["tool_calls"], stop = sent_back, StopReason.tool_calls
            message["content"] = text or None
        elif self.refused and not cut_short:
            stop = StopReason.refusal
        self.amend(message)
        if (blocks := self.blocks(whole=not cut_short)) is not None:
            native.attach(message, blocks, origin)
        citations = list(dict.fromkeys(self.citations)) if self.citations else []
        return Reply(
            text, message, stop, usage, None, "".join(self.thought), calls, citations, cut_short, self.raw_stop
        )


def _text(value: object) -> str:
    if type(value) is not str:
        raise TypeError(f"text was expected, not {type(value).__name__}")
    return value


def openai_tally(counted: Any) -> Tally:
    """From litellm's Usage, in which the prompt includes the cache's share."""
    details = counted.prompt_tokens_details
    prompt = counted.prompt_tokens
    # xAI, and Gemini's compatible endpoint, leave reasoning out of the output but not out of the total.
    output = max(counted.completion_tokens, (counted.total_tokens or 0) - prompt)
    cached = vars(details) if details else {}
    return Tally(prompt, output, cached.get("cached_tokens") or 0, cached.get("cache_creation_tokens") or 0)


def _has_media_tokens(usage: Json) -> bool:
    """Sound, and images that the model made, have rates of their own."""
    for name, details in usage.items():
        made = name.startswith(("completion", "output", "candidates"))
        if isinstance(details, dict) and (details.get("audio_tokens") or (made and details.get("image_tokens"))):
            return True
        for share in details if isinstance(details, list) else ():
            if jsonio.dig(share, "modality") in (("AUDIO", "IMAGE") if made else ("AUDIO",)):
                return True
    return False


def _stated_cost(usage: Json, beside: object) -> float | None:
    """The dollars that the reply itself says it cost, in each vendor's way of saying so."""
    cost = usage.get("cost", beside)
    if cost is None:
        ticks = _amount(usage.get("cost_in_usd_ticks"))
        return None if ticks is None else ticks / 1e10
    total = _amount(cost.get("total_cost") if isinstance(cost, dict) else cost)
    if total is not None and usage.get("is_byok"):  # then `cost` is only the router's fee
        upstream = _amount(jsonio.dig(usage, "cost_details", "upstream_inference_cost"))
        return None if upstream is None else total + upstream
    return total


def _amount(value: Any) -> float | None:
    try:
        return amount if value is not None and 0 <= (amount := float(value)) < 1e18 else None
    except (TypeError, ValueError, OverflowError):
        return None
