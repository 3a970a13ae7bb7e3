"""One model of one account, ready to be asked."""

from __future__ import annotations

import copy
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Protocol

from exarch.cancel import Cancel
from exarch.completer import Audience, Choice, Playback, drive
from exarch.deltas import Delta
from exarch.errors import ContextOverflowError, InputError
from exarch.messages import Request
from exarch.reply import Reply
from exarch.schema import Schema
from exarch.tuning import Tuning
from exarch.usage import humanize_tokens

if TYPE_CHECKING:
    from exarch.rations.allowance import Allowance
    from exarch.selection import Selection

SMALLEST_REAL_WINDOW = 256
"""Servers have stated a limit of 3 tokens. One below this is not believed."""


class Backend(Protocol):
    """Live, scripted, or waiting to be connected after unpickling."""

    @property
    def label(self) -> str: ...
    @property
    def window(self) -> int | None: ...
    def play(self, request: Request, cancel: Cancel | None, audience: Audience) -> Playback: ...
    def allowances(self) -> list[Allowance]: ...
    def held_until(self) -> float | None: ...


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

        threading.Thread(target=work, name="exarch", daemon=True).start()
        return future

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
