"""Every input row with its answer beside it, as a file for a spreadsheet or a data frame."""

from __future__ import annotations

import csv
import io
import os
import pickle
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any

from exarch._util.files import real
from exarch.batch.inputs.parquet import NO_PYARROW
from exarch.batch.outputs.answers import Answers
from exarch.batch.outputs.columns import INPUT, Chunk, Columns, Key, text_of_cell
from exarch.batch.store.spool import Spool
from exarch.errors import ConfigError
from exarch.storage import explained

SHEET_ROWS, SHEET_COLUMNS, SHEET_CELL = 1_048_576, 16_384, 32_767
_SHEET_DIGITS = 10**15
_TIME_FORMATS = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}
_FORMULA = re.compile(r"\s*(?![-+]?[\d.,]+%?\Z)[-=+@]")
_FORMULA_THAT_ACTS = re.compile(r"\s*(=|[-+@].*(\w\(|\|.*!))", re.DOTALL)
"""The input's own cells are changed only for these, so that `@name` and `+44 20…` stay as they were."""


class _Table:
    """Its rows wait on disk, since the headings are known only after the last."""

    def __init__(self, answers: Answers) -> None:
        columns = Columns(answers, for_export=True)
        self._chunks = Spool(map(pickle.dumps, columns.chunks()))
        self.names = columns.names()

    def __iter__(self) -> Iterator[Chunk]:
        return (pickle.loads(self._chunks[number]) for number in range(len(self._chunks)))


def checked_export(path: str | os.PathLike[str], source: Path | None) -> Path:
    """Where to write, if it can be told before a run that the export would work."""
    suffix, target = Path(path).suffix.lower(), real(Path(os.path.expanduser(path)))
    if suffix not in _WRITERS:
        raise ConfigError(f"An export's name ends in {', '.join(_WRITERS)}, which {path} does not.")
    if suffix == ".parquet" and not find_spec("pyarrow"):
        raise ConfigError(NO_PYARROW)
    if target.is_dir() or (source and target.exists() and source.exists() and target.samefile(source)):
        raise ConfigError(f"{path} is {'a folder' if target.is_dir() else 'the input'}. Export to another file.")
    return target


def export(answers: Answers, path: str | os.PathLike[str]) -> None:
    """Whatever goes wrong, a file that was there is left whole."""
    target = checked_export(path, answers.source.path)
    with explained(f"write {path}"):
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".exarch-") as folder:
            with (draft := Path(folder, "draft")).open("wb") as file:
                _WRITERS[Path(path).suffix.lower()](_Table(answers), file)
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            draft.replace(target)


def _delimited(table: _Table, file: IO[bytes], delimiter: str) -> None:
    with io.TextIOWrapper(file, "utf-8-sig", newline="") as text:  # Excel knows UTF-8 only by its mark
        writer = csv.writer(text, delimiter=delimiter)
        writer.writerow(_inert([name], key)[0] for key, name in table.names.items())
        empty = [""] * len(table.names)
        for chunk in table:
            rows = zip(*(_inert(chunk.cells(key), key) for key in table.names), strict=True)
            for layout, row in zip(chunk.layouts, rows, strict=True):
                writer.writerows([empty] * layout.gap + [row]) if layout.gap else writer.writerow(row)


def _inert(cells: list[Any], key: Key) -> list[Any]:
    """CSV cannot mark a cell as text, so an apostrophe goes before one that a spreadsheet would run."""
    kinds = set(map(type, cells))
    if not kinds.isdisjoint((bool, list, dict)):
        cells = list(map(text_of_cell, cells))
    if str not in kinds:
        return cells
    runs = (_FORMULA_THAT_ACTS if key[0] == INPUT else _FORMULA).match
    return [f"'{cell}" if type(cell) is str and runs(cell) else cell for cell in cells]


class _Sheet:
    def __init__(self, book: Any) -> None:
        self._book, self.page = book, book.add_worksheet("Results")
        self._formats: dict[str, Any] = {"": None, "General": None}

    def put(self, row: int, column: int, value: Any, kind: str = "") -> None:
        if type(value) is str:
            self._put_text(row, column, value)
        elif isinstance(value, bool):
            self.page.write_boolean(row, column, value)
        elif isinstance(value, float) or (isinstance(value, int | Decimal) and (":" in kind or _fits(value))):
            self.page.write_number(row, column, value, self._format(kind.partition(":")[2]))
        elif type(value) in _TIME_FORMATS and _is_sheet_time(value):
            shown_as = kind.partition(":")[2] or _TIME_FORMATS[type(value)]
            self.page.write_datetime(row, column, value, self._format(shown_as))
        else:
            self._put_text(row, column, text_of_cell(value) or "")

    def _put_text(self, row: int, column: int, text: str) -> None:
        if len(text) > SHEET_CELL:
            raise _too_large(f"{SHEET_CELL:,} characters in a cell, and row {row + 1} has more")
        if text.startswith("<r>"):  # which xlsxwriter would take for its own XML
            self.page.write_rich_string(row, column, text[0], text[1], text[2:])
        else:
            self.page.write_string(row, column, text)

    def _format(self, number_format: str) -> Any:
        if number_format not in self._formats:
            self._formats[number_format] = self._book.add_format({"num_format": number_format})
        return self._formats[number_format]


def _fits(number: int | Decimal) -> bool:
    return abs(number) < _SHEET_DIGITS and (isinstance(number, int) or Decimal(f"{float(number):.15g}") == number)


def _is_sheet_time(value: Any) -> bool:
    return getattr(value, "tzinfo", None) is None and getattr(value, "year", 1900) >= 1900


def _too_large(limit: str) -> ConfigError:
    return ConfigError(f"A worksheet holds at most {limit}. Export to CSV or Parquet.")


def _workbook(table: _Table, file: IO[bytes]) -> None:
    from xlsxwriter import Workbook

    if len(table.names) > SHEET_COLUMNS:
        raise _too_large(f"{SHEET_COLUMNS:,} columns")
    with Workbook(file, {"constant_memory": True, "tmpdir": os.path.dirname(file.name)}) as book:
        sheet, row = _Sheet(book), 0
        sheet.page.freeze_panes(1, 0)
        for column, name in enumerate(table.names.values()):
            sheet.page.set_column(column, column, max(len(name) + 2, 20))  # or a date shows as ###
            sheet.put(0, column, name)
        for chunk in table:
            columns = [(chunk.values(key), chunk.kinds(key)) for key in table.names]
            for at, layout in enumerate(chunk.layouts):
                if (row := row + layout.gap + 1) >= SHEET_ROWS:
                    raise _too_large(f"{SHEET_ROWS:,} rows")
                for column, (values, kinds) in enumerate(columns):
                    if (value := values[at]) is not None and value != "":
                        sheet.put(row, column, value, kinds[at] if kinds else "")


def _parquet(table: _Table, file: IO[bytes]) -> None:
    import pyarrow.parquet

    types = dict.fromkeys(table.names, pyarrow.null())
    for chunk in table:
        types = {key: _widened(pyarrow, known, chunk.values(key)) for key, known in types.items()}
    types = {key: None if kind is None or _holds_nothing(pyarrow, kind) else kind for key, kind in types.items()}
    schema = pyarrow.schema((name, types[key] or pyarrow.string()) for key, name in table.names.items())
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        for chunk in table:
            columns = [
                list(map(text_of_cell, chunk.cells(key))) if kind is None else chunk.values(key)
                for key, kind in types.items()
            ]
            writer.write_batch(pyarrow.record_batch(columns, schema=schema))


def _widened(pyarrow: Any, known: Any, values: list[Any]) -> Any:
    """The type of a column that has these values too, or None if only text can hold them all."""
    kinds = {type(value) for value in values if value is not None and value != ""}
    if known is None or not kinds:
        return known
    if len(kinds) > 1 and kinds != {int, float}:
        return None
    try:
        schemas = [pyarrow.schema({"cell": kind}) for kind in (known, pyarrow.array(values).type)]
        return pyarrow.unify_schemas(schemas, promote_options="permissive").types[0]
    except (pyarrow.ArrowException, OverflowError):
        return None


def _holds_nothing(pyarrow: Any, kind: Any) -> bool:
    return kind == pyarrow.null() or "struct<>" in str(kind)


_WRITERS: dict[str, Callable[[_Table, IO[bytes]], None]] = {
    ".xlsx": _workbook,
    ".csv": lambda table, file: _delimited(table, file, ","),
    ".tsv": lambda table, file: _delimited(table, file, "\t"),
    ".parquet": _parquet,
}
