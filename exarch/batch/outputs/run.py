"""What a batch gives back."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, overload

from pydantic_core import from_json

from exarch._util import display, jsonio
from exarch._util.text import one_line
from exarch.batch.inputs.plan import Plan
from exarch.batch.outputs.answers import Answers
from exarch.batch.outputs.result import Result
from exarch.batch.store.results import DONE, FAILED, PENDING, SKIPPED, Results, StopKind
from exarch.types.completer import Completer
from exarch.types.usage import NOTHING_SPENT, Usage

if TYPE_CHECKING:
    import pandas
    import polars

    from exarch.batch.pilot.projection import Projection

_SHOWN_ROWS = 10


class Run(Sequence[Result]):
    """A result for each row, or for each of its samples, in input order. They are read from disk when asked for."""

    last: ClassVar[Run | None] = None
    """The latest run in this process, even if it ended in an exception."""

    def __init__(
        self,
        answers: Answers,
        usage: Usage,
        spent: Usage = NOTHING_SPENT,
        stopped: StopKind | None = None,
        reason: str = "",
    ) -> None:
        self._answers, self._states = answers, answers.results.states
        self.usage = usage
        """Of the whole job: earlier runs and failed tries are in it."""
        self.spent = spent
        """The part of that which this run used."""
        self.stopped = stopped
        """Why it ended early: `budget`, `hold`, `waiting`, `fault` or `cancel`."""
        self.reason = reason
        self.projection: Projection | None = None
        """After a pilot, an estimate for all the rows."""
        self.job: dict[str, Any] | None = None
        """From `load`, what `job.json` says of how the results were made."""

    @classmethod
    def of(
        cls,
        plan: Plan,
        results: Results,
        *,
        usage: Usage,
        spent: Usage,
        stopped: StopKind | None,
        reason: str,
        concurrency: int,
        completers: Mapping[str | None, Completer],
    ) -> Run:
        answers = Answers(plan.inputs, results, plan.schema, plan.own_schemas)
        run = cls(answers, usage, spent, stopped, reason)
        if plan.chosen:
            from exarch.batch.pilot.projection import project

            run.projection = project(plan, answers, completers, concurrency)
        return run

    @property
    def done(self) -> int:
        return self._states.count(DONE)

    @property
    def failed(self) -> int:
        return self._states.count(FAILED)

    @property
    def skipped(self) -> int:
        """How many rows were not sent, being blank or among `skip_rows`."""
        return self._states.count(SKIPPED)

    @property
    def pending(self) -> int:
        """How many rows have not been run. The error of each is a CancelledError."""
        return self._states.count(PENDING)

    @property
    def cut(self) -> int:
        """How many of the rows that are done stopped at `max_tokens`."""
        return self._answers.cut

    @property
    def served_models(self) -> dict[str, int]:
        """How many answers each model gave, by the name that its service reported."""
        return dict(sum(self._answers.served.values(), Counter()))

    @property
    def model_change(self) -> str | None:
        """A sentence, if rows that asked for one model were served by several."""
        if mixed := [models for models in self._answers.served.values() if len(models) > 1]:
            counts = ", ".join(f"{model} ({count:,})" for models in mixed for model, count in models.items())
            return f"The served model changed during the job: {one_line(counts)}. Each row's served_model says which."
        return None

    @property
    def failures(self) -> list[Result]:
        return list(self.each_failure())

    def each_failure(self) -> Iterator[Result]:
        return map(self._result, self._answers.results.rows(FAILED))

    def lines(self) -> Iterator[bytes]:
        """The rows that were run, as the output file has them."""
        return self._answers.results.lines()

    def __len__(self) -> int:
        return len(self._states)

    @overload
    def __getitem__(self, index: int) -> Result: ...
    @overload
    def __getitem__(self, index: slice) -> list[Result]: ...
    def __getitem__(self, index: int | slice) -> Result | list[Result]:
        rows = range(len(self))[index]
        return list(map(self._result, rows)) if isinstance(rows, range) else self._result(rows)

    def _result(self, index: int) -> Result:
        source = self._answers.source
        if (line := self._answers.line(index)) is None:
            return Result.pending(*divmod(index, source.samples), from_json(source[index]), source.line(index))
        return Result.of(line, source.line(index), self._answers.schema_of(index))

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each input row, with a column for each field of the schema.

        A file's rows bring their own columns. A frame's come under its index, to be joined to it.
        """
        from exarch.batch.outputs.frames import to_pandas

        return to_pandas(self._answers)

    def to_polars(self) -> polars.DataFrame:
        """The columns of `to_pandas`."""
        from exarch.batch.outputs.frames import to_polars

        return to_polars(self._answers)

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write every input row with its answer beside it, as .xlsx, .csv, .tsv or .parquet."""
        from exarch.batch.outputs.export import export

        export(self._answers, path)

    def __str__(self) -> str:
        counts = [f"{self.done:,} of {len(self):,} {'rows' if self._answers.source.samples == 1 else 'answers'} done"]
        others = {"cut at max_tokens": self.cut, "failed": self.failed, "skipped": self.skipped}
        counts += [f"{count:,} {what}" for what, count in (others | {"not run": self.pending}).items() if count]
        summary = f"{', '.join(counts)} · {self.usage}"
        if _extent(self.spent) == _extent(self.usage) or self._answers.source.loaded:
            return summary
        return f"{summary} in all; this run: {self.spent or 'nothing'}"

    def __repr__(self) -> str:
        return f"<Run: {self}{f', stopped by {self.stopped}' if self.stopped else ''}>"

    def _repr_html_(self) -> str:
        def cells(result: Result) -> list[str]:
            shown = result.input if isinstance(result.input, str) else jsonio.encode(result.input).decode()
            texts = (shown, result.text or "", result.problem or "")
            return [str(result.row), *(one_line(text, 200) for text in texts)]

        ran = [index for _, index in zip(range(_SHOWN_ROWS), self._answers.results.rows(DONE), strict=False)]
        shown = map(self._result, ran) if self.projection else self[:_SHOWN_ROWS]
        more = f"The first {_SHOWN_ROWS} rows are shown." * (
            (self.done if self.projection else len(self)) > _SHOWN_ROWS
        )
        notes = [more, self, self.reason, self.model_change, self.projection]
        table = display.table(("row", "input", "text", "error"), map(cells, shown))
        return table + "".join(display.footnote(str(note)) for note in notes if note not in ("", None))


def _extent(usage: Usage) -> tuple[int, int, int]:
    return usage.input, usage.output, usage.unreported
