"""What is sent: OpenAI-shaped dicts, gathered in a Request."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, Literal, NotRequired, Protocol, Required, TypedDict


class FunctionCall(TypedDict):
    name: str
    arguments: str


class MessageToolCall(TypedDict):
    id: str
    type: Literal["function"]
    function: FunctionCall


class NativeTurn(TypedDict):
    """An assistant turn as its service sent it, with signatures and encrypted items. Opaque to callers."""

    origin: str
    digest: str
    blocks: list[dict[str, Any]]


class Message(TypedDict, total=False):
    role: Required[Literal["system", "developer", "user", "assistant", "tool"]]
    content: str | list[dict[str, Any]] | None
    name: str
    tool_calls: list[MessageToolCall]
    tool_call_id: str
    reasoning_content: str
    native: NativeTurn


class Function(TypedDict):
    name: str
    description: NotRequired[str]
    parameters: NotRequired[dict[str, Any]]
    strict: NotRequired[bool]


class Tool(TypedDict):
    type: Literal["function"]
    function: Function


@dataclass(frozen=True, slots=True)
class SharedStart:
    """How much of a transcript other requests begin with too, besides the system prompt and the tools."""

    messages: int = 0
    characters: int = 0
    """Of the text of the message after those."""


@dataclass(slots=True)
class Heard:
    """Filled in while a reply streams, for a caller that needs the vendor's id and model before its end."""

    id: str | None = None
    model: str | None = None
    headers: Mapping[str, str] | None = None
    usage: Mapping[str, Any] | None = None
    """The vendor's own counts, as it sent them."""


class SpendLimit(Protocol):
    def play(self, link: Any, request: Any, cancel: Any, audience: Any) -> Any:
        """`link.play`, within the limit."""


@dataclass(frozen=True, slots=True)
class Request:
    """All that one assistant reply depends on. exarch never changes what it is given."""

    transcript: Sequence[Message | Mapping[str, Any]]
    system: str | None = None
    tools: Sequence[Tool | Mapping[str, Any]] = ()
    search: bool = False
    schema: Any = None
    """A JSON Schema as a dict, or any type that pydantic validates."""
    options: Mapping[str, Any] | None = None
    """Further OpenAI-style parameters, such as `tool_choice`, `stop`, `seed` and `extra_body`."""
    session: str | None = None
    """Names the conversation, for services that route by it."""
    logprobs: int | None = None
    """Ask for each token's log-probability, and for this many likely alternatives."""
    shared: SharedStart | None = None
    """For a request that no other will go on from: only this much is worth caching. None is a conversation."""
    sample: int = 0
    """Which of several answers to one request this is. It is not sent, but `cache=` keeps each apart."""
    heard: Heard | None = field(default=None, compare=False, repr=False)
    spend_limit: SpendLimit | None = field(default=None, compare=False, repr=False)
    """Set by a batch that has a cap. It is no part of what is asked."""


_fields_of = attrgetter(*(each.name for each in fields(Request)))


def with_options(request: Request, options: Mapping[str, Any]) -> Request:
    """`dataclasses.replace` in half the time, for what every capped row does."""
    copy = Request(*_fields_of(request))
    object.__setattr__(copy, "options", options)
    return copy


def text_of(content: Any) -> str:
    """The text in a message's content, without its attachments."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return content or ""
