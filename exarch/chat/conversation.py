"""A conversation that stays valid whatever becomes of a turn."""

from __future__ import annotations

import logging
import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any, TypedDict, TypeVar, Unpack, overload

from exarch._util import display
from exarch._util.threads import reset_after_fork
from exarch.chat import notebook, shedding
from exarch.chat.attachments import Part, user_message
from exarch.chat.record import VERSION, Record, fault_of
from exarch.chat.stream import Stream
from exarch.chat.tools import Function, Toolbox
from exarch.chat.turn import MAX_STEPS, Turn
from exarch.errors import ConfigError, ContextOverflowError, ExarchError, InputError
from exarch.types.cancel import Cancel
from exarch.types.completer import Audience, Completer, Playback, drive
from exarch.types.deltas import Delta, Retry, Say
from exarch.types.reply import Reply
from exarch.types.request import Message, Request
from exarch.types.usage import NOTHING_SPENT, humanize_tokens

log = logging.getLogger("exarch")
T = TypeVar("T")
_ELSEWHERE = "The model, key and tuning go to connect(), and parameters such as stop and seed go in options={…}."
_WHERE_IT_GOES = {
    **dict.fromkeys(("system", "max_steps", "record", "transcript"), "Give that to provider.chat()."),
    **dict.fromkeys(("prompt", "attachments"), "Pass text and attachments by position."),
    **dict.fromkeys(("on_delta", "echo"), "That is an option of ask(). A stream has deltas()."),
    "messages": "Use exarch.completion(), or provider.chat(transcript=…).",
    "stream": "Use provider.stream().",
}


class TurnOptions(TypedDict, total=False):
    tools: Iterable[Function]
    """Functions that the model may call in this turn."""
    search: bool
    options: Mapping[str, Any] | None
    """Further OpenAI-style parameters, as in a Request."""
    cancel: Cancel | None


class AskOptions(TurnOptions, total=False):
    on_delta: Callable[[Delta], object] | None
    echo: bool
    """False keeps the reply from streaming into a notebook."""


class Chat:
    """Keeps the transcript and the running usage. Assign to `provider` to go on with another model."""

    def __init__(
        self,
        provider: Completer,
        *,
        system: str | None = None,
        tools: Iterable[Function] = (),
        record: str | os.PathLike[str] | None = None,
        transcript: Iterable[Message | Mapping[str, Any]] = (),
        max_steps: int = MAX_STEPS,
    ) -> None:
        self.after_fork()
        reset_after_fork(self)
        if not isinstance(max_steps, int) or max_steps < 1:
            raise InputError(f"max_steps must be a whole number of at least 1, not {max_steps!r}.")
        if not isinstance(system, str | None):
            raise InputError("The system prompt must be text.")
        self.provider, self.system, self.max_steps = provider, system, max_steps
        self.transcript: list[Any] = list(transcript)
        if not all(isinstance(message, Mapping) and "role" in message for message in self.transcript):
            raise InputError('transcript takes a list of messages, such as [{"role": "user", "content": "Hi"}].')
        self.usage = NOTHING_SPENT
        """Of every turn, failed ones too."""
        self._toolbox = Toolbox(tools)
        self._session = os.urandom(16).hex()
        self._shed = self._too_few = 0
        self._record = None if record is None else Record(record)
        self._recorded = (provider.choice, system)
        if self._record:
            self._open(self._record, first=True)

    @overload
    def ask(self, *parts: Part, schema: None = None, **options: Unpack[AskOptions]) -> Reply[None]: ...
    @overload
    def ask(self, *parts: Part, schema: type[T], **options: Unpack[AskOptions]) -> Reply[T]: ...
    @overload
    def ask(self, *parts: Part, schema: object, **options: Unpack[AskOptions]) -> Reply[Any]: ...
    def ask(self, *parts: Part, schema: object = None, **options: Any) -> Reply[Any]:
        """A whole answer, or an exception that leaves the transcript as it was."""
        on_delta, echo = options.pop("on_delta", None), options.pop("echo", True)
        if on_delta is None and echo and notebook.has_room():
            return notebook.show(self._begin(parts, schema, Audience.PREVIEW, **options))
        audience = Audience.NOBODY if on_delta is None else Audience.READER
        return drive(self._begin(parts, schema, audience, **options), on_delta)

    @overload
    def stream(self, *parts: Part, schema: None = None, **options: Unpack[TurnOptions]) -> Stream[None]: ...
    @overload
    def stream(self, *parts: Part, schema: type[T], **options: Unpack[TurnOptions]) -> Stream[T]: ...
    @overload
    def stream(self, *parts: Part, schema: object, **options: Unpack[TurnOptions]) -> Stream[Any]: ...
    def stream(self, *parts: Part, schema: object = None, **options: Unpack[TurnOptions]) -> Stream[Any]:
        """`ask`, as the text arrives. Leaving its `with` block early closes the request and drops the turn."""
        return Stream(self._begin(parts, schema, Audience.READER, **options))

    def switch(self, provider: Completer) -> None:
        """Go on with another model. Another service is sent the turns so far without their reasoning."""
        if not hasattr(provider, "play"):
            raise InputError(f"switch takes a provider, not a {type(provider).__name__}. Get one from exarch.connect.")
        self.provider = provider

    def _begin(
        self,
        parts: Sequence[Part],
        schema: object,
        audience: Audience,
        tools: Iterable[Function] = (),
        search: bool = False,
        options: Mapping[str, Any] | None = None,
        cancel: Cancel | None = None,
        **unknown: object,
    ) -> Playback:
        """Bad input is refused here, and nothing is sent until the result is read."""
        if unknown:
            hints = dict.fromkeys(_WHERE_IT_GOES.get(name, _ELSEWHERE) for name in unknown)
            raise TypeError(f"A turn takes no {', '.join(unknown)}. {' '.join(hints)}")
        message, toolbox = user_message(parts), self._toolbox
        if tools:
            toolbox = Toolbox(dict.fromkeys((*toolbox.functions, *Toolbox(tools).functions)))
        with self._lock:
            self._catch_up()
            request = Request([*self.transcript, message], self.system, (), search, schema, options, self._session)
            turn = _SheddingTurn(self.provider, request, toolbox, cancel, audience, self.max_steps)
            turn.shed_before, turn.too_few = self._shed, self._too_few
        return self._play(turn)

    def _play(self, turn: _SheddingTurn) -> Playback:
        said: list[str] = []
        try:
            reply = yield from (self._overheard(turn.play(), said) if self._record else turn.play())
        except BaseException as error:
            partial = "".join(said) or (error.reply.text if isinstance(error, ExarchError) and error.reply else "")
            too_few = turn.shed if isinstance(error, ContextOverflowError) else turn.too_few
            try:
                self._end(turn, {"type": "fault", "error": fault_of(error), "partial": partial, "too_few": too_few})
            except ConfigError as unrecorded:  # the first failure matters more
                log.warning("%s", unrecorded)
            raise
        try:
            self._end(turn, {"type": "turn", "stop_reason": reply.stop_reason})
        except ConfigError as error:
            error.reply, error.usage = reply, reply.usage
            raise
        return reply

    def _end(self, turn: _SheddingTurn, event: dict[str, Any]) -> None:
        whole = event["type"] == "turn"
        shed = turn.shed_before + turn.shed if whole and turn.shed else 0
        with self._lock:
            self.usage += turn.usage
            self._too_few = event.get("too_few", 0)
            if self._record:
                self._record.append(
                    *([{"type": "window_narrowed", "window": turn.narrowed}] if turn.narrowed else []),
                    *([{"type": "shed", "count": shed}] if shed else []),
                    event | {"messages": turn.added, "usage": turn.usage.to_json()},
                )
            if shed > self._shed:
                self.transcript[:], self._shed = shedding.shed(self.transcript, shed - self._shed), shed
            if whole:
                self.transcript += turn.added

    def _overheard(self, playback: Playback, said: list[str]) -> Playback:
        """Record each retry, and keep the text in case the turn is interrupted."""
        assert self._record
        try:
            while True:
                if type(delta := next(playback)) is Say:
                    said.append(delta.text)
                elif type(delta) is Retry:
                    said.clear()
                    lost = delta.lost and delta.lost.to_json()
                    with self._lock:
                        self._record.append({"type": "retried", "cause": fault_of(delta.cause), "lost": lost})
                yield delta
        except StopIteration as end:
            reply: Reply[Any] = end.value
            return reply
        finally:
            playback.close()

    def _catch_up(self) -> None:
        """Bring the record and the chat into agreement before a turn."""
        if self._record is None:
            return
        if self._record.changed():
            self._open(self._record, first=False)
        choice, system = self._recorded
        if self.provider.choice != choice:
            self._record.append({"type": "model_changed", **self._model()})
        if self.system != system:
            self._record.append({"type": "system_changed", "system": self.system})
        self._recorded = (self.provider.choice, self.system)

    def _open(self, record: Record, *, first: bool) -> None:
        if past := record.read():
            if first and self.transcript:
                raise ConfigError(
                    f"{record.path} holds a conversation already. Leave out transcript=, or name another."
                )
            self.transcript[:], self.usage, self._session = past.transcript, past.usage, past.session or self._session
            self._shed, self._too_few = past.shed, past.too_few
            self.system = past.system if first and self.system is None else self.system
            if past.narrowed and past.choice == self.provider.choice:
                self.provider.narrow(past.narrowed)
        event = {"type": "resumed" if past else "started", "version": VERSION, **self._model(), "system": self.system}
        record.append(event if past else event | {"session": self._session, "messages": self.transcript})
        self._recorded = (self.provider.choice, self.system)

    def _model(self) -> dict[str, Any]:
        return {**asdict(self.provider.choice), "label": self.provider.label, "window": self.provider.window}

    def after_fork(self) -> None:
        # Re-entrant, since the garbage collector may end an abandoned stream's turn at any moment.
        self._lock = threading.RLock()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.after_fork()
        reset_after_fork(self)

    def __repr__(self) -> str:
        return f"<Chat with {self.provider.choice.model}: {len(self.transcript)} messages, {self.usage}>"

    def _repr_html_(self) -> str:
        return notebook.conversation(self.system, self.transcript) + display.footnote(
            f"{self.provider.choice.model} · {self.usage}"
        )


class _SheddingTurn(Turn):
    """When the window overflows, it drops the older half of the earlier turns and tries once more."""

    def __init__(self, completer: Completer, request: Request, *rest: Any) -> None:
        super().__init__(completer, request, *rest)
        self._history = len(request.transcript) - 1
        self.shed = self.shed_before = 0
        self.too_few = 0
        """What an earlier turn shed without fitting, so that this one goes further."""
        self.narrowed: int | None = None

    @property
    def added(self) -> list[Any]:
        return self.transcript[self._history :]

    def step(self) -> Playback:
        while True:
            try:
                return (yield from super().step())
            except ContextOverflowError as overflow:
                if overflow.limit and overflow.limit == self._completer.window:
                    self.narrowed = overflow.limit
                history = self.transcript[: self._history]
                already_read = self._audience is Audience.READER and overflow.reply and overflow.reply.text
                if self.shed or already_read or not (count := shedding.older_half(history, self.too_few)):
                    raise
                cause = overflow.detached()
            kept = shedding.shed(history, count)
            self.transcript, self._history, self.shed = kept + self.added, len(kept), count
            log.warning(
                "The conversation no longer fits %s (window %s), so its oldest %d messages are left out.",
                self._completer.choice.model,
                humanize_tokens(self._completer.window),
                count,
            )
            yield Retry(cause)
