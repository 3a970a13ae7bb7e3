"""What a batch gives back."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, overload

from pydantic_core import from_json

from exarch._util import display, jsonio
from exarch._util.text import one_line
from exarch.batch.store import lines
from exarch.batch.store.results import DONE, FAILED, PENDING
from exarch.errors import CancelledError, ExarchError, InvalidReplyError, TruncatedError
from exarch.types.reply import CutShort, Reply, StopReason
from exarch.types.schema import Schema
from exarch.types.usage import Usage

if TYPE_CHECKING:
    import pandas

    from exarch.batch.inputs.plan import Plan
    from exarch.batch.run.driver import StopKind
    from exarch.batch.store.results import Results

_SHOWN_ROWS = 10
_NOT_RUN = "The run stopped before this row had a result."


@dataclass(frozen=True, slots=True)
class Result:
    """One row's result. `error` is None only if it is whole."""

    row: int
    input: Any
    text: str | None
    """Of a failed row, whatever had arrived."""
    value: Any
    stop_reason: StopReason | None
    usage: Usage
    error: ExarchError | None
    model: str | None

    @property
    def problem(self) -> str | None:
        """The error, as one line."""
        return f"{type(self.error).__name__}: {getattr(self.error, 'summary', self.error)}" if self.error else None

    def __str__(self) -> str:
        return self.text or ""


class Run(Sequence[Result]):
    """One result for each row, in input order. They are read from disk as they are asked for."""

    last: ClassVar[Run | None] = None
    """The latest run in this process, even if it ended in an exception."""

    def __init__(self, plan: Plan, results: Results, usage: Usage, stopped: StopKind | None, reason: str) -> None:
        self._inputs, self._schema, self._own_schemas = plan.inputs, plan.schema, plan.own_schemas
        self._results, self._index = results, plan.index
        self.usage = usage
        """Of the whole job: earlier runs and failed tries are in it."""
        self.stopped = stopped
        """Why it ended early: `budget`, `hold`, `fault` or `cancel`."""
        self.reason = reason

    @property
    def done(self) -> int:
        return self._results.states.count(DONE)

    @property
    def failed(self) -> int:
        return self._results.states.count(FAILED)

    @property
    def pending(self) -> int:
        """How many rows the run stopped short of. The error of each is a CancelledError."""
        return self._results.states.count(PENDING)

    @property
    def failures(self) -> list[Result]:
        return list(self.each_failure())

    def each_failure(self) -> Iterator[Result]:
        return map(self._result, self._results.rows(FAILED))

    def lines(self) -> Iterator[bytes]:
        """The rows that were run, as the output file has them."""
        return self._results.lines()

    def __len__(self) -> int:
        return len(self._results.states)

    @overload
    def __getitem__(self, index: int) -> Result: ...
    @overload
    def __getitem__(self, index: slice) -> list[Result]: ...
    def __getitem__(self, index: int | slice) -> Result | list[Result]:
        rows = range(len(self))[index]
        return list(map(self._result, rows)) if isinstance(rows, range) else self._result(rows)

    def _result(self, row: int) -> Result:
        if (data := self._results.line(row)) is None:
            return Result(row, from_json(self._inputs[row]), None, None, None, Usage(), CancelledError(_NOT_RUN), None)
        line = from_json(data)
        text, usage, value, error = line["text"], Usage.from_json(line["usage"]), None, None
        stop_reason = StopReason(line["stop_reason"]) if line["stop_reason"] else None
        if line["error"]:
            error = lines.error_from(line["error"])
        elif (schema := self._own_schemas.get(row, self._schema)) is not None and stop_reason != StopReason.tool_calls:
            try:
                value = Schema.of(schema).parse(text)
            except ValueError as problem:  # its validators have changed since
                error = InvalidReplyError(f"The saved reply no longer matches the schema: {one_line(str(problem))}")
        if error:
            error.usage = usage
            if text or isinstance(error, TruncatedError | InvalidReplyError):
                message: Any = {"role": "assistant", "content": text or ""}
                error.reply = Reply(text or "", message, stop_reason or StopReason.other, usage, None)
            if isinstance(error, TruncatedError):
                error.cut_short = error.reply.cut_short = CutShort(line["error"]["cut_short"], error.summary)
        return Result(row, line["input"], text, value, stop_reason, usage, error, line["model"])

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each input row, under the input frame's index, with a column for each field of the schema."""
        from exarch.batch.outputs.frames import to_frame

        fields = [] if self._schema is None else list(Schema.of(self._schema).json.get("properties", ()))
        return to_frame(self, fields, self._index)

    def __str__(self) -> str:
        counts = [f"{self.done:,} of {len(self):,} rows done"]
        counts += [f"{count:,} {what}" for count, what in ((self.failed, "failed"), (self.pending, "not run")) if count]
        return f"{', '.join(counts)} · {self.usage}"

    def __repr__(self) -> str:
        return f"<Run: {self}{f', stopped by {self.stopped}' if self.stopped else ''}>"

    def _repr_html_(self) -> str:
        def cells(result: Result) -> list[str]:
            shown = result.input if isinstance(result.input, str) else jsonio.encode(result.input).decode()
            texts = (shown, result.text or "", result.problem or "")
            return [str(result.row), *(one_line(text, 200) for text in texts)]

        notes = [f"The first {_SHOWN_ROWS} rows are shown." * (len(self) > _SHOWN_ROWS), str(self), self.reason]
        table = display.table(("row", "input", "text", "error"), map(cells, self[:_SHOWN_ROWS]))
        return table + "".join(map(display.footnote, filter(None, notes)))
