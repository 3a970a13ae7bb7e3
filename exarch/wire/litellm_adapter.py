"""The plain path: the whole request goes to one of litellm's classes, and a subclass corrects the result."""

import copy
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import ClassVar

import litellm
from litellm.litellm_core_utils.prompt_templates.mid_conversation_system import place_mid_conversation_system

from exarch._util import jsonio
from exarch._util.text import one_line
from exarch.errors import ConfigError, ExarchError, InputError
from exarch.types.request import Request
from exarch.wire.adapter import Json, UnsupportedOptionError, WireRequest, merge
from exarch.wire.prompt import SYSTEM_ROLES, Accepted, Prompt, parts_of, prompt_for
from exarch.wire.target import Target

IMAGES = frozenset({"image/png", "image/jpeg", "image/gif", "image/webp"})
PDF = "application/pdf"
_LITELLM_NOISE = re.compile(r"litellm\.\w+: |(?: To drop |\nReceived Messages| File an issue).*", re.DOTALL)
_USUAL = {
    "frequency_penalty": 0,
    "presence_penalty": 0,
    "temperature": 1,
    "top_p": 1,
    "logprobs": False,
    "store": False,
    "parallel_tool_calls": True,
    "tool_choice": "auto",
    "response_format": {"type": "text"},
}
"""Asking for one of these is asking for nothing."""


class LitellmAdapter(ABC):
    """A body must depend on the target and the request alone, and never on what a text says: reuse rests on that."""

    media: ClassVar[frozenset[str]] = IMAGES | {PDF}
    url_schemes: ClassVar[tuple[str, ...]] = ()
    """Of image addresses that the vendor fetches. litellm would download any other while it builds."""
    hoists_system: ClassVar[bool] = True
    """System messages at the start of the transcript join the system prompt."""
    takes_reasoning_text: ClassVar[bool] = False
    reasoning_blocks: ClassVar[tuple[str, ...] | None] = None
    """A turn with no text or calls is left out, unless it has a native block of another type than these."""

    def __init__(self, target: Target) -> None:
        self.target, dialect = target, target.dialect
        name = target.family or target.model
        self.family = name if f"{target.adapter}/{name}" in litellm.model_cost else name.rpartition("/")[2]
        """The model as litellm is told it. It would take an unknown prefix for a provider, and may go and sign in."""
        self._accepted = Accepted(
            frozenset(kind for kind in self.media if (dialect.takes_pdfs if kind == PDF else dialect.takes_images)),
            self.url_schemes if dialect.fetches_urls and dialect.takes_images else (),
            self.hoists_system,
            self.takes_reasoning_text,
            self.reasoning_blocks,
        )

    @abstractmethod
    def path(self, streamed: bool) -> str: ...

    @abstractmethod
    def body(self, prompt: Prompt, headers: dict[str, str]) -> Json:
        """It may add to `headers`."""

    def build(self, request: Request, *, streamed: bool = True) -> WireRequest:
        headers = {
            "Content-Type": "application/json",
            "Accept": "text/event-stream" if streamed else "application/json",
        }
        try:
            prompt = prompt_for(request, self.target, self._accepted, streamed=streamed)
            body = self.body(prompt, headers)
            merge(body, prompt.extra_body)
            return WireRequest(self.path(streamed), headers, jsonio.encode(body))
        except ExarchError:
            raise
        except RecursionError:
            raise InputError("The request is nested too deeply, or holds itself.") from None
        except Exception as error:  # litellm raises many types
            kind = ConfigError if isinstance(error, litellm.UnsupportedParamsError) else InputError
            raise kind(f"The request cannot be built for {self.target.model}: {_reason(error)}") from None

    def mapped(self, options: Json, map_params: Callable[[Json], Json]) -> Json:
        """litellm's mapping of `options`, refusing any that it would drop."""
        params, dropped = self.mapped_and_dropped(options, map_params)
        for name in dropped:
            if name != "reasoning_effort":
                raise self.unsupported(name)
        return params

    def mapped_and_dropped(self, options: Json, map_params: Callable[[Json], Json]) -> tuple[Json, list[str]]:
        """An option is dropped if the mapping is the same without it."""

        def without(name: str | None) -> Json | litellm.UnsupportedParamsError:
            try:
                return map_params(copy.deepcopy({key: value for key, value in options.items() if key != name}))
            except litellm.UnsupportedParamsError as error:
                return error

        params = without(None)
        if not isinstance(params, dict):
            blamed = (name for name in reversed(options) if str(without(name)) != str(params))
            raise self.unsupported(next(blamed, next(iter(options))), _reason(params))
        asked = (name for name, value in options.items() if name not in params and _USUAL.get(name) != value)
        return params, [name for name in asked if name != "tools" and without(name) == params]

    def unsupported(self, name: str, reason: str = "") -> UnsupportedOptionError:
        refusal = f"{name} cannot be sent to {self.target.model} on the {self.target.protocol} wire."
        return UnsupportedOptionError(" ".join(filter(None, (refusal, "Leave it out.", reason))), name)


def with_system_as_user(messages: list[Json]) -> list[Json]:
    """For a wire with a system role only at a transcript's start. litellm would not move a `developer` message."""
    renamed = [message | {"role": "system"} if message["role"] in SYSTEM_ROLES else message for message in messages]
    start = next((at for at, message in enumerate(renamed) if message["role"] != "system"), len(renamed))
    return [*renamed[:start], *place_mid_conversation_system(renamed[start:], supports_mid_conversation_system=False)]


def blocks_by_turn(
    turns: Iterator[tuple[Json, list[Json] | None]], built: list[Json]
) -> Iterable[tuple[Json, list[Json] | None, list[Json]]]:
    """The next of `turns`, each with its share of `built`: litellm joins adjacent turns into one list of blocks."""
    start = 0
    while start < len(built):
        message, native = next(turns)
        end = start + len(parts_of(message)) + len(message.get("tool_calls", ()))
        yield message, native, built[start:end]
        start = end


def _reason(error: Exception) -> str:
    """litellm's remedies are about its own settings, so they are cut off."""
    return one_line(_LITELLM_NOISE.sub("", str(getattr(error, "message", error))), 300)
