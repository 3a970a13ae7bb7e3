"""OpenAI Chat Completions: the stream."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, ClassVar

from litellm.types.utils import Usage

from exarch._util import jsonio
from exarch.types.reply import Citation, StopReason
from exarch.types.request import Message
from exarch.types.tally import Tally
from exarch.wire.decoder import FILTERED, LENGTH, UNFINISHED, WHOLE, Decoder, Ending, ErrorFrame, Json, openai_tally

_FAILURES = {"error": "server_error", "insufficient_system_resource": "overloaded", "network_error": "server_error"}
_MORE_THAN_TEXT = frozenset({"error", "citations", "cost", "x_groq"})
_ERROR_KEYS = frozenset({"code", "message", "detail"})
_JOINED_DETAILS = {"reasoning.text": "text", "reasoning.summary": "summary"}


@dataclass
class _Call:
    id: str
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra: Json = field(default_factory=dict)

    def is_followed_by(self, call_id: str | None, name: str | None, arguments: str) -> bool:
        """Whether a fragment at this call's index begins another. Servers omit, repeat and vary indexes and ids."""
        if arguments.lstrip()[:1] not in ("{", "") and name in (None, "", self.name):
            return False
        if call_id and self.id and call_id != self.id:
            return bool(name or (self._is_whole() and not arguments))
        if not (name and self.name):
            return False
        if name != self.name:
            return bool(self.arguments or not self.id)  # or else it is the rest of the name
        if call_id or not self._is_whole():
            return False
        return not self.id or (arguments != "" and not _same_json(arguments, self.joined()))

    def _is_whole(self) -> bool:
        closed = bool(self.arguments) and self.arguments[-1].rstrip().endswith("}")
        return closed and isinstance(jsonio.decode_or_text(self.joined()), dict)

    def joined(self) -> str:
        """The arguments. Some servers begin with `{}`, send all of them so far each time, or end by repeating them."""
        pieces = self.arguments[1:] if self.arguments[1:] and self.arguments[0] == "{}" else self.arguments
        whole = "".join(pieces)
        if len(pieces) < 2 or not (last := pieces[-1]).startswith("{") or jsonio.decode_or_text(whole) is not whole:
            return whole
        return last if all(map(last.startswith, pieces)) or _same_json(last, "".join(pieces[:-1])) else whole


class ChatDecoder(Decoder):
    endings: ClassVar[dict[str, Ending]] = {
        **dict.fromkeys(
            ("stop", "tool_calls", "function_call", "end_turn", "stop_sequence", "eos", "eos_token"), WHOLE
        ),
        **dict.fromkeys(
            ("length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded"), LENGTH
        ),
        **dict.fromkeys(
            ("content_filter", "refusal", "safety", "sensitive", "recitation", "prohibited_content"), FILTERED
        ),
        **dict.fromkeys(("malformed_function_call", "malformed_response", "pause_turn"), UNFINISHED),
    }

    def __init__(self) -> None:
        super().__init__()
        self._calls: list[_Call] = []
        self._call_at: dict[object, _Call] = {}
        self._details: list[tuple[Json, list[str]]] = []
        self._reasoning_field: str | None = None
        self._running_usage: Json | None = None
        self._counted_at = self._fragments = 0
        self._counts_as_it_goes = False

    def shortcut(self, event: Json) -> str | None:
        choices = event.get("choices")
        if choices and not (self.finished or event.get("usage")) and _MORE_THAN_TEXT.isdisjoint(event):
            choice = choices[0]
            delta = choice.get("delta")
            if (
                delta
                and len(delta) == 1
                and not (choice.get("finish_reason") or choice.get("usage") or "error" in choice)
            ):
                text = delta.get("content")
                if type(text) is str:
                    return text
        return None

    @property
    def progress(self) -> int:
        return super().progress + self._fragments

    def read(self, event: Json) -> None:
        if "cost" in event:
            self.cost = event["cost"]
        if self.closed:
            return
        ended_at = self.progress if self.finished else None
        choices = event.get("choices")
        choice: Json = choices[0] if choices else {}
        reason = choice.get("finish_reason")
        if failure := _failure(event, choice):
            if reason and self.ending() == WHOLE:  # it takes back the earlier finish
                self.finished, self.usage = False, None
            elif self.finished:
                self.usage = event.get("usage") or self.usage
            raise ErrorFrame(failure)
        if delta := choice.get("delta"):
            self._read_delta(delta)
        elif (delta is None or reason) and jsonio.dig(choice, "message", "role") and not self.produced_output:
            self._read_delta(choice["message"])  # a server that sends its whole answer as one event
        if ended_at is not None and self.progress > ended_at:
            self.reopen()
        if reason:
            self._finish(reason, choice.get("native_finish_reason") or "")
            self.tier = event.get("service_tier")
        if usage := event.get("usage") or choice.get("usage") or (jsonio.dig(event, "x_groq", "usage")):
            self._counts_as_it_goes |= bool(self._running_usage) and self._counted_at < self.progress
            self._running_usage, self._counted_at = usage, self.progress
            if self.finished:
                self.usage = usage
        if "citations" in event and (sources := event.get("search_results") or event["citations"]):
            described = ({"url": source} if isinstance(source, str) else source for source in sources)
            self.citations = [Citation(s.get("url"), s.get("title"), s.get("snippet")) for s in described]

    def _finish(self, reason: str, upstreams: str) -> None:
        # A router says "tool_calls" or "stop" even where its upstream was cut off.
        if self.endings.get(reason.lower()) == WHOLE and self.endings.get(upstreams.lower(), WHOLE) != WHOLE:
            reason = upstreams
        if self.raw_stop is None or self.ending() == WHOLE:  # a repeated "stop" must not hide an earlier "length"
            self.raw_stop = reason
        self.finished = True

    def suspect_length(self) -> None:
        if self._calls and self.ending() == WHOLE:  # vLLM says "tool_calls", and may even close the arguments
            self.raw_stop = "length"

    def read_done(self) -> None:
        if not self.closed and (self.finished or self.produced_output or self._running_usage):
            # A count that more output followed is not the final one.
            self.finished, self.usage = True, self._running_usage if self._counted_at == self.progress else None
        self.closed = True

    def _read_delta(self, delta: Json) -> None:
        if text := delta.get(name := "reasoning_content") or delta.get(name := "reasoning"):
            self._reasoning_field = name
            self.think(text)
        for detail in delta.get("reasoning_details") or ():
            self._read_detail(detail, heard=bool(text))
        if not text and "reasoning_text" in delta:  # Copilot
            self.think(delta["reasoning_text"])
        if isinstance(content := delta.get("content"), list):
            for part in content:
                self._read_part(part)
        elif content:
            self.say(content)
        if refusal := delta.get("refusal"):
            self.refused = True
            self.say(refusal)
        for fragment in delta.get("tool_calls") or ():
            self._read_call(fragment)
        if function := delta.get("function_call"):  # the answer to a `functions` option
            self._read_call({"function": function})
        for note in delta.get("annotations") or ():
            if source := note.get("url_citation"):
                self.citations.append(Citation(source.get("url"), source.get("title"), source.get("content")))

    def _read_part(self, part: Json) -> None:
        """Mistral and Databricks send reasoning among the content's parts."""
        if part.get("type") not in ("thinking", "reasoning"):
            self.say(part.get("text"))
            return
        thought = part.get("thinking") or part.get("summary") or part.get("text")
        for piece in thought if isinstance(thought, list) else [{"text": thought}]:
            self.think(piece.get("text"))

    def _read_detail(self, detail: Json, *, heard: bool) -> None:
        """OpenRouter streams a reasoning block in fragments, and wants it back as one."""
        key = _JOINED_DETAILS.get(detail.get("type", ""))
        last = self._details[-1][0] if self._details else {}
        if not (
            key and all(last.get(same) == detail.get(same) for same in ("type", "index")) and not last.get("signature")
        ):
            self._details.append((dict(detail), []))
        block, pieces = self._details[-1]
        if key:
            block.update((name, value) for name, value in detail.items() if value)
            pieces.append(detail.get(key) or "")
            if not heard:
                self.think(pieces[-1])

    def _read_call(self, fragment: Json) -> None:
        index, call_id, function = fragment.get("index"), fragment.get("id"), fragment.get("function") or {}
        name, arguments = function.get("name"), function.get("arguments") or ""
        if not (arguments or name or call_id or "extra_content" in fragment):  # some servers pad text with blank calls
            return
        self.began_a_call = True
        if type(arguments) is not str:
            arguments = jsonio.encode(arguments).decode()
        call = self._call_at.get(index)
        if call is None and self._calls and not (call_id or name):
            call = self._calls[-1]
        if call_id and not name and not (call and call.id == call_id):
            call = next((known for known in self._calls if known.id == call_id), call)
        if call is None or ((call_id or name) and call.is_followed_by(call_id, name, arguments)):
            call = self._call_at[index] = _Call("")
            self._calls.append(call)
        call.id = call.id or call_id or ""
        if name and name != call.name:
            call.name += name
        self._fragments += bool(name or arguments)
        if arguments:
            call.arguments.append(arguments)
        if "extra_content" in fragment:  # Gemini's signature, on its compatible endpoint
            call.extra["extra_content"] = fragment["extra_content"]

    def ending(self) -> Ending:
        # Some servers give no reason, but count only a finished reply.
        if self.raw_stop is None and not self._counts_as_it_goes and self.tally():
            return StopReason.other, None
        return super().ending()

    def calls(self) -> list[Json]:
        ids = [call.id for call in self._calls]  # one that is used twice could not pair a call with its result
        return [
            {"id": ids.index(call.id) == at and call.id, "function": {"name": call.name, "arguments": call.joined()}}
            for at, call in enumerate(self._calls)
        ]

    def amend(self, message: Message) -> None:
        if self._reasoning_field == "reasoning_content":
            message["reasoning_content"] = "".join(self.thought)

    def blocks(self, *, whole: bool) -> list[Json] | None:
        back: dict[str, Any] = {}
        if self._details:
            back["reasoning_details"] = [
                block | {_JOINED_DETAILS[block["type"]]: "".join(pieces)} if pieces else block
                for block, pieces in self._details
            ]
        elif self._reasoning_field == "reasoning":  # servers that use this name may refuse the other
            back["reasoning"] = "".join(self.thought)
        if whole and any(call.extra for call in self._calls):
            back["tool_calls"] = [call.extra for call in self._calls]
        return [back] if back or self._reasoning_field else None

    def count(self, usage: Json) -> Tally | None:
        if not (type(usage.get("prompt_tokens")) is type(usage.get("completion_tokens")) is int):
            return None
        fields = ("prompt_tokens", "completion_tokens", "total_tokens", "prompt_tokens_details",
                  "prompt_cache_hit_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")  # fmt: skip
        tally = openai_tally(Usage(**{name: usage[name] for name in fields if usage.get(name) is not None}))
        tally.cache_read = tally.cache_read or usage.get("cached_tokens") or 0
        return tally


def _same_json(one: str, other: str) -> bool:
    return bool(jsonio.decode_or_text(one) == jsonio.decode_or_text(other))


def _failure(event: Json, choice: Json) -> Json | None:
    """The event as an error's body, if it is one."""
    if event.get("error") or (event.get("choices") is None and not _ERROR_KEYS.isdisjoint(event)):
        return event
    if choice.get("error"):
        return {**event, "error": choice["error"]}
    if not choice and jsonio.dig(event, "base_resp", "status_code"):  # MiniMax
        return event
    reason = choice.get("finish_reason")
    if reason in _FAILURES or ("x_groq" in event and jsonio.dig(event, "x_groq", "error")):
        cause = jsonio.dig(event, "x_groq", "error") or choice.get("native_finish_reason") or reason
        code = _FAILURES.get(reason or "", "server_error")
        return {**event, "error": {"code": code, "message": f"the reply ended with {cause}"}}
    return None
