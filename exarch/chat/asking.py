"""`ask`, `stream` and `ask_async`, which a Provider and a Chat both have."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict, Unpack, overload

from exarch.chat.attachments import Part
from exarch.chat.stream import Stream
from exarch.errors import InputError
from exarch.types.cancel import Cancel
from exarch.types.completer import Audience, Playback, drive
from exarch.types.deltas import Delta
from exarch.types.reply import Reply

if TYPE_CHECKING:
    from exarch.chat.awaiting import Send

_ELSEWHERE = "The model, key and tuning go to connect(), and parameters such as stop and seed go in options={…}."
_WHERE_IT_GOES = {
    **dict.fromkeys(("system", "max_steps", "record", "transcript", "overflow"), "Give that to provider.chat()."),
    **dict.fromkeys(("prompt", "attachments"), "Pass text and attachments by position."),
    "on_delta": "That is an option of ask(). A stream has deltas().",
    "echo": "That is an option of ask().",
    "messages": "Use exarch.completion(), or provider.chat(transcript=…).",
    "stream": "Use provider.stream().",
}


class TurnOptions(TypedDict, total=False):
    system: str | None
    """Not on a Chat, which has its own. The same goes for `max_steps`."""
    max_steps: int
    tools: Iterable[Callable[..., Any]]
    """Functions that the model may call in this turn."""
    search: bool
    logprobs: int | None
    """Ask for each token's log-probability, and for this many likely alternatives."""
    options: Mapping[str, Any] | None
    """Further OpenAI-style parameters, as in a Request."""
    cancel: Cancel | None


class AwaitOptions(TurnOptions, total=False):
    on_delta: Callable[[Delta], object] | None


class AskOptions(AwaitOptions, total=False):
    echo: bool
    """False keeps the reply from streaming into a notebook."""


class Asking:
    def _begin(self, parts: Sequence[Part], schema: object, audience: Audience, **options: Any) -> Playback:
        """A turn. Bad input is refused here, and nothing is sent until the result is read."""
        raise NotImplementedError

    @overload
    def ask(self, *parts: Part, schema: None = None, **options: Unpack[AskOptions]) -> Reply[None]: ...
    @overload
    def ask[T](self, *parts: Part, schema: type[T], **options: Unpack[AskOptions]) -> Reply[T]: ...
    @overload
    def ask(self, *parts: Part, schema: object, **options: Unpack[AskOptions]) -> Reply[Any]: ...
    def ask(self, *parts: Part, schema: object = None, **options: Any) -> Reply[Any]:
        """A whole answer, or an exception. Strings are text; a Path or bytes is an attachment.

        `schema` is a type that pydantic validates, or a JSON Schema, and gives `reply.value`. `tools` are functions.
        """
        on_delta, echo = options.pop("on_delta", None), options.pop("echo", True)
        if on_delta is not None:
            return drive(self._begin(parts, schema, Audience.READER, **options), on_delta)
        if echo and "IPython" in sys.modules:
            from exarch.chat import notebook

            if notebook.has_room():
                return notebook.show(self._begin(parts, schema, Audience.PREVIEW, **options))
        return drive(self._begin(parts, schema, Audience.NOBODY, **options), None)

    @overload
    def stream(self, *parts: Part, schema: None = None, **options: Unpack[TurnOptions]) -> Stream[None]: ...
    @overload
    def stream[T](self, *parts: Part, schema: type[T], **options: Unpack[TurnOptions]) -> Stream[T]: ...
    @overload
    def stream(self, *parts: Part, schema: object, **options: Unpack[TurnOptions]) -> Stream[Any]: ...
    def stream(self, *parts: Part, schema: object = None, **options: Any) -> Stream[Any]:
        """`ask`, as the text arrives. Leaving its `with` block early closes the request and drops the turn."""
        return Stream(self._begin(parts, schema, Audience.READER, **options))

    @overload
    async def ask_async(self, *parts: Part, schema: None = None, **options: Unpack[AwaitOptions]) -> Reply[None]: ...
    @overload
    async def ask_async[T](self, *parts: Part, schema: type[T], **options: Unpack[AwaitOptions]) -> Reply[T]: ...
    @overload
    async def ask_async(self, *parts: Part, schema: object, **options: Unpack[AwaitOptions]) -> Reply[Any]: ...
    async def ask_async(self, *parts: Part, schema: object = None, **options: Any) -> Reply[Any]:
        """`ask`, on a worker thread. Async tools and `on_delta` run on this loop, and cancelling the task stops it."""
        from exarch.chat.awaiting import awaited

        on_delta, outer = options.pop("on_delta", None), checked_cancel(options.pop("cancel", None))
        options.pop("echo", None)
        audience = Audience.NOBODY if on_delta is None else Audience.READER

        def work(cancel: Cancel, send: Send) -> Reply[Any]:
            return drive(self._begin(parts, schema, audience, cancel=cancel, **options), on_delta and send)

        return await awaited(work, on_delta, outer)


def refuse_options(unknown: Iterable[str]) -> TypeError:
    hints = dict.fromkeys(_WHERE_IT_GOES.get(name, _ELSEWHERE) for name in unknown)
    return TypeError(f"A turn takes no {', '.join(unknown)}. {' '.join(hints)}")


def check_settings(system: object, max_steps: object) -> None:
    if not isinstance(max_steps, int) or max_steps < 1:
        raise InputError(f"max_steps must be a whole number of at least 1, not {max_steps!r}.")
    if not (system is None or isinstance(system, str)):
        raise InputError("The system prompt must be text.")


def checked_cancel(cancel: object) -> Cancel | None:
    if cancel is None or isinstance(cancel, Cancel):
        return cancel
    raise InputError(f"cancel takes an exarch.Cancel(), not a {type(cancel).__name__}.")


def checked_logprobs(logprobs: object) -> int | None:
    """True asks for no alternatives, as it does in OpenAI's API."""
    if logprobs is None or isinstance(logprobs, bool):
        return 0 if logprobs else None
    if isinstance(logprobs, int) and logprobs >= 0:
        return logprobs
    raise InputError(f"logprobs is how many alternatives to give for each token, such as 0 or 5, not {logprobs!r}.")
