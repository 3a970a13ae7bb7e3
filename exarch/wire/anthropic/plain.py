"""Anthropic Messages: a plain reply."""

from typing import Literal

from msgspec import Struct

from exarch.wire.plain import Nothing, PlainReply


class _Text(Struct, tag="text"):
    text: str
    citations: Nothing = None


class _Thinking(Struct, tag="thinking"):
    thinking: str


class PlainMessage(PlainReply):
    content: list[_Text | _Thinking]
    stop_reason: Literal["end_turn", "stop_sequence"]
    type: Literal["message"] = "message"

    def texts(self) -> tuple[str, list[str]]:
        answer, reasoning = "", []
        for block in self.content:
            if isinstance(block, _Text):
                answer += block.text
            elif block.thinking:
                reasoning.append(block.thinking)
        return answer, reasoning
