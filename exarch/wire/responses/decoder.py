"""OpenAI Responses: the reply."""

from collections.abc import Iterable
from typing import ClassVar

from exarch._util import jsonio
from exarch.types.reply import Citation
from exarch.types.tally import Tally
from exarch.wire.decoder import FILTERED, LENGTH, WHOLE, Decoder, Ending, ErrorFrame, Json
from exarch.wire.decoding import counts, logprobs

_REASONING = {"response.reasoning_summary_text.delta", "response.reasoning_text.delta", "response.reasoning.delta"}
_TERMINAL = {"response.completed", "response.incomplete", "response.done"}
_BILLED_APART = {"code_interpreter_call", "file_search_call", "image_generation_call"}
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
        self._commenting = False
        """The message that is being streamed is commentary, which is reasoning."""
        self._calls_begun = 0
        self._argument_events: list[Json] = []
        self._said_whole = 0
        """How much of `said` came in no delta."""
        self._text = ""

    def shortcut(self, event: Json) -> str | None:
        if event.get("type") == "response.output_text.delta" and not (
            self.closed or self._commenting or event.get("logprobs")
        ):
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
            if event.get("delta") or event.get("arguments"):
                self._argument_events.append(event)
                self.other_pieces += 1
        elif self._commenting and kind.startswith("response.output_text."):
            self.think(event.get("delta"))
        elif kind == "response.output_text.done" and len(self.said) == self._said_whole:
            self.say(event.get("text"))
            self._said_whole = len(self.said)
        elif kind in ("response.output_text.delta", "response.refusal.delta"):
            self.say(event["delta"])
            self.logprobs += logprobs.from_openai(event.get("logprobs") or ())
        elif kind == "response.created":
            self.identify(jsonio.dig(event, "response", "id"), jsonio.dig(event, "response", "model"))
        elif kind == "response.output_item.added":
            self._begin(event["item"])
        elif kind == "response.reasoning_summary_part.added":
            self.think("\n\n" if self.thought else "")
        elif kind == "response.output_item.done":
            self._items.append((event.get("output_index") or 0, event["item"]))
            self.other_pieces += 1
        elif kind in _TERMINAL and not event["response"].get("error"):
            self._finish(kind, event["response"])
        elif kind in ("error", "response.error", "response.failed", *_TERMINAL) or event.get("error"):
            self.usage = jsonio.dig(event, "response", "usage")
            raise ErrorFrame(event)
        elif "cost" in event:
            self.cost = event["cost"]
        elif not kind.endswith(_REDUNDANT):
            self.unknown(kind)

    def read_whole(self, body: Json) -> None:
        if body.get("error"):
            self.usage = body.get("usage")
            raise ErrorFrame({"type": "response.failed", "response": body} if "output" in body else body)
        self._finish("response.completed", body | {"output": body["output"]})

    def _begin(self, item: Json) -> None:
        kind = item.get("type")
        self.other_pieces += 1
        if kind == "function_call":
            self._calls_begun += 1
            self.began_a_call = True
        elif kind == "message":
            self._commenting = _is_commentary(item)
            self.think("\n\n" if self._commenting and self.thought else "")
        else:
            self.began_other_work |= kind in ("web_search_call", "reasoning")

    def _finish(self, kind: str, response: Json) -> None:
        status = "incomplete" if kind == "response.incomplete" else response.get("status") or "completed"
        self.raw_stop = jsonio.dig(response, "incomplete_details", "reason") or status
        if any(verdict.get("blocked") for verdict in response.get("content_filters") or ()):  # Azure
            self.raw_stop = "content_filter"
        self.usage, self.tier = response.get("usage"), response.get("service_tier")
        self.identify(response.get("id"), response.get("model"))
        # The items as they were streamed are the ones that vendors take back, and `output` may be empty.
        streamed, listed = _each_once(self._items), _each_once(list(enumerate(response.get("output") or ())))
        self._items = listed if len(listed) > len(streamed) else sorted(streamed, key=_place)
        self._read_texts()
        for place, call in self._items:
            if call.get("type") == "function_call" and not call.get("arguments"):
                call["arguments"] = self._arguments_elsewhere(call, place, [item for _, item in listed])
        calls = self._of_type("function_call")
        if self.raw_stop == "completed" and len(calls) < max(self._calls_begun, self.began_a_call):
            self.raw_stop = "unfinished_tool_call"
        elif self.raw_stop == "completed" and any(
            item.get("status") == "incomplete" for item in calls + self._of_type("message")
        ):
            self.raw_stop = "incomplete"
        self.began_a_call |= bool(calls)
        self.finished = self.closed = True

    def _read_texts(self) -> None:
        """Take from the finished items what came in no delta."""
        parts = _parts(item for item in self._of_type("message") if not _is_commentary(item))
        self.refused = any(part.get("type") == "refusal" for part in parts)
        self._text, said = _text_of(parts), "".join(self.said)
        unheard = [] if self.thought else self._of_type("reasoning")
        # Some servers name a message's phase only once its text has been sent.
        if mistaken := not self._text.startswith(said) and said == _text_of(_parts(self._of_type("message"))):
            self.said[:], self.logprobs, said = [self._text], [], self._text
        if mistaken or not self.thought:
            unheard += filter(_is_commentary, self._of_type("message"))
        self.think("\n\n".join(part.get("text") or "" for part in _parts(unheard)))
        if self._text.startswith(said):
            self.say(self._text[len(said) :])
        if not self.logprobs:
            self.logprobs = logprobs.from_openai(entry for part in parts for entry in part.get("logprobs") or ())
        for note in (note for part in parts for note in part.get("annotations") or ()):
            self.citations.append(Citation(note.get("url"), note.get("title") or note.get("filename")))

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
        return [
            {"id": item.get("call_id"), "function": {"name": item.get("name"), "arguments": item.get("arguments")}}
            for item in self._of_type("function_call")
        ]

    def blocks(self, *, whole: bool) -> list[Json] | None:
        for item, sent in zip(self._of_type("function_call"), self.sent_calls, strict=False):
            item.update(call_id=sent["id"], arguments=sent["function"]["arguments"])
        items = [item for _, item in self._items if whole or item.get("type") != "function_call"]
        plain = all(item.get("type") == "message" and not item.get("phase") for item in items)
        if plain or self._text != "".join(self.said):
            return None
        # Nothing is stored, so reasoning with no content cannot be looked up by its id, nor can the items after it.
        kept = [
            item
            for item in items
            if item.get("type") != "reasoning" or item.get("encrypted_content") or item.get("content")
        ]
        ids = [item["id"] for item in items if "id" in item]
        if len(kept) < len(items) or len(set(ids)) < len(ids):
            kept = [_without(item, "id") for item in kept if item.get("type") in ("message", "function_call")]
        return [_sendable(item) for item in kept] or None

    def count(self, usage: Json) -> Tally | None:
        if tally := counts.openai_tally(usage, "input_tokens", "output_tokens"):
            kinds = {item.get("type") for _, item in self._items}
            tally.searches = None if "web_search_call" in kinds else 0
            tally.not_understood += tuple(_BILLED_APART.intersection(kinds))
        return tally


def _is_commentary(item: Json) -> bool:
    return item.get("phase") == "commentary"


def _parts(items: Iterable[Json]) -> list[Json]:
    return [part for item in items for part in item.get("summary") or item.get("content") or ()]


def _text_of(parts: list[Json]) -> str:
    return "".join([part.get("text") or part.get("refusal") or "" for part in parts])


def _each_once(items: list[tuple[int, Json]]) -> list[tuple[int, Json]]:
    """Some servers send or list an item twice."""
    if len(items) < 2:
        return items
    unique: dict[object, tuple[int, Json]] = {}
    for place, item in items:
        unique.setdefault((item.get("id") or place, jsonio.encode(item)), (place, item))
    return list(unique.values())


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
