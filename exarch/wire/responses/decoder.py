"""OpenAI Responses: the stream."""

from __future__ import annotations

from types import SimpleNamespace
from typing import ClassVar

from litellm.responses.litellm_completion_transformation.transformation import LiteLLMCompletionResponsesConfig
from litellm.responses.utils import ResponseAPILoggingUtils

from exarch._util import jsonio
from exarch.types.reply import Citation
from exarch.types.tally import Tally
from exarch.wire.decoder import FILTERED, LENGTH, WHOLE, Decoder, Ending, ErrorFrame, Json, openai_tally

_REASONING = {"response.reasoning_summary_text.delta", "response.reasoning_text.delta", "response.reasoning.delta"}
_TERMINAL = {"response.completed", "response.incomplete", "response.done"}
# These only announce or repeat what `response.output_item.done` states in full.
_REDUNDANT = (".done", ".added", ".created", ".in_progress", ".queued", ".searching", ".completed", "keepalive")


class ResponsesDecoder(Decoder):
    endings: ClassVar[dict[str, Ending]] = {
        "completed": WHOLE,
        "max_output_tokens": LENGTH,
        "max_tokens": LENGTH,
        "content_filter": FILTERED,
    }

    def __init__(self) -> None:
        super().__init__()
        self._items: list[tuple[int, Json]] = []
        self._calls_begun = 0
        self._argument_events: list[Json] = []
        self._said_whole = 0
        """How much of `said` came in no delta."""
        self._text = ""

    def shortcut(self, event: Json) -> str | None:
        if event.get("type") == "response.output_text.delta" and not self.closed:
            text = event.get("delta")
            if type(text) is str:
                return text
        return None

    def read(self, event: Json) -> None:
        kind = event.get("type") or ""
        if self.closed:
            self.cost = event.get("cost", self.cost)
        elif kind in _REASONING:
            self.think(event["delta"])
        elif kind in ("response.function_call_arguments.delta", "response.function_call_arguments.done"):
            self.began_a_call = True
            self._argument_events.append(event)
        elif kind == "response.output_text.done" and len(self.said) == self._said_whole:
            self.say(event.get("text"))
            self._said_whole = len(self.said)
        elif kind in ("response.output_text.delta", "response.refusal.delta"):
            self.say(event["delta"])
        elif kind == "response.output_item.added":
            self._calls_begun += event["item"].get("type") == "function_call"
            self.began_a_call = self.began_a_call or bool(self._calls_begun)
            self.began_other_work |= event["item"].get("type") in ("web_search_call", "reasoning")
        elif kind == "response.reasoning_summary_part.added":
            self.think("\n\n" if self.thought else "")
        elif kind == "response.output_item.done":
            if (entry := (event.get("output_index") or 0, event["item"])) not in self._items:
                self._items.append(entry)
        elif kind in _TERMINAL and not event["response"].get("error"):
            self._finish(kind, event["response"])
        elif kind in ("error", "response.error", "response.failed", *_TERMINAL) or event.get("error"):
            self.usage = jsonio.dig(event, "response", "usage")
            raise ErrorFrame(event)
        elif "cost" in event:
            self.cost = event["cost"]
        elif not kind.endswith(_REDUNDANT):
            self.unknown(kind)

    def _finish(self, kind: str, response: Json) -> None:
        status = "incomplete" if kind == "response.incomplete" else response.get("status") or "completed"
        self.raw_stop = jsonio.dig(response, "incomplete_details", "reason") or status
        self.usage, self.tier = response.get("usage"), response.get("service_tier")
        # The items as they were streamed are the ones that vendors take back, and `output` may be empty.
        listed = response.get("output") or []
        self._items = list(enumerate(listed)) if len(listed) > len(self._items) else sorted(self._items, key=_place)
        parts = [part for item in self._of_type("message") for part in item.get("content") or ()]
        self.refused = any(part.get("type") == "refusal" for part in parts)
        self._text = "".join(part.get("text") or part.get("refusal") or "" for part in parts)
        if not self.thought:
            for item in self._of_type("reasoning"):
                self.think(
                    "\n\n".join(part.get("text") or "" for part in item.get("summary") or item.get("content") or ())
                )
        if self._text.startswith(said := "".join(self.said)):
            self.say(self._text[len(said) :])  # text that came in no delta
        for note in (note for part in parts for note in part.get("annotations") or ()):
            self.citations.append(Citation(note.get("url"), note.get("title") or note.get("filename")))
        for place, call in self._items:
            if call.get("type") == "function_call" and not call.get("arguments"):
                call["arguments"] = self._arguments_elsewhere(call, place, listed)
        calls = self._of_type("function_call")
        if self.raw_stop == "completed" and len(calls) < max(self._calls_begun, self.began_a_call):
            self.raw_stop = "unfinished_tool_call"
        elif self.raw_stop == "completed" and any(
            item.get("status") == "incomplete" for item in calls + self._of_type("message")
        ):
            self.raw_stop = "incomplete"
        self.finished = self.closed = True

    def _arguments_elsewhere(self, call: Json, place: int, listed: list[Json]) -> str:
        """Some servers state them in only one of their places, and some give an item a new id in each event."""
        ids = {item.get("id") for _, item in self._items}
        events = [
            event
            for event in self._argument_events
            if (
                event.get("item_id") == call.get("id")
                if event.get("item_id") in ids
                else event.get("output_index") == place
            )
        ]
        twins = [item for item in listed if call.get("call_id") and item.get("call_id") == call["call_id"]]
        stated = next((each["arguments"] for each in events + twins if each.get("arguments")), None)
        return stated or "".join(event.get("delta") or "" for event in events)

    def suspect_length(self) -> None:
        if self.raw_stop == "completed":  # llama.cpp has no other word on this wire
            self.raw_stop = "max_output_tokens"

    def _of_type(self, kind: str) -> list[Json]:
        return [item for _, item in self._items if item.get("type") == kind]

    def calls(self) -> list[Json]:
        convert = LiteLLMCompletionResponsesConfig.convert_response_function_tool_call_to_chat_completion_tool_call
        # litellm swaps a short `call_id` for the item's id, which the vendor would not recognise.
        return [
            convert(SimpleNamespace(**item)) | {"id": item.get("call_id")} for item in self._of_type("function_call")
        ]

    def blocks(self, *, whole: bool) -> list[Json] | None:
        items = [item for _, item in self._items if whole or item.get("type") != "function_call"]
        plain = all(item.get("type") == "message" and not item.get("phase") for item in items)
        if (
            plain
            or self._text != "".join(self.said)
            or not all(item.get("call_id", True) for item in self._of_type("function_call"))
        ):
            return None
        # Nothing is stored, so reasoning with no content cannot be looked up by its id, nor can the items after it.
        kept = [
            item
            for item in items
            if item.get("type") != "reasoning" or item.get("encrypted_content") or item.get("content")
        ]
        if len(kept) < len(items):
            kept = [_without(item, "id") for item in kept if item.get("type") in ("message", "function_call")]
        return [_sendable(item) for item in kept] or None

    def count(self, usage: Json) -> Tally | None:
        if not (type(usage.get("input_tokens")) is type(usage.get("output_tokens")) is int):
            return None
        counts = {name: usage.get(name) for name in ("input_tokens", "output_tokens", "input_tokens_details")}
        counts["total_tokens"] = usage.get("total_tokens") or 0
        tally = openai_tally(ResponseAPILoggingUtils.transform_response_api_usage_to_chat_usage(counts))
        tally.searches = None if self._of_type("web_search_call") else 0
        return tally


def _place(entry: tuple[int, Json]) -> int:
    return entry[0]


def _without(item: Json, key: str) -> Json:
    return {name: value for name, value in item.items() if name != key}


def _sendable(item: Json) -> Json:
    if item.get("type") == "reasoning":
        return _without(item, "status")
    if item.get("type") == "message":
        return item | {"content": [_without(part, "logprobs") for part in item.get("content") or ()]}
    return item
