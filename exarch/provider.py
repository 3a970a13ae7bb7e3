"""One model of one account, ready to be asked."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Protocol, TypedDict, TypeVar, Unpack, overload

from exarch._util.threads import Crew
from exarch.chat.attachments import Part
from exarch.chat.conversation import AskOptions, Chat, TurnOptions
from exarch.chat.stream import Stream
from exarch.chat.tools import Function
from exarch.chat.turn import MAX_STEPS
from exarch.errors import ContextOverflowError, InputError
from exarch.types.cancel import Cancel
from exarch.types.completer import Audience, Choice, Playback, drive
from exarch.types.deltas import Delta
from exarch.types.reply import Reply
from exarch.types.request import Message, Request
from exarch.types.schema import Schema
from exarch.types.settings import Tuning
from exarch.types.usage import humanize_tokens

if TYPE_CHECKING:
    from exarch.batch.mapping import MapOptions
    from exarch.batch.outputs.run import Run
    from exarch.rations.allowance import Allowance
    from exarch.selection.resolving import Selection

T = TypeVar("T")
SMALLEST_REAL_WINDOW = 256
"""Servers have stated a limit of 3 tokens. One below this is not believed."""
_crew = Crew()


class Backend(Protocol):
    """Live, scripted, or waiting to be connected after unpickling."""

    @property
    def label(self) -> str: ...
    @property
    def window(self) -> int | None: ...
    def play(self, request: Request, cancel: Cancel | None, audience: Audience) -> Playback: ...
    def allowances(self) -> list[Allowance]: ...
    def held_until(self) -> float | None: ...


class _ChatOptions(TypedDict, total=False):
    system: str | None
    max_steps: int


class OneAsk(_ChatOptions, AskOptions):
    pass


class OneStream(_ChatOptions, TurnOptions):
    pass


def _check(cancel: object) -> None:
    if not (cancel is None or isinstance(cancel, Cancel)):
        raise InputError(f"cancel takes an exarch.Cancel(), not a {type(cancel).__name__}.")


class Provider:
    """Comes from `exarch.connect`. Any number of threads may share one, and it pickles without its secrets."""

    def __init__(self, backend: Backend, selection: Selection) -> None:
        self._backend = backend
        self.selection = selection
        self._narrowed: int | None = None

    @property
    def choice(self) -> Choice:
        return self.selection.choice

    @property
    def model(self) -> str:
        return self.selection.choice.model

    @property
    def tuning(self) -> Tuning:
        return self.selection.tuning

    @property
    def label(self) -> str:
        """What its account is called."""
        return self._backend.label

    @property
    def window(self) -> int | None:
        """How many tokens the model holds, or None if nobody has said."""
        return min(filter(None, (self._backend.window, self._narrowed)), default=None)

    def narrow(self, limit: int) -> None:
        """Take a limit that the service stated. The window only ever shrinks."""
        if limit >= SMALLEST_REAL_WINDOW:
            self._narrowed = min(limit, self._narrowed or limit)

    def allowances(self) -> list[Allowance]:
        """What was last heard of the account's limits. It sends nothing."""
        return self._backend.allowances()

    def held_until(self) -> float | None:
        """When, in epoch seconds, the hold on this model or its account ends. None if there is no hold."""
        return self._backend.held_until()

    def play(self, request: Request, cancel: Cancel | None, audience: Audience) -> Playback:
        """One completion as a generator. Everything else here is built on it."""
        _check(cancel)
        try:
            return (yield from self._backend.play(request, cancel, audience))
        except ContextOverflowError as overflow:
            self.narrow(overflow.limit or 0)
            raise

    def complete(
        self, request: Request, on_delta: Callable[[Delta], object] | None = None, cancel: Cancel | None = None
    ) -> Reply[Any]:
        """One assistant reply. Unlike `ask`, it returns one that was cut short, with `cut_short` set.

        With a schema, `value` is None unless the text matches it.
        """
        if not isinstance(request, Request):
            raise InputError(f"complete takes an exarch.Request, not a {type(request).__name__}. `ask` takes text.")
        reply = drive(self.play(request, cancel, Audience.NOBODY if on_delta is None else Audience.READER), on_delta)
        if request.schema is not None and not (reply.cut_short or reply.tool_calls):
            with suppress(ValueError):
                reply.value = Schema.of(request.schema).parse(reply.text)
        return reply

    def submit(
        self, request: Request, on_delta: Callable[[Delta], object] | None = None, cancel: Cancel | None = None
    ) -> Future[Reply[Any]]:
        """`complete` on a worker thread, where `on_delta` runs too. Cancelling the future cancels the call."""
        if isinstance(request, Request) and isinstance(request.transcript, list):
            request = replace(request, transcript=request.transcript.copy())  # the caller may go on appending
        _check(cancel)
        future, own = Future[Reply[Any]](), Cancel()
        future.add_done_callback(lambda _: own.cancel())

        def work() -> None:
            if cancel:
                cancel.watch(own.cancel)
            try:
                reply = self.complete(request, on_delta, own)
            except BaseException as error:
                if future.set_running_or_notify_cancel():
                    future.set_exception(error)
            else:
                if future.set_running_or_notify_cancel():
                    future.set_result(reply)
            finally:
                if cancel:
                    cancel.unwatch(own.cancel)

        _crew.start(work)
        return future

    @overload
    def ask(self, *parts: Part, schema: None = None, **options: Unpack[OneAsk]) -> Reply[None]: ...
    @overload
    def ask(self, *parts: Part, schema: type[T], **options: Unpack[OneAsk]) -> Reply[T]: ...
    @overload
    def ask(self, *parts: Part, schema: object, **options: Unpack[OneAsk]) -> Reply[Any]: ...
    def ask(self, *parts: Part, schema: object = None, **options: Any) -> Reply[Any]:
        """A whole answer, or an exception. Strings are text; a Path or bytes is an attachment.

        `schema` is a type that pydantic validates, or a JSON Schema, and gives `reply.value`. `tools` are functions.
        """
        return self._one_turn(options).ask(*parts, schema=schema, **options)

    @overload
    def stream(self, *parts: Part, schema: None = None, **options: Unpack[OneStream]) -> Stream[None]: ...
    @overload
    def stream(self, *parts: Part, schema: type[T], **options: Unpack[OneStream]) -> Stream[T]: ...
    @overload
    def stream(self, *parts: Part, schema: object, **options: Unpack[OneStream]) -> Stream[Any]: ...
    def stream(self, *parts: Part, schema: object = None, **options: Any) -> Stream[Any]:
        """`ask`, as the text arrives. Leaving its `with` block early closes the request."""
        return self._one_turn(options).stream(*parts, schema=schema, **options)

    def _one_turn(self, options: dict[str, Any]) -> Chat:
        return Chat(self, system=options.pop("system", None), max_steps=options.pop("max_steps", MAX_STEPS))

    def chat(
        self,
        system: str | None = None,
        *,
        tools: Iterable[Function] = (),
        record: str | os.PathLike[str] | None = None,
        transcript: Iterable[Message | Mapping[str, Any]] = (),
        max_steps: int = MAX_STEPS,
    ) -> Chat:
        """A conversation. `record` names a file to keep it in, and one that exists is resumed."""
        return Chat(self, system=system, tools=tools, record=record, transcript=transcript, max_steps=max_steps)

    def map(self, rows: Any, template: str | None = None, **options: Unpack[MapOptions]) -> Run:
        """Ask about many rows at once: strings, dicts, Requests or a data frame. With `out`, it can be resumed."""
        from exarch.batch.mapping import map_rows

        return map_rows(self, rows, template, **options)

    def __reduce__(self) -> tuple[Any, ...]:
        from exarch.api import Reconnecting

        return Provider, (Reconnecting(self.selection), self.selection), {"_narrowed": self._narrowed}

    def __copy__(self) -> Provider:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: object) -> Provider:
        return copy.copy(self)  # going through pickling would lose a key that was passed in

    def __repr__(self) -> str:
        via = f" via {','.join(self.choice.via)}" if self.choice.via else ""
        return f"<Provider {self.model} on {self.label}{via}, window {humanize_tokens(self.window)}>"
