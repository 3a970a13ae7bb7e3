"""A conversation that stays valid whatever becomes of a turn."""

import logging
import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from exarch._util import display
from exarch._util.threads import reset_after_fork
from exarch.chat.asking import Asking, check_settings, checked_logprobs, refuse_options
from exarch.chat.attachments import Part, user_message
from exarch.chat.provenance import provenance_of
from exarch.chat.record import VERSION, Record, fault_of
from exarch.chat.shedding import Shed, Shedding, without_reasoning
from exarch.chat.turn import MAX_STEPS, Turn, toolbox_of
from exarch.errors import ConfigError, ContextOverflowError, ExarchError, InputError
from exarch.types.cancel import Cancel
from exarch.types.completer import Audience, Completer, Playback
from exarch.types.deltas import Retry, Say
from exarch.types.reply import Reply
from exarch.types.request import Message, Request
from exarch.types.usage import NOTHING_SPENT, Usage

log = logging.getLogger("exarch")
_MAKE_ROOM = (
    "The conversation is whole, and this turn is not in it. Switch to a model with a larger window, start a new chat, "
    'or let it leave out its oldest turns: chat.overflow = "shed", chat(overflow="shed"), or --overflow shed.'
)
_SHED_FURTHER = "Ask again to leave out more of the conversation, or shorten the message."


@dataclass(slots=True)
class _Asked:
    """A turn in progress, and what the chat was when it began."""

    turn: Turn
    message: Message
    provider: Completer
    window: int | None
    has_history: bool
    shedding: Shedding | None
    id: str = ""
    said: list[str] = field(default_factory=list)


class Chat(Asking):
    """Keeps the transcript and the running usage. A turn that raises leaves the transcript as it was."""

    def __init__(
        self,
        provider: Completer,
        *,
        system: str | None = None,
        tools: Iterable[Callable[..., Any]] = (),
        record: str | os.PathLike[str] | None = None,
        transcript: Iterable[Message | Mapping[str, Any]] = (),
        max_steps: int = MAX_STEPS,
        overflow: Literal["raise", "shed"] = "raise",
    ) -> None:
        self.after_fork()
        reset_after_fork(self)
        check_settings(system, max_steps)
        if overflow not in ("raise", "shed"):
            raise InputError(f'overflow must be "raise" or "shed", not {overflow!r}.')
        self.provider, self.system, self.max_steps, self.overflow = provider, system, max_steps, overflow
        self.transcript: list[Any] = list(transcript)
        if not all(isinstance(message, dict | Mapping) and "role" in message for message in self.transcript):
            raise InputError('transcript takes a list of messages, such as [{"role": "user", "content": "Hi"}].')
        self.usage = NOTHING_SPENT
        """Of every turn, failed ones too."""
        self._toolbox = toolbox_of(tools)
        self._session = os.urandom(16).hex()
        self._shed: Shed | None = None
        self._too_few = 0
        self._in_progress: set[str] = set()
        self._record = None if record is None else Record(record)
        self._last_used = (provider.choice, system)
        if self._record:
            self._open(self._record, first=True)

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
        tools: Iterable[Callable[..., Any]] = (),
        search: bool = False,
        logprobs: int | None = None,
        options: Mapping[str, Any] | None = None,
        cancel: Cancel | None = None,
        **unknown: object,
    ) -> Playback:
        if unknown:
            raise refuse_options(unknown)
        message, logprobs, toolbox = user_message(parts), checked_logprobs(logprobs), toolbox_of(tools)
        if toolbox and self._toolbox:
            toolbox = toolbox_of(list(dict.fromkeys((*self._toolbox.functions, *toolbox.functions))))
        with self._lock:
            self._catch_up()
            provider, history, shedding = self.provider, len(self.transcript), None
            if self.overflow == "shed":
                shedding = Shedding(provider, history, self._shed.count if self._shed else 0, self._too_few)
            transcript = [*self.transcript, message]
            request = Request(transcript, self.system, (), search, schema, options, self._session, logprobs)
        turn = Turn(shedding or provider, request, toolbox or self._toolbox, cancel, audience, self.max_steps)
        window = provider.window if self._record else None
        return self._play(_Asked(turn, message, provider, window, history > 0, shedding))

    def _play(self, asked: _Asked) -> Playback:
        if self._record:
            asked.id = os.urandom(8).hex()
            with self._lock:  # first, so that a turn whose process is killed is not taken to have been free
                self._record.append({"type": "asked", "turn": asked.id})
                self._in_progress.add(asked.id)
        try:
            reply = yield from (self._overheard(asked, self._record) if self._record else asked.turn.play())
        except BaseException as error:
            self._fail(asked, error)
            raise
        try:
            self._keep(asked, reply)
        except ConfigError as error:
            error.reply, error.usage, error.messages = reply, reply.usage, reply.steps
            raise
        return reply

    def _overheard(self, asked: _Asked, record: Record) -> Playback:
        """Record each retry, and keep the text in case the turn is interrupted."""
        with closing(asked.turn.play()) as playback:
            while True:
                try:
                    delta = next(playback)
                except StopIteration as end:
                    reply: Reply[Any] = end.value
                    return reply
                if type(delta) is Say:
                    asked.said.append(delta.text)
                elif type(delta) is Retry:
                    asked.said.clear()
                    lost = delta.lost and delta.lost.to_json()
                    with self._lock:
                        record.append({"type": "retried", "cause": fault_of(delta.cause), "lost": lost})
                yield delta

    def _keep(self, asked: _Asked, reply: Reply[Any]) -> None:
        messages = [asked.message, *reply.steps, reply.message]
        with self._lock:
            self.usage, self._too_few = self.usage + asked.turn.usage, 0
            self._in_progress.discard(asked.id)
            if asked.shedding and asked.shedding.grew:
                self._leave_out(asked.shedding.count, asked.provider)
            if self._record:
                facts = {"stop_reason": reply.stop_reason, **provenance_of(reply), "messages": messages}
                self._record_end(self._record, asked, {"type": "turn", **facts})
            self.transcript += messages

    def _fail(self, asked: _Asked, error: BaseException) -> None:
        too_few = self._too_few
        if isinstance(error, ContextOverflowError) and asked.has_history:
            if not asked.shedding:
                error.remedy = _MAKE_ROOM
            elif asked.shedding.grew:
                error.remedy, too_few = _SHED_FURTHER, asked.shedding.count
            else:
                too_few = 0  # the message alone is too long
        with self._lock:
            self.usage, self._too_few = self.usage + asked.turn.usage, too_few
            self._in_progress.discard(asked.id)
            if not self._record:
                return
            partial = "".join(asked.said) or (
                error.reply.text if isinstance(error, ExarchError) and error.reply else ""
            )
            facts = {"error": fault_of(error), "partial": partial, "messages": [asked.message, *asked.turn.steps]}
            try:
                self._record_end(self._record, asked, {"type": "fault", **facts, "too_few": too_few})
            except ConfigError as unrecorded:  # the first failure matters more
                log.warning("%s", unrecorded)

    def _record_end(self, record: Record, asked: _Asked, event: dict[str, Any]) -> None:
        window = asked.provider.window
        was_narrowed = window and window != asked.window and window == asked.provider.narrowed
        record.append(
            *([{"type": "window_narrowed", "window": window}] if was_narrowed else []),
            event | {"turn": asked.id, "usage": asked.turn.usage.to_json()},
        )

    def _leave_out(self, count: int, provider: Completer) -> None:
        if self._record:
            self._record.append({"type": "shed", "count": count, "window": provider.window})
        self.transcript[:] = without_reasoning(self.transcript)
        self._shed = Shed.of(self.transcript, count, provider.choice, provider.window) if count else None

    def _catch_up(self) -> None:
        """Take in what has changed since the last turn: the record, the model, the system prompt and the window."""
        record, provider = self._record, self.provider
        if record and record.changed():
            self._open(record, first=False)
        choice, system = self._last_used
        if provider.choice != choice:
            self._too_few = 0
            if record:
                record.append({"type": "model_changed", **self._model()})
        if record and self.system != system:
            record.append({"type": "system_changed", "system": self.system})
        self._last_used = (provider.choice, self.system)
        if self._shed and not (self.overflow == "shed" and self._shed.is_still_needed(self.transcript, provider)):
            self._leave_out(0, provider)

    def _open(self, record: Record, *, first: bool) -> None:
        provider = self.provider
        if past := record.read():
            if first and self.transcript:
                raise ConfigError(
                    f"{record.path} holds a conversation already. Leave out transcript=, or name another."
                )
            self.transcript[:], self._session = past.transcript, past.session or self._session
            self.usage = past.usage + Usage(unreported=len(past.unended - self._in_progress))
            self._shed, self._too_few = past.shed, past.too_few if past.choice == provider.choice else 0
            self.system = past.system if first and self.system is None else self.system
            if past.narrowed and past.choice == provider.choice and (provider.window or 0) <= past.listed:
                provider.narrow(past.narrowed)
        event = {"type": "resumed" if past else "started", "version": VERSION, **self._model(), "system": self.system}
        record.append(event if past else event | {"session": self._session, "messages": self.transcript})
        self._last_used = (provider.choice, self.system)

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
        from exarch.chat import notebook

        return notebook.conversation(self.system, self.transcript) + display.footnote(
            f"{self.provider.choice.model} · {self.usage}"
        )
