"""The one door from a Request to the bytes that are sent."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NoReturn
from urllib.parse import quote

from pydantic_core import from_json

from exarch._util import jsonio
from exarch._util.text import one_line
from exarch.errors import ConfigError, ExarchError, InputError
from exarch.types.request import Request
from exarch.types.schema import Schema
from exarch.wire import checks, native
from exarch.wire.anthropic.adapter import AnthropicWire
from exarch.wire.base import PDF, Ask, Json, Wire, merge, process_key
from exarch.wire.chat.adapter import ChatWire
from exarch.wire.gemini.adapter import GeminiWire
from exarch.wire.responses.adapter import ResponsesWire
from exarch.wire.reuse.large_attachments import Parcels
from exarch.wire.reuse.prefix_cache import NOTHING, Memo, Settled, snapshot
from exarch.wire.target import Target

_WIRES: dict[str, type[Wire]] = {
    "openai": ChatWire,
    "openai-responses": ResponsesWire,
    "anthropic": AnthropicWire,
    "gemini": GeminiWire,
}
_SYSTEM_ROLES = ("system", "developer")
_LITELLM_NOISE = re.compile(r"litellm\.\w+: |(?: To drop |\nReceived Messages| File an issue).*", re.DOTALL)
_WORTH_REMEMBERING = 8
_LARGEST_CACHED_ENVELOPE = 256 * 1024
_memo = Memo()
_Pieces = list[bytes | memoryview]


class Sealed:
    """A built request. It can be opened once and not copied, so a retry has to build its own."""

    __slots__ = ("_contents",)

    def __init__(self, headers: dict[str, str], body: bytes) -> None:
        self._contents = [(headers, body)]

    def open(self) -> tuple[dict[str, str], bytes]:
        if not self._contents:
            raise RuntimeError("This request has been sent. Build another.")
        return self._contents.pop()

    def __reduce_ex__(self, protocol: object) -> NoReturn:
        raise TypeError("A sealed request cannot be copied.")


class Door:
    def __init__(self, target: Target) -> None:
        self.wire = _WIRES[target.protocol](target)
        self._target = target
        dialect = target.dialect
        self._media = frozenset(
            kind for kind in self.wire.media if (dialect.takes_pdfs if kind == PDF else dialect.takes_images)
        )

    def manufacture(self, request: Request) -> Sealed:
        try:
            return self._manufacture(request)
        except ExarchError:
            raise
        except RecursionError:
            raise InputError("The request is nested too deeply, or holds itself.") from None
        except Exception as error:
            # litellm raises many types. Its remedies are about its own settings, so they are cut off.
            reason = _LITELLM_NOISE.sub("", str(getattr(error, "message", error)))
            kind = ConfigError if type(error).__name__ == "UnsupportedParamsError" else InputError
            raise kind(f"The request cannot be built for {self._target.model}: {one_line(reason, 300)}") from None

    def typed_error(self, status: int, headers: dict[str, str], text: str) -> BaseException:
        """litellm's exception for a failed response. Unlike `completion()`'s, it keeps the true status."""
        try:
            error: BaseException = self.wire.config.get_error_class(text, status, {})
        except Exception as raised:  # some adapters raise it instead
            error = raised.with_traceback(None)
        vars(error).update(headers=headers, message=text, body=None)  # its own `body` is only a part
        return error

    def _manufacture(self, request: Request) -> Sealed:
        if not isinstance(request.transcript, list | tuple | Sequence) or isinstance(request.transcript, str | bytes):
            raise InputError('The transcript must be a list of messages, such as [{"role": "user", "content": "Hi"}].')
        if not isinstance(request.system, str | None):
            raise InputError("The system prompt must be text.")
        transcript = list(request.transcript)
        prompts, start = [request.system] if request.system else [], 0
        while self.wire.hoists_system and start < len(transcript) and _role(transcript[start]) in _SYSTEM_ROLES:
            hoisted = checks.plain_exchange([transcript[start]], start, self._media)
            prompts += [text for message in hoisted for text in _texts(message["content"])]
            start += 1
        if transcript and _role(transcript[-1]) == "user" and checks.is_blank(transcript[-1]):
            # Without it the model would be asked to go on with its own last turn.
            raise InputError("There is nothing to send: the last message is blank.")
        encoded, replays = self._transcript(transcript, start)
        tools = list(request.tools) if isinstance(request.tools, tuple) else request.tools or []
        options = dict(request.options) if isinstance(request.options, Mapping) else request.options or {}
        ask = jsonio.encode(["\n\n".join(prompts), tools, bool(request.search), options, replays])
        build = _envelope if len(ask) < _LARGEST_CACHED_ENVELOPE else _envelope.__wrapped__
        opening, headers = build(
            self, ask, None if request.schema is None else Schema.of(request.schema), process_key()
        )
        if header := self._target.dialect.session_header:
            headers = {**headers, header: quote(request.session or process_key(), errors="replace")}
        return Sealed(headers, b"".join((opening, *encoded, b"]}")))

    def _transcript(self, transcript: list[Any], start: int, *, recall: bool = True) -> tuple[_Pieces, bool]:
        """The transcript's items as JSON, and whether any are native blocks."""
        long = len(transcript) >= _WORTH_REMEMBERING
        known = _memo.recall(self, transcript) if long and recall else NOTHING
        if known.messages and _role(transcript[len(known.messages)]) != "assistant":
            known = NOTHING  # what was the end of an exchange no longer is
        parcels = Parcels()
        exchanges = self._exchanges(transcript, max(start, len(known.messages)), parcels)
        # The last two items stay out of the memo, since cache marks move with them.
        tail: list[Json] = []
        tail_replays, boundary = False, len(transcript)
        while exchanges and len(tail) < 2:
            boundary, items, replays = exchanges.pop()
            tail[:0] = items
            tail_replays |= replays
        if len(tail) < 2 and known.messages:
            return self._transcript(transcript, start, recall=False)
        if not tail:
            raise InputError("There is nothing to send: the transcript has no message with any content.")
        if middle := [item for _, items, _ in exchanges for item in items]:
            messages = known.messages + snapshot(transcript[len(known.messages) : boundary]) if long else []
            encoded = b"".join((known.encoded, *parcels.encode(middle), b","))
            settled = Settled(self, messages, encoded, known.replays or any(replays for *_, replays in exchanges))
            if long:
                _memo.remember(settled, replacing=known)
            known = settled
        self.wire.finish(tail)
        return [known.encoded, *parcels.encode(tail)], known.replays or tail_replays

    def _exchanges(self, transcript: list[Any], start: int, parcels: Parcels) -> list[tuple[int, list[Json], bool]]:
        """Each exchange's place, its items, and whether they are native. Every assistant turn begins one."""
        places = [at for at in range(start, len(transcript)) if at == start or _role(transcript[at]) == "assistant"]
        exchanges = []
        for place, end in zip(places, [*places[1:], len(transcript)], strict=False):
            first = transcript[place]
            plain = checks.plain_exchange(transcript[place:end], place, self._media)
            for message in plain:
                if isinstance(message["content"], list):
                    parcels.set_aside(message["content"])
            blocks = None
            if first["role"] == "assistant":
                spoke = bool(plain) and plain[0]["role"] == "assistant"
                if "native" in first:
                    blocks = native.blocks_for(first, self._target.origin)
                    if blocks and not spoke:  # it only reasoned
                        plain.insert(0, {"role": "assistant", "content": None})
                own = blocks is not None or "native" not in first
                reasoning = first.get("reasoning_content") if self.wire.takes_reasoning_text else None
                if own and (spoke or blocks) and isinstance(reasoning, str):
                    plain[0]["reasoning_content"] = reasoning
            exchanges.append((place, self.wire.convert(plain, blocks or None) if plain else [], bool(blocks)))
        return exchanges

    def build_envelope(self, encoded_ask: bytes, schema: Schema | None) -> tuple[bytes, dict[str, str]]:
        """The body up to its transcript, and the headers."""
        system, tools, search, options, replays = from_json(encoded_ask)
        options, extra = checks.checked_options(options, schema is not None)
        tuning = self._target.tuning
        tuned = {"reasoning_effort": tuning.effort, "temperature": tuning.temperature, "top_p": tuning.top_p}
        if "max_completion_tokens" in options and not self.wire.takes_completion_tokens:
            options["max_tokens"] = options.pop("max_completion_tokens")
        elif "max_completion_tokens" not in options:
            tuned["max_tokens"] = tuning.max_tokens
        options = {name: value for name, value in tuned.items() if value is not None} | options
        envelope = self.wire.envelope(Ask(system, checks.checked_tools(tools), search, schema, options, replays))
        merge(envelope.body, extra)
        leading = b"".join(jsonio.encode(item) + b"," for item in envelope.body.pop(self.wire.field, ()))
        opening = jsonio.encode({**envelope.body, self.wire.field: []}).removesuffix(b"]}") + leading
        return opening, {"Content-Type": "application/json", "Accept": "text/event-stream", **envelope.headers}


@lru_cache(maxsize=128)
def _envelope(door: Door, ask: bytes, schema: Schema | None, cache_key: str) -> tuple[bytes, dict[str, str]]:
    """`cache_key` is in the body, and is an argument only so that a forked child builds its own."""
    return door.build_envelope(ask, schema)


def _texts(content: str | list[Json]) -> list[str]:
    return [content] if isinstance(content, str) else [part["text"] for part in content]


def _role(message: Any) -> object:
    return message.get("role") if isinstance(message, dict | Mapping) else None


door_to = lru_cache(maxsize=256)(Door)
