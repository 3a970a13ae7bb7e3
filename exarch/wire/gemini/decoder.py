"""Gemini: the reply."""

from typing import ClassVar

from exarch._util import jsonio
from exarch.types.reply import Citation
from exarch.types.tally import Tally
from exarch.wire.decoder import FILTERED, LENGTH, WHOLE, Decoder, Ending, ErrorFrame, Json
from exarch.wire.decoding import counts, logprobs

_MORE_THAN_TEXT = frozenset({"error", "promptFeedback", "cost"})
_BLOCKED = (
    "safety recitation blocklist prohibited_content spii language model_armor escalation "
    "image_safety image_prohibited_content image_recitation"
)
_READ_AT_TEXT_RATES = frozenset({"TEXT", "IMAGE", "VIDEO", "DOCUMENT", "MODALITY_UNSPECIFIED"})
_PRICED_MODALITIES = {
    **dict.fromkeys(("promptTokensDetails", "cacheTokensDetails", "toolUsePromptTokensDetails"), _READ_AT_TEXT_RATES),
    "candidatesTokensDetails": frozenset({"TEXT", "MODALITY_UNSPECIFIED"}),
}
_KNOWN = {
    **counts.STATED_COST,
    **counts.fields("promptTokenCount candidatesTokenCount thoughtsTokenCount totalTokenCount"),
    **counts.fields("cachedContentTokenCount toolUsePromptTokenCount serviceTier trafficType"),
    **dict.fromkeys(_PRICED_MODALITIES, True),
}


class GeminiDecoder(Decoder):
    endings: ClassVar[dict[str, Ending]] = {
        "stop": WHOLE,
        "max_tokens": LENGTH,
        **dict.fromkeys(_BLOCKED.split(), FILTERED),
    }

    def __init__(self) -> None:
        super().__init__()
        self._parts: list[Json] = []
        self._filed = 0
        """How much of `said` has been put into parts."""
        self._prompt_blocked = False
        self._searched = False
        self._running_usage: Json | None = None
        """The count that came with, or after, the latest output."""

    def shortcut(self, event: Json) -> str | None:
        candidates = event.get("candidates")
        if candidates and self.said and not self.finished and _MORE_THAN_TEXT.isdisjoint(event):
            candidate = candidates[0]
            if len(candidate) == 1 + ("index" in candidate) and "content" in candidate:
                parts = candidate["content"].get("parts")
                if parts and len(parts) == 1 and len(parts[0]) == 1:
                    text = parts[0].get("text")
                    if type(text) is str and text:
                        self._running_usage = event.get("usageMetadata")
                        return text
        return None

    def read(self, event: Json) -> None:
        if event.get("error") or event.get("type") == "error":
            raise ErrorFrame(event)
        self.identify(event.get("responseId"), event.get("modelVersion"))
        for candidate in (event.get("candidates") or ())[:1]:
            for part in (candidate.get("content") or {}).get("parts") or ():
                self._read_part(part)
            if "logprobsResult" in candidate and self.said:
                self.logprobs += logprobs.from_gemini(candidate["logprobsResult"] or {})
            if "groundingMetadata" in candidate or "citationMetadata" in candidate:
                self._read_sources(candidate)
            if (reason := candidate.get("finishReason")) and reason != "FINISH_REASON_UNSPECIFIED":
                self.finished = True
                if self.raw_stop in (None, "STOP"):  # a repeated STOP must not hide an earlier reason
                    self.raw_stop = reason
                if reason == "CONTINUATION":
                    self.continuation = candidate.get("continuationToken")
        reason = event["promptFeedback"].get("blockReason") if "promptFeedback" in event else None
        if reason and not reason.endswith("UNSPECIFIED"):
            self.raw_stop, self.finished, self._prompt_blocked = reason, True, True
        if "promptTokenCount" in (usage := event.get("usageMetadata") or {}):
            self._running_usage = usage
        # Before the finish, some models count only the prompt.
        counted = self._running_usage or {}
        if self.finished and "promptTokenCount" in counted and (counted is usage or "candidatesTokenCount" in counted):
            self.usage = counted
        self.cost = event.get("cost", self.cost)

    def _read_part(self, part: Json) -> None:
        if part.get("text") or "functionCall" in part:
            self._running_usage = None
            if self.finished:
                self.reopen()
        plain = "text" in part and "thoughtSignature" not in part
        if not plain:
            self._file_text()
            self._parts.append(part)
            self.began_a_call |= "functionCall" in part
            self.began_other_work = True
            self.other_pieces += 1
        if part.get("thought"):
            self.think(part.get("text"))
        else:
            self.say(part.get("text"))
            if not plain:
                self._filed = len(self.said)

    def _file_text(self) -> None:
        if text := "".join(self.said[self._filed :]):
            self._parts.append({"text": text})
        self._filed = len(self.said)

    def _read_sources(self, candidate: Json) -> None:
        self._searched |= bool(jsonio.dig(candidate, "groundingMetadata", "webSearchQueries"))
        sources = [
            chunk.get("web") or {} for chunk in jsonio.dig(candidate, "groundingMetadata", "groundingChunks") or ()
        ]
        recited = candidate.get("citationMetadata") or {}
        sources += recited.get("citationSources") or recited.get("citations") or ()  # the second is Vertex's name
        self.citations += [Citation(source["uri"], source.get("title")) for source in sources if source.get("uri")]

    def ending(self) -> Ending:
        return FILTERED if self._prompt_blocked else super().ending()

    def calls(self) -> list[Json]:
        return [
            {"id": call.get("id"), "function": {"name": call["name"], "arguments": call.get("args")}}
            for call in self._function_calls()
        ]

    def _function_calls(self) -> list[Json]:
        return [part["functionCall"] for part in self._parts if "functionCall" in part]

    def blocks(self, *, whole: bool) -> list[Json] | None:
        if not self._parts:
            return None
        self._file_text()
        for call, sent in zip(self._function_calls(), self.sent_calls, strict=False):
            if call.get("id"):
                call["id"] = sent["id"]
            if isinstance(call.get("args"), str):
                call["args"] = jsonio.decode_or_text(sent["function"]["arguments"])
        return [part for part in self._parts if whole or "functionCall" not in part] or None

    def count(self, usage: Json) -> Tally | None:
        results, thoughts = usage.get("toolUsePromptTokenCount") or 0, usage.get("thoughtsTokenCount") or 0
        prompt, output = usage["promptTokenCount"] + results, usage.get("candidatesTokenCount") or 0
        total = usage.get("totalTokenCount") or 0
        if total != prompt + output:  # or else the candidates include the thoughts
            output += thoughts
        tally = Tally(prompt, output, usage.get("cachedContentTokenCount") or 0)
        tally.not_understood = counts.not_understood(usage, _KNOWN)
        for name, priced in _PRICED_MODALITIES.items():
            for share in usage.get(name) or ():
                if share.get("modality", "TEXT") not in priced and share.get("tokenCount"):
                    tally.not_understood += (f"{name}.{share['modality']}",)
        counts.add_what_is_left_out(tally, total, thoughts)
        tally.tier = counts.tier(usage.get("trafficType")) or counts.tier(usage.get("serviceTier"))
        if self._searched:  # some searches each day are free, so their cost cannot be known here
            tally.searches, tally.free_input = None, results
        return tally
