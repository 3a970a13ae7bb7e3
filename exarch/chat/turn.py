"""One turn: from a user's message to a whole answer, or an exception."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from exarch._util.text import one_line
from exarch.chat.tools import Function, Toolbox
from exarch.errors import ExarchError, InvalidReplyError, TruncatedError
from exarch.types.cancel import Cancel
from exarch.types.completer import Audience, Completer, Playback
from exarch.types.deltas import Retry, Say
from exarch.types.reply import Reply, StopReason
from exarch.types.request import Request
from exarch.types.schema import Schema
from exarch.types.usage import NOTHING_SPENT, UNREPORTED

MAX_STEPS = 25


def answer(
    completer: Completer,
    request: Request,
    cancel: Cancel | None = None,
    audience: Audience = Audience.NOBODY,
    *,
    functions: Iterable[Function] = (),
) -> Playback:
    return Turn(completer, request, Toolbox(functions), cancel, audience).play()


class Turn:
    """Runs the model's tool calls, and gives an answer that misses its schema one chance to mend."""

    def __init__(
        self,
        completer: Completer,
        request: Request,
        toolbox: Toolbox,
        cancel: Cancel | None,
        audience: Audience,
        max_steps: int = MAX_STEPS,
    ) -> None:
        self._completer, self._request, self._toolbox = completer, request, toolbox
        self._cancel, self._audience, self._max_steps = cancel, audience, max_steps
        self._schema = None if request.schema is None else Schema.of(request.schema)
        self.transcript: list[Any] = list(request.transcript)
        self.usage = NOTHING_SPENT
        self._last: Reply[Any] | None = None

    def play(self) -> Playback:
        try:
            reply = yield from self._until_answered()
            if self._schema:
                reply = yield from self._validated(reply, self._schema)
        except ExarchError as error:
            error.usage = self.usage
            if self._last and not (error.reply and error.reply.text):
                error.reply = self._last  # it was paid for
            if error.reply:
                error.reply.usage = self.usage
            raise
        reply.usage = self.usage
        return reply

    def _until_answered(self) -> Playback:
        for steps_left in reversed(range(self._max_steps)):
            reply = self._last = yield from self.step()
            if reply.cut_short and not self._is_as_long_as_asked(reply):
                raise TruncatedError.of(reply, reply.cut_short)
            self.transcript.append(reply.message)
            if not reply.tool_calls or self._request.tools:  # a Request's own tools are the caller's to run
                return reply
            if not steps_left:
                break
            for call in reply.tool_calls:
                if self._cancel:
                    self._cancel.check()
                self.transcript.append(self._toolbox.run(call))
            if (options := self._request.options) and options.get("tool_choice", "auto") != "auto":
                # A call that was forced again on every step would never let the model answer.
                self._request = replace(self._request, options={**options, "tool_choice": None})
            if reply.text and self._audience is not Audience.NOBODY:
                yield Say("\n\n")
        summary = f"The model was still calling tools after {self._max_steps} replies."
        raise _invalid(reply, summary, "Raise max_steps, or make the task or the tools' results clearer.")

    def step(self) -> Playback:
        request = replace(self._request, transcript=self.transcript, tools=self._request.tools or self._toolbox.offered)
        spent = UNREPORTED  # if it is interrupted or abandoned, the service never says
        try:
            reply = yield from self._completer.play(request, self._cancel, self._audience)
            spent = reply.usage
        except ExarchError as error:
            spent = error.usage
            raise
        finally:
            self.usage += spent
        return reply

    def _is_as_long_as_asked(self, reply: Reply[Any]) -> bool:
        options = self._request.options or {}
        asked = self._completer.tuning.max_tokens or options.get("max_tokens") or options.get("max_completion_tokens")
        window_ran_out = reply.raw_stop_reason in ("model_context_window_exceeded", "model_length")
        is_length = reply.cut_short is not None and reply.cut_short.kind == "length" and not window_ran_out
        return bool(asked and is_length and reply.text and not self._schema)

    def _validated(self, reply: Reply[Any], schema: Schema) -> Playback:
        # A reader has seen the first answer already, and a second would run on from it.
        may_repair = self._audience is not Audience.READER
        while not reply.tool_calls:
            try:
                reply.value = schema.parse(reply.text)
                break
            except ValueError as error:
                problem = one_line(str(error), 2000)
            if reply.stop_reason is StopReason.refusal:
                raise _invalid(reply, f"The model refused: {one_line(reply.text)}", "Reword the request.")
            remedy = "Its text is in the error's `reply`. Simplify the schema, or use a stronger model."
            invalid = _invalid(reply, f"The reply does not match the schema: {one_line(problem)}", remedy)
            if not may_repair:
                raise invalid
            may_repair = False
            yield Retry(invalid.detached())
            repair = f"That does not match the schema: {problem}\n{schema.instruction}"
            self.transcript.append({"role": "user", "content": repair})
            reply = yield from self._until_answered()
        return reply


def _invalid(reply: Reply[Any], summary: str, remedy: str) -> InvalidReplyError:
    error = InvalidReplyError(summary, remedy=remedy)
    error.reply = reply
    return error
