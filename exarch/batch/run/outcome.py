"""One row's call, on whichever machine makes it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_jsonable_python

from exarch._util.text import one_line
from exarch.chat.tools import Function
from exarch.chat.turn import answer
from exarch.errors import ExarchError, TruncatedError
from exarch.types.cancel import Cancel
from exarch.types.completer import Completer, drive
from exarch.types.deltas import Delta
from exarch.types.request import Request
from exarch.types.usage import UNREPORTED, Usage


@dataclass(slots=True)
class Outcome:
    """Plain data, so that it travels between processes whatever the schema's type is."""

    usage: Usage
    text: str | None = None
    value: Any = None
    stop_reason: str | None = None
    error: ExarchError | None = None
    handed_back: bool = False
    """A worker met a refusal, and left the waiting to the driver."""

    @classmethod
    def failed(cls, error: ExarchError) -> Outcome:
        if (reply := error.reply) and (reply.text or isinstance(error, TruncatedError)):
            return cls(error.usage, reply.text, None, reply.stop_reason.value, error)
        return cls(error.usage, error=error)

    @classmethod
    def crashed(cls, cause: BaseException, kind: type[ExarchError] = ExarchError, context: str = "") -> Outcome:
        """Something outside exarch raised, so what the call spent was never told."""
        return cls(
            UNREPORTED, error=kind(f"{context}{type(cause).__name__}: {one_line(str(cause))}".removesuffix(": "))
        )


Caller = Callable[[str | None, Request, Cancel], Outcome]
"""Makes a request as a role."""


def call(
    completer: Completer,
    request: Request,
    cancel: Cancel,
    tools: Sequence[Function],
    on_delta: Callable[[Delta], object] | None = None,
) -> Outcome:
    try:
        reply = drive(answer(completer, request, cancel, functions=tools), on_delta)
        value = None if reply.value is None else to_jsonable_python(reply.value, inf_nan_mode="null", fallback=str)
    except ExarchError as error:
        return Outcome.failed(error)
    except Exception as error:  # such as a schema's own validator
        return Outcome.crashed(error)
    return Outcome(reply.usage, reply.text, value, reply.stop_reason.value)
