"""A provider that plays a script. It needs no litellm, network or home directory."""

import copy
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from exarch._util import jsonio
from exarch.bureau import Bureau, stand_ins
from exarch.errors import CancelledError, ConfigError
from exarch.provider import Provider
from exarch.rations.allowance import Allowance
from exarch.selection.selection import Selection
from exarch.types.cancel import Cancel
from exarch.types.completer import Audience, Choice, Playback
from exarch.types.deltas import Say, Think
from exarch.types.reply import CutKind, CutShort, Reply, StopReason, ToolCall
from exarch.types.request import Message, Request
from exarch.types.settings import Tuning
from exarch.types.usage import NOTHING_SPENT, UNREPORTED, Usage

_CUT_BY: dict[str, CutKind] = {"length": "length", "stalled": "stalled", "refusal": "filtered", "other": "unfinished"}
_WORD = re.compile(r"\s*\S+|\s+")


@dataclass(frozen=True)
class Step:
    """One reply. Text and reasoning stream word by word."""

    text: str = ""
    reasoning: str = ""
    tool_calls: Sequence[ToolCall] = ()
    usage: Usage = NOTHING_SPENT
    stop_reason: StopReason | str = StopReason.end


def call(name: str, /, **arguments: Any) -> Step:
    """A reply that calls one tool."""
    return Step(tool_calls=[ToolCall("", name, arguments)])


def stall(text: str) -> Step:
    """A reply that breaks off after `text`."""
    return Step(text, usage=UNREPORTED, stop_reason=StopReason.stalled)


class _Script:
    label = "scripted"
    links = ()

    def __init__(self, steps: Sequence[object], then: object, window: int | None) -> None:
        self._steps, self._then, self.window = deque(steps), then, window
        self.requests: list[Request] = []

    def play(self, request: Request, cancel: Cancel | None, audience: Audience) -> Playback:
        cancel = cancel or Cancel()
        cancel.check()
        self.requests.append(kept := replace(request, transcript=copy.deepcopy(list(request.transcript))))
        step, said = self._next_step(kept), ""
        deltas: list[Say | Think] = [*map(Think, _WORD.findall(step.reasoning)), *map(Say, _WORD.findall(step.text))]
        for delta in deltas if audience is not Audience.NOBODY else ():
            yield delta
            said += delta.text if isinstance(delta, Say) else ""
            if cancel.cancelled:
                error = CancelledError()
                error.usage = UNREPORTED
                error.reply = Reply.partial(said, "", error.usage, CutShort("stalled", str(error)))
                raise error
        return _reply(step, len(request.transcript))

    def _next_step(self, request: Request) -> Step:
        try:
            step = self._steps.popleft()
        except IndexError:
            if (step := self._then) is None:
                count = len(self.requests)
                raise ConfigError(f"The script has no reply for request {count}. Add one, or give then=.") from None
        if callable(step):
            step = step("The script raised it.") if isinstance(step, type) else step(request)
        if isinstance(step, BaseException):
            raise step
        if isinstance(step, ToolCall):
            return Step(tool_calls=[step])
        return step if isinstance(step, Step) else Step(step if isinstance(step, str) else jsonio.encode(step).decode())

    def allowances(self) -> list[Allowance]:
        return []

    def held_until(self) -> float | None:
        return None


def _reply(step: Step, position: int) -> Reply[Any]:
    stop = StopReason(step.stop_reason)
    message: Message = {"role": "assistant", "content": step.text}
    if kind := _CUT_BY.get(stop):
        cut_short = CutShort(kind, f"the script stopped it ({stop})")
        return Reply(step.text, message, stop, step.usage, None, step.reasoning, cut_short=cut_short)
    calls = [replace(each, id=each.id or f"call_{position}_{index}") for index, each in enumerate(step.tool_calls)]
    for each in calls:
        arguments = jsonio.encode(each.arguments).decode()
        message.setdefault("tool_calls", []).append(
            {"id": each.id, "type": "function", "function": {"name": each.name, "arguments": arguments}}
        )
    return Reply(step.text, message, StopReason.tool_calls if calls else stop, step.usage, None, step.reasoning, calls)


class ScriptedProvider(Provider):
    backend: _Script

    @property
    def requests(self) -> list[Request]:
        """Each request that it got, as it was at the time."""
        return self.backend.requests


def scripted(
    *steps: str | Step | BaseException | Callable[[Request], object] | object,
    then: object = None,
    model: str = "scripted",
    window: int | None = None,
    max_tokens: int | None = None,
) -> ScriptedProvider:
    """An ordinary Provider that gives one step for each request, and `then` ever after.

    A step is text, a Step, an exception to raise, a value to send as JSON, or a function from the Request to one.
    """
    selection = Selection(Choice("scripted", model), Tuning(max_tokens=max_tokens))
    return ScriptedProvider(_Script(steps, then, window), selection)


class _Tuning(Bureau):
    """Passes on a caller's `max_tokens`, which decides whether text that reached it is an answer."""

    def connect(self, model: str | None = None, **options: Any) -> Provider:
        provider = super().connect(model, **options)
        if limit := options.get("max_tokens"):
            provider = copy.copy(provider)
            provider.selection = replace(provider.selection, tuning=Tuning(max_tokens=limit))
        return provider


@contextmanager
def using(provider: Provider | Bureau) -> Iterator[None]:
    """Within the block, `exarch.ask`, `connect` and `completion` get this provider, or go through this bureau."""
    stand_ins.append(bureau := provider if isinstance(provider, Bureau) else _Tuning.scripted(provider))
    try:
        yield
    finally:
        stand_ins.remove(bureau)
