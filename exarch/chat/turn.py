"""One turn: from a user's message to a whole answer, or an exception."""

from collections.abc import Callable, Generator, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from exarch._util.text import one_line
from exarch.chat.resuming import resume
from exarch.errors import ExarchError, InvalidReplyError, TruncatedError
from exarch.types.cancel import Cancel
from exarch.types.completer import Audience, Playback, Player
from exarch.types.deltas import Delta, Retry, Say
from exarch.types.reply import Reply, StopReason
from exarch.types.request import Message, Request
from exarch.types.usage import NOTHING_SPENT, UNREPORTED

if TYPE_CHECKING:
    from exarch.chat.tools import Toolbox

MAX_STEPS = 25
MOST_EMPTY_REPLIES = 3
_WINDOW_RAN_OUT = ("model_context_window_exceeded", "model_length")


def answer(
    player: Player,
    request: Request,
    cancel: Cancel | None = None,
    audience: Audience = Audience.NOBODY,
    *,
    functions: Iterable[Callable[..., Any]] = (),
) -> Playback:
    return Turn(player, request, toolbox_of(functions), cancel, audience).play()


def toolbox_of(functions: Iterable[Callable[..., Any]] | None) -> Toolbox | None:
    if functions in (None, (), []):
        return None
    from exarch.chat.tools import Toolbox

    return Toolbox(functions)


class Turn:
    """Asks until there is an answer: it runs tool calls, resumes pauses, and lets a poor reply be mended."""

    def __init__(
        self,
        player: Player,
        request: Request,
        toolbox: Toolbox | None,
        cancel: Cancel | None,
        audience: Audience,
        max_steps: int = MAX_STEPS,
    ) -> None:
        self._player, self._toolbox, self._cancel, self._audience = player, toolbox, cancel, audience
        self._max_steps = max_steps
        self._request = replace(request, tools=toolbox.offered) if toolbox and not request.tools else request
        self._runs_tools = not request.tools  # a Request's own tools are the caller's to run
        self._schema = None
        if request.schema is not None:
            from exarch.types.schema import Schema

            self._schema = Schema.of(request.schema)
        # A reader has seen the first answer already, and a second would run on from it.
        self._may_repair = audience is not Audience.READER
        self._tool_steps = self._empty_replies = 0
        self._replies: list[Reply[Any]] = []
        self.steps: list[Message] = []
        self.usage = NOTHING_SPENT

    def play(self) -> Playback:
        request = self._request
        try:
            while True:
                spent = UNREPORTED  # if it is interrupted or abandoned, the service never says
                try:
                    reply = yield from self._player.play(request, self._cancel, self._audience)
                    if reply.cut_short:
                        spent += reply.usage
                        reply = yield from resume(self._player, request, reply, self._cancel, self._audience)
                    spent = reply.usage
                except ExarchError as error:
                    spent = error.usage
                    raise
                finally:
                    self.usage = spent if self.usage is NOTHING_SPENT else self.usage + spent
                self._replies.append(reply)
                self.steps += reply.steps
                if reply.cut_short and not self._is_as_long_as_asked(reply):
                    raise TruncatedError.of(reply, reply.cut_short)
                if reply.tool_calls:
                    if not self._runs_tools:
                        break
                    yield from self._run_tools(reply)
                elif not reply.text or reply.text.isspace():
                    yield self._after_empty(reply)
                elif self._schema and (retry := self._validate(reply)):
                    yield retry
                else:
                    break
                request = self._next_request()
        except ExarchError as error:
            self._explain(error)
            raise
        return self._summed(reply) if len(self._replies) > 1 else reply

    def _next_request(self) -> Request:
        request = self._request
        if not self.steps:
            return request
        shared = None if self._tool_steps else request.shared  # a loop reads what its last step cached
        return replace(request, transcript=[*request.transcript, *self.steps], shared=shared)

    def _is_as_long_as_asked(self, reply: Reply[Any]) -> bool:
        options = self._request.options or {}
        asked = self._player.tuning.max_tokens or options.get("max_tokens") or options.get("max_completion_tokens")
        is_length = reply.cut_short is not None and reply.cut_short.kind == "length"
        is_plain_text = reply.text.strip() and not self._schema
        return bool(asked and is_length and is_plain_text and reply.raw_stop_reason not in _WINDOW_RAN_OUT)

    def _run_tools(self, reply: Reply[Any]) -> Generator[Delta]:
        from exarch.chat.tools import NO_TOOLS, not_run

        self._tool_steps, self._empty_replies = self._tool_steps + 1, 0
        if self._tool_steps >= self._max_steps:
            summary = f"The model was still calling tools after {self._max_steps} replies."
            raise _invalid(reply, summary, "Raise max_steps, or make the task or the tools' results clearer.")
        results: list[Message] = []
        try:
            for call in reply.tool_calls:
                if self._cancel:
                    self._cancel.check()
                results.append((self._toolbox or NO_TOOLS).run(call, self._cancel))
        finally:
            if results:  # every call gets a result, so that a conversation can go on from these steps
                self.steps += [reply.message, *results, *map(not_run, reply.tool_calls[len(results) :])]
        if (options := self._request.options) and options.get("tool_choice", "auto") != "auto":
            # A call that was forced again on every step would never let the model answer.
            self._request = replace(self._request, options={**options, "tool_choice": None})
        if reply.text and self._audience is not Audience.NOBODY:
            yield Say("\n\n")

    def _after_empty(self, reply: Reply[Any]) -> Retry:
        if reply.stop_reason is StopReason.refusal:
            raise _invalid(reply, "The model refused, and gave no reason.", "Reword the request.")
        self._empty_replies += 1
        if self._empty_replies >= MOST_EMPTY_REPLIES:
            summary = f"The model's answer was empty {self._empty_replies} times in a row."
            raise _invalid(reply, summary, "Reword the request. If silence is a right answer, use `complete`.")
        if self._empty_replies == MOST_EMPTY_REPLIES - 1 and self.steps and self.steps[-1]["role"] == "tool":
            # A model that takes its tools' work for the whole answer would stay silent again.
            self.steps.append({"role": "user", "content": "Now give your answer."})
        return Retry(InvalidReplyError("The model's answer was empty."))

    def _validate(self, reply: Reply[Any]) -> Retry | None:
        """Set the reply's value, or else ask once for a better reply."""
        assert self._schema
        try:
            reply.value = self._schema.parse(reply.text)
            return None
        except ValueError as error:
            problem = one_line(str(error), 2000)
        if reply.stop_reason is StopReason.refusal:
            raise _invalid(reply, f"The model refused: {one_line(reply.text)}", "Reword the request.")
        remedy = "Its text is in the error's `reply`. Simplify the schema, or use a stronger model."
        invalid = _invalid(reply, f"The reply does not match the schema: {one_line(problem)}", remedy)
        if not self._may_repair:
            raise invalid
        self._may_repair = False
        repair = f"That does not match the schema: {problem}\n{self._schema.instruction}"
        self.steps += [reply.message, {"role": "user", "content": repair}]
        return Retry(invalid.detached())

    def _summed(self, reply: Reply[Any]) -> Reply[Any]:
        """Make the last reply speak for the whole turn."""
        reply.usage, reply.steps = self.usage, self.steps
        reply.cached = all(each.cached for each in self._replies)
        if (began := self._replies[0].started_at) and reply.started_at and reply.seconds is not None:
            reply.seconds += (reply.started_at - began).total_seconds()
            reply.started_at = began
        return reply

    def _explain(self, error: ExarchError) -> None:
        error.usage, error.messages = self.usage, self.steps
        if self._replies and not (error.reply and error.reply.text):
            error.reply = self._replies[-1]  # it was paid for
        if error.reply:
            error.reply.usage = self.usage


def _invalid(reply: Reply[Any], summary: str, remedy: str) -> InvalidReplyError:
    error = InvalidReplyError(summary, remedy=remedy)
    error.reply, error.request_id = reply, reply.request_id
    return error
