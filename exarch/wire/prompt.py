"""A request as an adapter is given it: checked, copied, and in a state that any service accepts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from exarch._util import jsonio
from exarch.errors import InputError
from exarch.types.request import Request, SharedStart
from exarch.types.schema import Schema
from exarch.wire import checks
from exarch.wire.adapter import Json
from exarch.wire.call_ids import CallIds, form_of_ids
from exarch.wire.target import Target

SYSTEM_ROLES = ("system", "developer")


@dataclass
class Prompt:
    """All of it is a private copy, since litellm changes what it is given."""

    system: str
    messages: list[Json]
    """With no blank text, no empty turn, and call ids that are unique and of the service's form."""
    natives: dict[int, list[Json]]
    """The blocks that this service issued for a turn, by its place in `messages`. Their ids are still as issued."""
    thinking_blocks: dict[int, list[Json]]
    """Claude's signed thinking, by the same places, for turns that have it under litellm's name instead."""
    tools: list[Json]
    search: bool
    schema: Schema | None
    options: Json
    """OpenAI-style parameters, the tuning's among them."""
    extra_body: Json
    logprobs: int | None
    shared: SharedStart | None
    """It counts in `messages`."""
    streamed: bool

    def instruct(self, instruction: str) -> None:
        self.system = "\n\n".join(filter(None, (self.system, instruction)))

    def with_system(self, messages: list[Json]) -> list[Json]:
        return [{"role": "system", "content": self.system}, *messages] if self.system else messages

    def turns(self) -> list[tuple[Json, list[Json] | None]]:
        """Each assistant message, with its native blocks."""
        return [(each, self.natives.get(at)) for at, each in enumerate(self.messages) if each["role"] == "assistant"]

    def take_response_format(self) -> None:
        """Make a `response_format` among the options the schema, for a wire that has no such field."""
        if (asked := self.options.pop("response_format", None)) and jsonio.dig(asked, "type") != "text":
            self.schema = Schema.of(jsonio.dig(asked, "json_schema", "schema") or {"type": "object"})


@dataclass(frozen=True)
class Accepted:
    """What a service takes in a transcript."""

    media: frozenset[str]
    url_schemes: tuple[str, ...]
    """Of the images that it fetches itself."""
    hoists_system: bool
    reasoning_text: bool
    reasoning_blocks: tuple[str, ...] | None
    """A turn with native blocks of these types alone is empty. With None, so is any turn with no text or calls."""


def prompt_for(request: Request, target: Target, accepted: Accepted, *, streamed: bool) -> Prompt:
    if not isinstance(request.system, str | None):
        raise InputError("The system prompt must be text.")
    schema = None if request.schema is None else Schema.of(request.schema)
    options, extra_body = checks.checked_options(request.options, schema is not None)
    prompt = Prompt(
        system=request.system if request.system and not request.system.isspace() else "",
        messages=[],
        natives={},
        thinking_blocks={},
        tools=checks.checked_tools(request.tools),
        search=bool(request.search),
        schema=schema,
        options=_tuned(target, options),
        extra_body=extra_body,
        logprobs=checks.checked_logprobs(request.logprobs),
        shared=None,
        streamed=streamed,
    )
    shared, shared_messages, shared_characters = request.shared, 0, 0
    for index, message in _checked(checks.checked_transcript(request.transcript), target, accepted):
        if accepted.hoists_system and message["role"] in SYSTEM_ROLES and not prompt.messages:
            for part in parts_of(message):
                prompt.instruct(part["text"])
            continue
        if blocks := message.pop("native", None):
            prompt.natives[len(prompt.messages)] = blocks
        if blocks := message.pop("thinking_blocks", None):
            prompt.thinking_blocks[len(prompt.messages)] = blocks
        prompt.messages.append(message)
        if shared and index < shared.messages:
            shared_messages += 1
        elif shared and index == shared.messages:
            shared_characters = shared.characters
    if not prompt.messages:
        raise InputError("There is nothing to send: the transcript has no message with any content.")
    prompt.shared = shared and SharedStart(shared_messages, shared_characters)
    if not (target.dialect.takes_cache_marks and target.takes("cache_control")):
        for holder in mark_holders(prompt):
            holder.pop("cache_control", None)
    return prompt


def parts_of(message: Json) -> list[Json]:
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) and content else content or []


def mark_holders(prompt: Prompt) -> Iterator[Json]:
    """All that may have a `cache_control`."""
    yield from prompt.tools
    for message in prompt.messages:
        yield from parts_of(message)
        yield from message.get("tool_calls", ())


def _tuned(target: Target, options: Json) -> Json:
    tuning = target.tuning
    tuned = {"reasoning_effort": tuning.effort, "temperature": tuning.temperature, "top_p": tuning.top_p}
    if "max_completion_tokens" not in options:
        tuned["max_tokens"] = tuning.max_tokens
    elif target.protocol != "openai":  # only there is it more than another name
        options["max_tokens"] = options.pop("max_completion_tokens")
    if "thinking" in options:
        del tuned["reasoning_effort"]
    return {name: value for name, value in tuned.items() if value is not None} | options


def _checked(transcript: Sequence[Any], target: Target, accepted: Accepted) -> Iterator[tuple[int, Json]]:
    """The messages that are sent, with their places. Results are paired with calls in order, as ids may repeat."""
    ids = CallIds(form_of_ids(target))
    unanswered: list[tuple[str, str]] = []
    called_at = 0
    for index, given in enumerate(transcript):
        try:
            message = checks.checked_message(given, target.origin)
            _check_attachments(message, accepted)
            if message["role"] == "tool":
                message["tool_call_id"] = _answer(unanswered, message["tool_call_id"])
            elif unanswered:
                break
        except InputError as error:
            raise InputError(f"transcript[{index}] {error}") from None
        for call in message.get("tool_calls", ()):
            unanswered.append((call["id"], fitted := ids.take(call["id"])))
            call["id"], called_at = fitted, index
        if not accepted.reasoning_text:
            message.pop("reasoning_content", None)
        if message["content"] is not None or "tool_calls" in message:
            yield index, message
        elif _did_more_than_reason(message, accepted):
            yield index, message | {"content": "…"}  # or litellm would leave no turn for its blocks to replace
        elif message["role"] == "user" and index == len(transcript) - 1:
            # Without it the model would be asked to go on with its own last turn.
            raise InputError("There is nothing to send: the last message is blank.")
    if unanswered:
        listed = ", ".join(issued for issued, _ in unanswered)
        raise InputError(f"transcript[{called_at}] has tool calls with no result right after it: {listed}.")


def _answer(unanswered: list[tuple[str, str]], call_id: object) -> str:
    for at, (issued, _) in enumerate(unanswered):
        if issued == call_id:
            return unanswered.pop(at)[1]
    raise InputError("is a tool result, but its tool_call_id answers no open call of the turn before.")


def _did_more_than_reason(message: Json, accepted: Accepted) -> bool:
    idle = accepted.reasoning_blocks
    return idle is not None and any(block.get("type") not in idle for block in message.get("native", ()))


def _check_attachments(message: Json, accepted: Accepted) -> None:
    for part in parts_of(message):
        if (kind := part["type"]) == "text":
            continue
        source = part[kind][checks.SOURCE_FIELDS[kind]]
        if inline := checks.INLINE.match(source):
            if inline[1].lower() not in accepted.media:
                taken = ", ".join(sorted(accepted.media)) or "only text"
                raise InputError(f"has an attachment of type {inline[1]}, which cannot be sent here. It takes {taken}.")
        elif not (kind == "image_url" and source.startswith(accepted.url_schemes)):
            raise InputError(
                f"has a {kind} part that is not a base64 data: URL, nor an address that this service fetches. "
                "exarch fetches nothing: attach the bytes."
            )
