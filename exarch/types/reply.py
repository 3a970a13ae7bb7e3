"""What comes back."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, Literal, Protocol

from exarch._util import display
from exarch.types.request import Message
from exarch.types.usage import Usage

CutKind = Literal["stalled", "length", "filtered", "unfinished", "arguments"]

_REMEDIES: dict[CutKind, str] = {
    "stalled": "Ask again, or ask the model to go on from the text so far.",
    "length": "Raise max_tokens, lower the effort, or ask for less.",
    "filtered": "The service stopped the reply. Reword the request or use another model.",
    "unfinished": "Ask the model to go on from the text so far.",
    "arguments": "The call was not run. Ask again, or raise max_tokens.",
}


class StopReason(StrEnum):
    end = "end"
    tool_calls = "tool_calls"
    length = "length"
    refusal = "refusal"
    stalled = "stalled"
    other = "other"


class Failure(Protocol):
    """A ProviderError, which in turn holds a Reply."""

    summary: str
    status: int | None
    headers: dict[str, str]
    body: Any
    retryable: bool
    connection: tuple[str, str] | None
    request_id: str | None


@dataclass(frozen=True, slots=True)
class CutShort:
    """Why a reply is not whole."""

    kind: CutKind
    detail: str
    cause: Failure | None = field(default=None, compare=False)

    @property
    def remedy(self) -> str:
        return _REMEDIES[self.kind]

    def __str__(self) -> str:
        return self.detail


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: Any
    """A dict, or None where the model wrote `null` for a tool with no parameters."""


@dataclass(frozen=True, slots=True)
class Citation:
    url: str | None = None
    title: str | None = None
    text: str | None = None

    def __str__(self) -> str:
        return f"{self.title or ''} {self.url or ''}".strip()


@dataclass(frozen=True, slots=True)
class TokenLogprob:
    token: str
    logprob: float
    top: tuple[TokenLogprob, ...] = ()
    """The likeliest tokens at this place, the likeliest first."""


@dataclass(repr=False)
class Reply[T]:
    """One assistant reply. Append `message` to the transcript to go on from it."""

    text: str
    message: Message
    stop_reason: StopReason
    usage: Usage
    value: T
    """The answer as the schema's type; None without a schema."""
    reasoning: str = ""
    tool_calls: list[ToolCall] = field(default_factory=list)
    citations: list[Citation] = field(default_factory=list)
    cut_short: CutShort | None = None
    raw_stop_reason: str | None = None
    """The vendor's own word for why it stopped."""
    logprobs: list[TokenLogprob] | None = None
    """One for each token of `text`, if they were asked for."""
    id: str | None = field(default=None, compare=False)
    """The vendor's own, like `model` and `request_id`."""
    model: str | None = field(default=None, compare=False)
    """The model that served it, which may be more exact than the one that was asked for."""
    account: str | None = field(default=None, compare=False)
    request_id: str | None = field(default=None, compare=False)
    started_at: datetime | None = field(default=None, compare=False)
    seconds: float | None = field(default=None, compare=False)
    continuation: str | None = field(default=None, compare=False)
    """Gemini's token for the rest of a reply that it paused."""
    cached: bool = False
    """It came from `cache=`, and cost nothing."""
    steps: list[Message] = field(default_factory=list, compare=False)
    """The turn's messages before `message`: tool calls and their results."""

    @property
    def messages(self) -> list[Message]:
        """The whole turn. Append these to the transcript to go on from it."""
        return [*self.steps, self.message]

    @classmethod
    def partial(cls, text: str, reasoning: str, usage: Usage, cut_short: CutShort) -> Reply[Any]:
        """A reply that broke off. Only its text goes into the message."""
        message: Message = {"role": "assistant", "content": text}
        return Reply(text, message, StopReason.stalled, usage, None, reasoning, cut_short=cut_short)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        shown = {"text": self.text, "value": self.value, "tool_calls": self.tool_calls, "cut_short": self.cut_short}
        fields = "".join(f"{name}={value!r}, " for name, value in shown.items() if value or name == "text")
        return f"Reply({fields}stop_reason={self.stop_reason.value!r}, usage={str(self.usage)!r})"

    def _repr_html_(self) -> str:
        notes = [f"→ {call.name}({call.arguments})" for call in self.tool_calls]
        notes += dict.fromkeys(map(str, self.citations))
        if self.cut_short:
            notes.append(f"Cut short: {self.cut_short}")
        if self.value is not None:
            return display.answer("", self.reasoning) + display.verbatim(self.text) + self.usage._repr_html_()
        return display.answer(self.text, self.reasoning, *notes, str(self.usage))
