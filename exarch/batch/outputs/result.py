"""One row's result, as callers hold it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from exarch._util.text import one_line
from exarch.batch.outputs.probabilities import Probabilities
from exarch.batch.store import lines
from exarch.batch.store.results import FAILED, SKIPPED
from exarch.batch.store.saved_line import SavedAnswer, SavedLine
from exarch.errors import CancelledError, ExarchError, InvalidReplyError, TruncatedError
from exarch.types.reply import CutShort, Reply, StopReason, TokenLogprob
from exarch.types.schema import Schema
from exarch.types.usage import Usage

NOT_RUN = "The run stopped before this row had a result."


@dataclass(frozen=True, slots=True)
class Result:
    """`error` is None only if it is whole, or skipped."""

    row: int
    input: Any
    text: str | None
    """Of a failed row, whatever had arrived."""
    value: Any
    stop_reason: StopReason | None
    usage: Usage
    error: ExarchError | None
    model: str | None
    """The one that was asked for."""
    line: int | None = None
    """Where the row is in its file."""
    sample: int = 0
    skipped: bool = False
    account: str | None = None
    served_model: str | None = None
    request_id: str | None = None
    started_at: datetime | None = None
    seconds: float | None = None
    cached: bool = False
    probabilities: Probabilities | None = None
    logprobs: list[TokenLogprob] | None = None

    @classmethod
    def pending(cls, row: int, sample: int, content: Any, source_line: int | None) -> Result:
        return cls(row, content, None, None, None, Usage(), CancelledError(NOT_RUN), None, source_line, sample)

    @classmethod
    def of(cls, line: SavedLine, source_line: int | None, schema: Any) -> Result:
        text, usage, stop_reason = line.text, line.usage.restored(), line.stop_reason
        failure = line.error if line.state == FAILED else None
        value, error = (None, lines.error_from(failure)) if failure else typed_value(line, schema)
        if error:
            error.usage, error.request_id = usage, line.request_id
            if text or isinstance(error, TruncatedError | InvalidReplyError):
                message: Any = {"role": "assistant", "content": text or ""}
                error.reply = Reply(text or "", message, stop_reason or StopReason.other, usage, None)
            if failure and isinstance(error, TruncatedError):
                error.cut_short = error.reply.cut_short = CutShort(failure.get("cut_short", "stalled"), error.summary)
        return cls(
            *(line.row, line.input, text, value, stop_reason, usage, error, line.model),
            line=source_line,
            sample=line.sample,
            skipped=line.state == SKIPPED,
            account=line.account,
            served_model=line.served_model,
            request_id=line.request_id,
            started_at=datetime.fromisoformat(line.started_at) if line.started_at else None,
            seconds=line.seconds,
            cached=line.cached,
            probabilities=line.probabilities,
            logprobs=line.logprobs,
        )

    @property
    def problem(self) -> str | None:
        """The error, as one line."""
        return f"{type(self.error).__name__}: {getattr(self.error, 'summary', self.error)}" if self.error else None

    def __str__(self) -> str:
        return self.text or ""


def typed_value(line: SavedAnswer, schema: Any) -> tuple[Any, InvalidReplyError | None]:
    """A finished line's value as the schema's type, or with no such type as it was saved."""
    if schema is None or isinstance(schema, dict) or line.text is None or line.stop_reason == "tool_calls":
        return line.value, None
    try:
        return Schema.of(schema).parse(line.text), None
    except ValueError as problem:  # its validators have changed since
        return None, InvalidReplyError(f"The saved reply no longer matches the schema: {one_line(str(problem))}")
