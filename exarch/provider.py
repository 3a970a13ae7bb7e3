"""One model of one account, ready to be asked."""

import copy
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, Unpack

from exarch._util.threads import Crew
from exarch.chat.asking import Asking, check_settings, checked_cancel, checked_logprobs, refuse_options
from exarch.chat.asking import AskOptions as OneAsk
from exarch.chat.attachments import Part, user_message
from exarch.chat.turn import MAX_STEPS, Turn, toolbox_of
from exarch.engine.wrappers import tracing
from exarch.engine.wrappers.backend import Backend, Reconnecting
from exarch.errors import ContextOverflowError, InputError
from exarch.types.cancel import Cancel
from exarch.types.completer import Audience, Choice, Playback, drive
from exarch.types.deltas import Delta
from exarch.types.reply import Reply
from exarch.types.request import Message, Request, SharedStart
from exarch.types.settings import Tuning
from exarch.types.usage import humanize_tokens

if TYPE_CHECKING:
    from concurrent.futures import Future

    from exarch.batch.mapping import MapOptions
    from exarch.batch.outputs.run import Run
    from exarch.chat.conversation import Chat
    from exarch.chat.tools import Function
    from exarch.rations.allowance import Allowance
    from exarch.selection.selection import Selection

__all__ = ["OneAsk", "Provider"]
SMALLEST_REAL_WINDOW = 256
"""Servers have stated a limit of 3 tokens. One below this is not believed."""
_NO_MESSAGES = SharedStart()
_crew = Crew()


class Provider(Asking):
    """Comes from `exarch.connect`. Any number of threads may share one, and it pickles without its secrets."""

    def __init__(
        self, backend: Backend, selection: Selection, reconnect: Callable[[Selection], Backend] | None = None
    ) -> None:
        """An unpickled copy gets its backend from `reconnect`. Without one, the backend itself is pickled."""
        self.backend = backend
        self.selection, self._reconnect = selection, reconnect
        self.narrowed: int | None = None
        """The smallest limit that the service has stated."""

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
        return self.backend.label

    @property
    def window(self) -> int | None:
        """How many tokens the model holds, or None if nobody has said."""
        return min(filter(None, (self.backend.window, self.narrowed)), default=None)

    def narrow(self, limit: int) -> None:
        """Take a limit that the service stated. The window only ever shrinks."""
        if limit >= SMALLEST_REAL_WINDOW:
            self.narrowed = min(limit, self.narrowed or limit)

    def allowances(self) -> list[Allowance]:
        """What was last heard of the account's limits. It sends nothing."""
        return self.backend.allowances()

    def held_until(self) -> float | None:
        """When, in epoch seconds, the hold on this model or its account ends. None if there is no hold."""
        return self.backend.held_until()

    def play(self, request: Request, cancel: Cancel | None, audience: Audience) -> Playback:
        """One completion as a generator. Everything else here is built on it."""
        playback = self.backend.play(request, checked_cancel(cancel), audience)
        if tracing.is_watched():
            playback = tracing.watched_call(playback, request, self.backend, self.choice, self.tuning)
        try:
            reply = yield from playback
        except ContextOverflowError as overflow:
            # A limit that the backend knows is not kept, since it may grow again, as Ollama's does.
            if overflow.limit and not overflow.from_fallback and overflow.limit != self.backend.window:
                self.narrow(overflow.limit)
            raise
        if reply.tool_calls:
            from exarch.chat.arguments import recovered

            reply.tool_calls = recovered(reply.tool_calls, request.tools)
        return reply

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
            from exarch.types.schema import Schema

            with suppress(ValueError):
                reply.value = Schema.of(request.schema).parse(reply.text)
        return reply

    def submit(
        self, request: Request, on_delta: Callable[[Delta], object] | None = None, cancel: Cancel | None = None
    ) -> Future[Reply[Any]]:
        """`complete` on a worker thread, where `on_delta` runs too. Cancelling the future cancels the call."""
        from concurrent.futures import Future

        if isinstance(request, Request) and isinstance(request.transcript, list):
            request = replace(request, transcript=request.transcript.copy())  # the caller may go on appending
        checked_cancel(cancel)
        future: Future[Reply[Any]] = Future()
        own = Cancel()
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

    def _begin(
        self,
        parts: Sequence[Part],
        schema: object,
        audience: Audience,
        system: str | None = None,
        tools: Iterable[Function] = (),
        max_steps: int = MAX_STEPS,
        search: bool = False,
        logprobs: int | None = None,
        options: Mapping[str, Any] | None = None,
        cancel: Cancel | None = None,
        **unknown: object,
    ) -> Playback:
        if unknown:
            raise refuse_options(unknown)
        check_settings(system, max_steps)
        toolbox = toolbox_of(tools)
        # A tool loop is a conversation. Nothing goes on from any other turn, so caching its prompt would not pay.
        session, shared = (os.urandom(16).hex(), None) if toolbox else (None, _NO_MESSAGES)
        logprobs = checked_logprobs(logprobs)
        request = Request([user_message(parts)], system, (), search, schema, options, session, logprobs, shared)
        return Turn(self, request, toolbox, cancel, audience, max_steps).play()

    def chat(
        self,
        system: str | None = None,
        *,
        tools: Iterable[Function] = (),
        record: str | os.PathLike[str] | None = None,
        transcript: Iterable[Message | Mapping[str, Any]] = (),
        max_steps: int = MAX_STEPS,
        overflow: Literal["raise", "shed"] = "raise",
    ) -> Chat:
        """A conversation. `record` names a file to keep it in, and one that exists is resumed.

        With `overflow="shed"`, the oldest turns are not sent while the model's window is too small for them.
        """
        from exarch.chat.conversation import Chat

        return Chat(
            self, system=system, tools=tools, record=record, transcript=transcript, max_steps=max_steps,
            overflow=overflow,
        )  # fmt: skip

    def map(self, rows: Any, template: str | None = None, **options: Unpack[MapOptions]) -> Run:
        """Ask about many rows at once: strings, dicts, Requests or a data frame. With `out`, it can be resumed."""
        from exarch.batch.mapping import map_rows

        return map_rows(self, rows, template, **options)

    def __reduce__(self) -> tuple[Any, ...]:
        backend = self.backend
        if self._reconnect:
            backend = Reconnecting(partial(self._reconnect, self.selection), self.choice.account)
        return type(self), (backend, self.selection, self._reconnect), {"narrowed": self.narrowed}

    def __copy__(self) -> Provider:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: object) -> Provider:
        return copy.copy(self)  # going through pickling would lose a key that was passed in

    def __repr__(self) -> str:
        via = f" via {','.join(self.choice.via)}" if self.choice.via else ""
        return f"<Provider {self.model} on {self.label}{via}, window {humanize_tokens(self.window)}>"
