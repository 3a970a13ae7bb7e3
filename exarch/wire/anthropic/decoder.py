"""Anthropic Messages: the reply."""

from typing import ClassVar

from exarch._util import jsonio
from exarch.types.reply import Citation
from exarch.types.tally import Tally
from exarch.wire.decoder import FILTERED, LENGTH, WHOLE, Decoder, Ending, ErrorFrame, Json
from exarch.wire.decoding import counts

_NOWHERE = object()
_COUNTS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_KNOWN = {
    **counts.STATED_COST,
    **dict.fromkeys(_COUNTS, True),
    **counts.fields("service_tier speed iterations prompt_tokens completion_tokens total_tokens cached_tokens"),
    **counts.ANTHROPICS_DETAILS,
    "output_tokens_details": counts.fields("thinking_tokens reasoning_tokens"),
    "prompt_tokens_details": counts.fields("cached_tokens"),
    "server_tool_use": counts.fields("web_search_requests web_fetch_requests tool_search_requests"),
}
# An advisor or a fallback is another model, with rates of its own.
_KNOWN_IN_A_STEP = _KNOWN | {"type": {"message", "compaction"}, "model": True}


class _Block:
    """A content block, and the fragments of each of its fields."""

    def __init__(self, start: Json) -> None:
        self.start = start
        self.pieces: dict[str, list[str]] = {}
        self.citations: list[Json] = []

    def add(self, field: str, piece: str) -> None:
        self.pieces.setdefault(field, []).append(piece)

    def joined(self) -> Json:
        block = self.start | {field: "".join(pieces) for field, pieces in self.pieces.items()}
        if self.citations:
            block["citations"] = [*(block.get("citations") or ()), *self.citations]
        if "input" in self.pieces:
            block["input"] = (
                jsonio.decode_or_text(block["input"]) if block["input"].strip() else self.start.get("input", {})
            )
        return block


class AnthropicDecoder(Decoder):
    endings: ClassVar[dict[str, Ending]] = {
        **dict.fromkeys(("end_turn", "stop_sequence", "tool_use"), WHOLE),
        **dict.fromkeys(("max_tokens", "model_context_window_exceeded"), LENGTH),
        "refusal": FILTERED,
    }

    def __init__(self) -> None:
        super().__init__()
        self._blocks: dict[object, _Block] = {}
        self._message: Json = {}
        self._counts: Json = {}
        self._text_index = _NOWHERE
        """The block that text is now going to."""
        self._filed = 0
        """How much of `said` has been put into blocks."""
        self._joined: list[Json] = []

    def shortcut(self, event: Json) -> str | None:
        delta = event.get("delta")
        if delta and delta.get("type") == "text_delta" and event.get("index") == self._text_index:
            text = delta.get("text")
            if type(text) is str and event.get("type") == "content_block_delta":
                return text
        return None

    def read(self, event: Json) -> None:
        kind = event.get("type")
        if self.closed:
            self.cost = event.get("cost", self.cost)
        elif kind == "content_block_delta":
            self._read_delta(event["index"], event["delta"])
        elif kind == "content_block_start":
            self._start(event["index"], event["content_block"])
        elif kind == "message_start":
            self._begin(event["message"])
        elif kind == "message_delta":
            self.raw_stop = event["delta"].get("stop_reason") or self.raw_stop
            self._add_final_counts(event.get("usage"))
        elif kind == "message_stop":
            self._stop()
        elif kind == "error" or event.get("error"):
            raise ErrorFrame(event)
        elif kind == "ping":
            self.cost = event.get("cost", self.cost)
        elif kind != "content_block_stop":
            self.unknown(kind)

    def read_whole(self, body: Json) -> None:
        if body.get("type") == "error" or body.get("error"):
            raise ErrorFrame(body)
        self._message, self.raw_stop = body, body["stop_reason"]
        self.identify(body.get("id"), body.get("model"))
        self._add_final_counts(body.get("usage"))
        self._stop()

    def _stop(self) -> None:
        if not self._blocks and not self.said and self._message.get("content"):  # it all came in the first event
            self.raw_stop = self.raw_stop or self._message.get("stop_reason")
            for index, block in enumerate(self._message["content"]):
                self._start(index, block)
        self._send_text_to(_NOWHERE)
        self._joined = [block.joined() for block in self._blocks.values()]
        self.finished = self.closed = True

    def _begin(self, message: Json) -> None:
        if self._blocks and message.get("id") != self._message.get("id"):  # a gateway has tried again in mid-stream
            raise ErrorFrame({"error": {"code": "upstream_error", "message": "a second reply began inside the first"}})
        self._message = message
        self.identify(message.get("id"), message.get("model"))
        # Its count of the output is only a first guess.
        self._counts = {**(message.get("usage") or {}), "output_tokens": None}

    def _start(self, index: int, start: Json) -> None:
        if index in self._blocks:
            raise ValueError("a content block began twice")
        self._blocks[index] = _Block(start)
        self.other_pieces += 1
        if start["type"] == "text":
            self._send_text_to(index)
            self.say(start.get("text"))
            for source in start.get("citations") or ():
                self._cite(source)
        elif start["type"] == "thinking":
            self._read_delta(index, {"type": "thinking_delta", "thinking": start.get("thinking") or ""})
        elif start["type"] == "tool_use":
            self.began_a_call = True
        else:
            self.began_other_work = True
            if start["type"] == "fallback":  # another model takes over
                self.identify(None, jsonio.dig(start, "to", "model"))

    def _read_delta(self, index: int, delta: Json) -> None:
        kind = delta["type"]
        if kind == "thinking_delta":
            self.think(delta["thinking"])
            self._blocks[index].add("thinking", delta["thinking"])
        elif kind == "input_json_delta":
            self._blocks[index].add("input", delta["partial_json"])
            self.other_pieces += bool(delta["partial_json"])
        elif kind == "text_delta":
            self._send_text_to(index)
            self.say(delta["text"])
        elif kind == "signature_delta":
            self._blocks[index].add("signature", delta["signature"])
        elif kind == "citations_delta":
            self._blocks[index].citations.append(delta["citation"])
            self._cite(delta["citation"])
        else:
            self.unknown(kind)

    def _cite(self, source: Json) -> None:
        title = source.get("title") or source.get("document_title")
        self.citations.append(Citation(source.get("url"), title, source.get("cited_text")))

    def _send_text_to(self, index: object) -> None:
        if self._text_index is not _NOWHERE and index != self._text_index:
            block = self._blocks.setdefault(self._text_index, _Block({"type": "text"}))
            block.add("text", "".join(self.said[self._filed :]))
            self._filed = len(self.said)
        self._text_index = index

    def _add_final_counts(self, usage: Json | None) -> None:
        if not usage:
            return
        # Kimi first counts the whole prompt as input, and then moves what was cached, which may be all of it.
        cached = "cache_read_input_tokens"
        if usage.get("input_tokens") == 0 and usage.get(cached) and not self._counts.get(cached):
            self._counts["input_tokens"] = 0
        # These are running totals, and a later event may leave a field out or at zero.
        for name, value in usage.items():
            if value or self._counts.get(name) is None:
                self._counts[name] = value
        if usage.get("output_tokens") is not None:
            self.usage = self._counts

    def calls(self) -> list[Json]:
        uses = (block for block in self._joined if block["type"] == "tool_use")
        return [{"id": use.get("id"), "function": {"name": use["name"], "arguments": use.get("input")}} for use in uses]

    def blocks(self, *, whole: bool) -> list[Json] | None:
        kept = [block for block in self._joined if block["type"] != "text" or block.get("text")]
        if self.sent_calls:
            for use, call in zip(
                (block for block in kept if block["type"] == "tool_use"), self.sent_calls, strict=True
            ):
                use["id"] = call["id"]
                if not isinstance(use.get("input"), dict):
                    use["input"] = jsonio.decode_or_text(call["function"]["arguments"])
        # A paused turn goes back as it is: the search that it has not yet run is where it goes on.
        if not whole and (self.raw_stop != "pause_turn" or self.began_a_call):
            answered = {block.get("tool_use_id") for block in kept}
            kept = [
                block
                for block in kept
                if (
                    block.get("signature")
                    if block["type"] == "thinking"
                    else "input" not in block or block["id"] in answered
                )
            ]
        kinds = [block["type"] for block in kept]
        plain = kinds == ["text"] * min(kinds.count("text"), 1) + ["tool_use"] * kinds.count("tool_use")
        return None if plain and not self.citations else kept

    def count(self, usage: Json) -> Tally | None:
        if type(usage.get("input_tokens")) is not int or usage.get("output_tokens") is None:
            return None
        totals, not_understood = usage, counts.not_understood(usage, _KNOWN)
        if steps := usage.get("iterations"):
            # With compaction, the report's own counts are only those of the last step.
            own = [step for step in steps if step.get("type") != "advisor_message"] or [usage]
            totals = {name: sum(step.get(name) or 0 for step in own) for name in _COUNTS}
            if any(counts.not_understood(step, _KNOWN_IN_A_STEP) for step in steps):
                not_understood += ("iterations",)
        read, written = totals.get("cache_read_input_tokens") or 0, totals.get("cache_creation_input_tokens") or 0
        tally = Tally(totals["input_tokens"] + read + written, totals["output_tokens"], read, written)
        tally.not_understood = not_understood
        tally.searches = jsonio.dig(usage, "server_tool_use", "web_search_requests") or 0
        tally.tier = counts.tier(usage.get("speed")) or counts.tier(usage.get("service_tier"))
        return tally
