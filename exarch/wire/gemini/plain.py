"""Gemini: a plain reply."""

from typing import Literal

from msgspec import Raw, Struct, field

from exarch.wire.plain import PlainReply, Text


class _Part(Struct, rename="camel", forbid_unknown_fields=True):
    text: str
    thought: bool = False
    thought_signature: str | None = None


class _Content(Struct):
    parts: list[_Part]


class _Candidate(Struct, rename="camel"):
    content: _Content
    finish_reason: Literal["STOP"]
    logprobs_result: None = None
    grounding_metadata: None = None
    citation_metadata: None = None


class PlainContent(PlainReply, kw_only=True, rename="camel"):
    id: Text | None = field(default=None, name="responseId")
    model: Text | None = field(default=None, name="modelVersion")
    usage: Raw = field(name="usageMetadata")
    candidates: tuple[_Candidate]
    prompt_feedback: None = None
    type: None = None

    def texts(self) -> tuple[str, list[str]]:
        answer, reasoning = "", []
        for part in self.candidates[0].content.parts:
            if not part.thought:
                answer += part.text
            elif part.text:
                reasoning.append(part.text)
        return answer, reasoning
