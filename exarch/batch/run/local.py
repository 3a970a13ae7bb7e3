"""Making a row's calls in this process."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic_core import to_jsonable_python

from exarch.batch.cap.row_limit import RowLimit
from exarch.batch.cap.terms import Terms
from exarch.batch.run.outcome import Outcome
from exarch.chat.turn import answer
from exarch.engine.link import Link
from exarch.errors import ExarchError
from exarch.types.cancel import Cancel
from exarch.types.completer import Audience, Completer, Playback, Player, drive
from exarch.types.deltas import Delta
from exarch.types.request import Request
from exarch.types.settings import Tuning

Tools = Sequence[Callable[..., Any]]


def links_of(completer: Completer) -> Sequence[Link]:
    """The live accounts that may serve it, the first choice first. A scripted provider has none."""
    return backend.links if (backend := getattr(completer, "backend", None)) else ()


def call(
    completer: Completer,
    request: Request,
    cancel: Cancel,
    tools: Tools,
    on_delta: Callable[[Delta], object] | None = None,
) -> Outcome:
    player: Player = completer
    try:
        if isinstance(limit := request.spend_limit, RowLimit) and not links_of(completer):
            player, request = _Limited(completer, completer.tuning, limit), replace(request, spend_limit=None)
    except ExarchError as error:
        return Outcome.failed(error)
    return outcome_of(answer(player, request, cancel, functions=tools), on_delta)


def outcome_of(turn: Playback, on_delta: Callable[[Delta], object] | None = None) -> Outcome:
    try:
        reply = drive(turn, on_delta)
        value = None if reply.value is None else as_data(reply.value)
    except ExarchError as error:
        return Outcome.failed(error)
    except Exception as error:  # such as a schema's own validator
        return Outcome.crashed(error)
    return Outcome.answered(reply, value)


def as_data(value: Any) -> Any:
    """A schema's value as JSON would hold it."""
    return to_jsonable_python(value, inf_nan_mode="null", fallback=str)


@dataclass
class _Limited:
    """Applies a spend limit where there is no Link to do it."""

    completer: Completer
    tuning: Tuning
    limit: RowLimit

    def play(self, request: Request, cancel: Cancel | None, audience: Audience) -> Playback:
        choice = self.completer.choice
        terms = Terms(choice.account, choice.model, self.tuning.max_tokens)
        return self.limit.within(terms, request, lambda _: self.completer.play(request, cancel, audience), cancel)
