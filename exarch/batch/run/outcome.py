"""What came of one row's calls, on whichever machine made them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from exarch._util.text import one_line
from exarch.errors import ExarchError, TruncatedError
from exarch.types.cancel import Cancel
from exarch.types.reply import Reply, TokenLogprob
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
    provenance: dict[str, Any] = field(default_factory=dict)
    logprobs: list[TokenLogprob] | None = None
    handed_back: bool = False
    """A worker met a refusal, and left the waiting to the driver."""

    @classmethod
    def answered(cls, reply: Reply[Any], value: Any) -> Outcome:
        return cls(reply.usage, reply.text, value, reply.stop_reason.value, None, _provenance(reply), reply.logprobs)

    @classmethod
    def failed(cls, error: ExarchError) -> Outcome:
        reply = error.reply
        outcome = cls(error.usage, error=error, provenance=_provenance(reply) if reply else {})
        if error.request_id:
            outcome.provenance["request_id"] = error.request_id
        if reply and (reply.text or isinstance(error, TruncatedError)):
            outcome.text, outcome.stop_reason = reply.text, reply.stop_reason.value
        return outcome

    @classmethod
    def crashed(cls, cause: BaseException, kind: type[ExarchError] = ExarchError, context: str = "") -> Outcome:
        """Something outside exarch raised, so what the call spent was never told."""
        return cls(
            UNREPORTED, error=kind(f"{context}{type(cause).__name__}: {one_line(str(cause))}".removesuffix(": "))
        )


Caller = Callable[[str | None, Request, Cancel], Outcome]
"""Makes a request as a role."""


def _provenance(reply: Reply[Any]) -> dict[str, Any]:
    return {
        "account": reply.account,
        "served_model": reply.model,
        "request_id": reply.request_id,
        "reply_id": reply.id,
        "started_at": reply.started_at and reply.started_at.isoformat(timespec="milliseconds"),
        "seconds": reply.seconds and round(reply.seconds, 3),
        "cached": reply.cached,
    }
