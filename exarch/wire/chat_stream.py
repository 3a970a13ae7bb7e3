"""OpenAI Chat Completions: the stream."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, ClassVar

from litellm.types.utils import Usage

from exarch import jsonio
from exarch.messages import Message
from exarch.reply import Citation, StopReason
from exarch.usage import Tally
from exarch.wire.decoder import FILTERED, LENGTH, WHOLE, Decoder, Ending, ErrorFrame, Json, openai_tally

_FAILURES = {"error": "server_error", "insufficient_system_resource": "overloaded", "network_error": "server_error"}
_MORE_THAN_TEXT = frozenset({"error", "citations", "cost", "x_groq"})
_JOINED_DETAILS = {"reasoning.text": "text", "reasoning.summary": "summary"}


@dataclass
class _Call:
    id: str
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra: Json = field(default_factory=dict)


class ChatDecoder(Decoder):
    endings: ClassVar[dict[str, Ending]] = {
        **dict.fromkeys(
            ("stop", "tool_calls", "function_call", "end_turn", "stop_sequence", "eos", "eos_token"), WHOLE
        ),
        **dict.fromkeys(("length", "max_tokens", "model_length", "model_context_window_exceeded"), LENGTH),
        **dict.fromkeys(("content_filter", "refusal", "safety", "sensitive"), FILTERED),
    }

    def __init__(self) -> None:
        super().__init__()
        self._calls: list[_Call] = []
        self._call_at: dict[object, _Call] = {}
        self._details: list[tuple[Json, list[str]]] = []
        self._reasoning_field: str | None = None
        self._running_usage: Json | None = None
        self._counted_at = self._fragments = 0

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
        if event.get("error") or (choices is None and ("code" in event or "message" in event or "detail" in event)):
            raise ErrorFrame(event)
        if choice.get("error"):
            raise ErrorFrame({**event, "error": choice["error"]})
        if delta := choice.get("delta"):
            self._read_delta(delta)
        elif delta is None and jsonio.dig(choice, "message", "role") and not self.produced_output:
            self._read_delta(choice["message"])  # a server that sends its whole answer as one event
        if ended_at is not None and self.progress > ended_at:
            self.reopen()
        if reason := choice.get("finish_reason"):
            if reason in _FAILURES:
                raise ErrorFrame(
                    {**event, "error": {"code": _FAILURES[reason], "message": f"the reply ended with {reason}"}}
                )
            # A repeated "stop" must not hide an earlier "length".
            if self.raw_stop is None or self.ending() == WHOLE:
                self.raw_stop = reason
            self.finished, self.tier = True, event.get("service_tier")
        if usage := event.get("usage") or choice.get("usage") or (jsonio.dig(event, "x_groq", "usage")):
            self._running_usage, self._counted_at = usage, self.progress
            if self.finished:
                self.usage = usage
        if "citations" in event and (sources := event.get("search_results") or event["citations"]):
            described = ({"url": source} if isinstance(source, str) else source for source in sources)
            self.citations = [Citation(s.get("url"), s.get("title"), s.get("snippet")) for s in described]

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
        if isinstance(content := delta.get("content"), list):  # Mistral
            for part in content:
                for piece in part.get("thinking") or ():
                    self.think(piece.get("text"))
                self.say(part.get("text"))
        elif content:
            self.say(content)
        if refusal := delta.get("refusal"):
            self.refused = True
            self.say(refusal)
        for fragment in delta.get("tool_calls") or ():
            self._read_call(fragment)
        for note in delta.get("annotations") or ():
            if source := note.get("url_citation"):
                self.citations.append(Citation(source.get("url"), source.get("title"), source.get("content")))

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
        self.began_a_call = True
        index, call_id, function = fragment.get("index"), fragment.get("id"), fragment.get("function") or {}
        name, arguments = function.get("name"), function.get("arguments")
        call = self._call_at.get(index)
        if call is None and self._calls and not (call_id or name):
            call = self._calls[-1]
        # Servers leave out the index, or give every call the same one.
        if call is None or (call_id and call.id and call_id != call.id) or (name and not call_id and _is_whole(call)):
            call = next(
                (known for known in self._calls if call_id and known.id == call_id and not name), None
            ) or _Call("")
            if not call.id:
                self._calls.append(call)
            self._call_at[index] = call
        call.id, call.name = call_id or call.id, call.name or name or ""
        self._fragments += bool(name or arguments)
        if arguments:
            call.arguments.append(arguments if type(arguments) is str else jsonio.encode(arguments).decode())
        if "extra_content" in fragment:  # Gemini's signature, on its compatible endpoint
            call.extra["extra_content"] = fragment["extra_content"]

    def ending(self) -> Ending:
        if self.raw_stop is None and self.usage:  # some servers give no reason, but only a finished reply has its count
            return StopReason.other, None
        return super().ending()

    def calls(self) -> list[Json]:
        return [
            {"id": call.id, "function": {"name": call.name, "arguments": "".join(call.arguments)}}
            for call in self._calls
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


def _is_whole(call: _Call) -> bool:
    last = call.arguments[-1].rstrip() if call.arguments else ""
    return last.endswith("}") and isinstance(jsonio.decode_or_text("".join(call.arguments)), dict)
