"""OpenAI Responses: a plain reply."""

from typing import Literal

from msgspec import Struct

from exarch.wire.plain import Nothing, PlainReply, Text


class _Text(Struct):
    type: Literal["output_text"]
    text: Text
    annotations: Nothing = None
    logprobs: Nothing = None


class _Message(Struct, tag="message"):
    content: tuple[_Text]
    id: str | None = None
    status: Literal["completed"] | None = None
    phase: Literal["final_answer"] | None = None
    summary: None = None


class _Summary(Struct):
    text: Text


class _Reasoning(Struct, tag="reasoning"):
    id: str | None = None
    summary: tuple[_Summary, ...] = ()
    content: Nothing = None


class PlainResponse(PlainReply):
    output: list[_Message | _Reasoning]
    status: Literal["completed"]
    incomplete_details: None = None
    content_filters: Nothing = None

    def texts(self) -> tuple[str, list[str]]:
        (answer,) = [item.content[0].text for item in self.output if isinstance(item, _Message)]
        return answer, [part.text for item in self.output for part in item.summary or ()]
