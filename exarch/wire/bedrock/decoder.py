"""Bedrock's Converse: the stream. Each event is `{its type: its payload}`."""

import base64
from dataclasses import dataclass, field
from typing import Any, ClassVar

from exarch._util import jsonio
from exarch.types.reply import Citation
from exarch.types.tally import Tally
from exarch.wire.decoder import FILTERED, LENGTH, UNFINISHED, WHOLE, Decoder, Ending, ErrorFrame, Json
from exarch.wire.decoding.counts import fields, not_understood

_KNOWN_COUNTS = fields(
    "inputTokens outputTokens totalTokens "
    "cacheReadInputTokens cacheWriteInputTokens cacheReadInputTokenCount cacheWriteInputTokenCount"
)


@dataclass(slots=True)
class _Block:
    kind: str
    start: Json
    pieces: list[Any] = field(default_factory=list)
    signature: str = ""

    @property
    def is_call(self) -> bool:
        """Bedrock runs its own tools itself."""
        return self.kind == "toolUse" and self.start.get("type") != "server_tool_use"

    def as_sent_back(self) -> Json:
        if self.kind == "text":
            return {"text": "".join(self.pieces)}
        if self.kind == "reasoningText":
            signed = {"signature": self.signature} if self.signature else {}
            return {"reasoningContent": {"reasoningText": {"text": "".join(self.pieces), **signed}}}
        if self.kind == "redactedContent":
            return {"reasoningContent": self.start}
        if self.kind == "toolResult":
            return {"toolResult": {**self.start, "content": self.pieces}}
        if self.kind == "image":
            data = base64.b64encode(b"".join(map(base64.b64decode, self.pieces))).decode()
            return {"image": {"source": {"bytes": data}, **self.start}}
        # Nova marks a caller's tool as `tool_use`, which is not a type that a request may have.
        use = {name: value for name, value in self.start.items() if name != "type" or not self.is_call}
        return {"toolUse": {**use, "input": jsonio.decode_or_text("".join(self.pieces).strip() or "{}") or {}}}


class BedrockDecoder(Decoder):
    endings: ClassVar[dict[str, Ending]] = {
        **dict.fromkeys(("end_turn", "stop_sequence", "tool_use"), WHOLE),
        **dict.fromkeys(("max_tokens", "model_context_window_exceeded"), LENGTH),
        **dict.fromkeys(("content_filtered", "guardrail_intervened"), FILTERED),
    }

    def __init__(self) -> None:
        super().__init__()
        self._blocks: list[_Block] = []
        self._open: dict[object, _Block] = {}
        """By index. Text and reasoning have no start event, and some models use one index for several blocks."""
        self._lost_an_image = False
        self._latency: object = None

    def shortcut(self, event: Json) -> str | None:
        if (change := event.get("contentBlockDelta")) and len(delta := change["delta"]) == 1 and not self.finished:
            text, block = delta.get("text"), self._open.get(change.get("contentBlockIndex"))
            if type(text) is str and block and block.kind == "text":
                block.pieces.append(text)
                return text
        return None

    def read(self, event: Json) -> None:
        ((kind, payload),) = event.items()
        if kind == "error":
            raise ErrorFrame(event)
        if kind.endswith("Exception"):  # the service model lists these as events too
            raise ErrorFrame({"error": {**payload, "code": kind}})
        if self.closed:
            return
        if kind == "contentBlockDelta":
            self._note_output()
            for name, delta in payload["delta"].items():
                self._read_delta(payload.get("contentBlockIndex"), name, delta)
        elif kind == "contentBlockStart":
            self._note_output()
            for name, start in payload["start"].items():
                self._start(payload.get("contentBlockIndex"), name, start)
        elif kind == "contentBlockStop":
            self._open.pop(payload.get("contentBlockIndex"), None)
        elif kind == "messageStop":
            self.raw_stop, self.finished = payload["stopReason"], True
            self.closed = self.usage is not None
        elif kind == "metadata":
            self._read_metadata(payload)
        elif kind != "messageStart":
            self.unknown(kind)

    def _note_output(self) -> None:
        if self.finished:
            self.reopen()

    def _start(self, index: object, kind: str, start: Json) -> None:
        if kind not in ("toolUse", "toolResult", "image"):
            self.unknown(kind)
        elif self._add(index, kind, start).is_call:
            self.began_a_call = True
        else:
            self.began_other_work = True

    def _add(self, index: object, kind: str, start: Json) -> _Block:
        block = self._open[index] = _Block(kind, dict(start))
        self._blocks.append(block)
        return block

    def _continued(self, index: object, kind: str) -> _Block:
        block = self._open.get(index)
        return block if block and block.kind == kind else self._add(index, kind, {})

    def _started(self, index: object, kind: str) -> _Block:
        if (block := self._open[index]).kind != kind:
            raise ValueError("a delta belongs to a block that never began")
        return block

    def _read_delta(self, index: object, kind: str, delta: Any) -> None:
        if kind == "text":
            self.say(delta)
            self._continued(index, kind).pieces.append(delta or "")
        elif kind == "toolUse":
            self._started(index, kind).pieces.append(delta.get("input") or "")
        elif kind == "toolResult":
            self._started(index, kind).pieces.extend(delta)
        elif kind == "reasoningContent":
            self._read_reasoning(index, delta)
        elif kind == "citation":
            quoted = "".join(part.get("text") or "" for part in delta.get("sourceContent") or ())
            url = jsonio.dig(delta, "location", "web", "url") or delta.get("source")
            self.citations.append(Citation(url, delta.get("title"), quoted or None))
        elif kind == "image":
            self._read_image(self._started(index, kind), delta)
        else:
            self.unknown(kind)

    def _read_reasoning(self, index: object, delta: Json) -> None:
        if redacted := delta.get("redactedContent"):
            self._add(index, "redactedContent", {"redactedContent": redacted})
            self.began_other_work = True
        if delta.get("text") or delta.get("signature"):
            self.think(delta.get("text"))
            block = self._continued(index, "reasoningText")
            block.pieces.append(delta.get("text") or "")
            block.signature += delta.get("signature") or ""

    def _read_image(self, block: _Block, delta: Json) -> None:
        if "error" in delta:
            self._lost_an_image = True
        elif data := jsonio.dig(delta, "source", "bytes"):
            block.pieces.append(data)
        else:
            block.start.update(delta)

    def _read_metadata(self, metadata: Json) -> None:
        self.usage, self.closed = metadata.get("usage"), self.finished
        self.tier = jsonio.dig(metadata, "serviceTier", "type")
        self._latency = jsonio.dig(metadata, "performanceConfig", "latency")
        self.identify(None, jsonio.dig(metadata, "trace", "promptRouter", "invokedModelId"))

    def ending(self) -> Ending:
        return UNFINISHED if self._lost_an_image else super().ending()

    def calls(self) -> list[Json]:
        return [
            {
                "id": use.start.get("toolUseId"),
                "function": {"name": use.start["name"], "arguments": "".join(use.pieces)},
            }
            for use in self._blocks
            if use.is_call
        ]

    def blocks(self, *, whole: bool) -> list[Json] | None:
        kept = [block for block in self._blocks if self._is_sent_back(block, whole)]
        if all(block.kind == "text" or block.is_call for block in kept):
            return None
        for block, call in zip((block for block in kept if block.is_call), self.sent_calls, strict=False):
            block.start["toolUseId"] = call["id"]
        return [block.as_sent_back() for block in kept]

    def _is_sent_back(self, block: _Block, whole: bool) -> bool:
        if block.kind == "text":
            return any(piece.strip() for piece in block.pieces)  # a blank block is refused
        if block.kind == "reasoningText":  # DeepSeek R1 refuses its own, but models that call tools need theirs
            return bool(block.signature) or (whole and self.began_a_call)
        return whole or block.kind == "redactedContent"

    def count(self, usage: Json) -> Tally | None:
        read, written = usage.get("cacheReadInputTokens") or 0, usage.get("cacheWriteInputTokens") or 0
        tally = Tally(usage["inputTokens"] + read + written, usage["outputTokens"], read, written)
        other_rates = {
            "cacheDetails": any(
                each["ttl"] != "5m" and each["inputTokens"] for each in usage.get("cacheDetails") or ()
            ),
            "image": any(block.kind == "image" for block in self._blocks),
            "performanceConfig": self._latency not in (None, "standard"),
        }
        tally.not_understood = not_understood(usage | other_rates, _KNOWN_COUNTS)
        if any(block.kind == "toolUse" and not block.is_call for block in self._blocks):
            tally.searches = None  # its own tools are billed apart, and not counted in the reply
        return tally
