"""xlsx."""

import math
import os
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import IO, Any

from xlsxwriter import Workbook

from exarch.batch.outputs.columns import text_of_cell
from exarch.batch.outputs.exports.table import Table
from exarch.errors import ConfigError

SHEET_ROWS, SHEET_COLUMNS, SHEET_CELL = 1_048_576, 16_384, 32_767
_SHEET_DIGITS = 10**15
_TIME_FORMATS = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}


def write_workbook(table: Table, file: IO[bytes]) -> None:
    if len(table.names) > SHEET_COLUMNS:
        raise _too_large(f"{SHEET_COLUMNS:,} columns")
    with Workbook(file, {"constant_memory": True, "tmpdir": os.path.dirname(file.name)}) as book:
        sheet, row = _Sheet(book), 0
        sheet.page.freeze_panes(1, 0)
        for column, name in enumerate(table.names.values()):
            sheet.page.set_column(column, column, max(len(name) + 2, 20))  # or a date shows as ###
            sheet.put(0, column, name)
        for chunk in table:
            columns = [sheet.prepared(chunk.values(key), chunk.kinds(key)) for key in table.names]
            for at, gap in enumerate(chunk.gaps):
                if (row := row + gap + 1) >= SHEET_ROWS:
                    raise _too_large(f"{SHEET_ROWS:,} rows")
                for column, (put, cells) in enumerate(columns):
                    if (cell := cells[at]) is not None:
                        put(row, column, cell)


class _Sheet:
    def __init__(self, book: Any) -> None:
        self._book, self.page = book, book.add_worksheet("Results")
        self._formats: dict[str, Any] = {"": None, "General": None}

    def prepared(self, values: list[Any], kinds: list[str]) -> tuple[Callable[[int, int, Any], None], list[Any]]:
        """A column's cells, and what writes one. Where all are alike, none needs a look of its own."""
        values = [None if value == "" else value for value in values]
        if kinds:
            pairs = [None if value is None else (value, kind) for value, kind in zip(values, kinds, strict=True)]
            return lambda row, column, pair: self.put(row, column, *pair), pairs
        filled = [value for value in values if value is not None]
        types = set(map(type, filled))
        if types == {str} and max(map(len, filled)) <= SHEET_CELL and "<r>" not in "".join(filled):
            return self.page.write_string, values
        if types <= {int, float} and max(map(abs, filled), default=0) < _SHEET_DIGITS:
            return self.page.write_number, values
        return self.put, values

    def put(self, row: int, column: int, value: Any, kind: str = "") -> None:
        if type(value) is str:
            self._put_text(row, column, value)
        elif isinstance(value, bool):
            self.page.write_boolean(row, column, value)
        elif isinstance(value, float | int | Decimal) and (":" in kind or _fits(value)):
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


def _fits(number: float | Decimal) -> bool:
    if isinstance(number, float):
        return math.isfinite(number)
    return -_SHEET_DIGITS < number < _SHEET_DIGITS and (
        isinstance(number, int) or Decimal(f"{float(number):.15g}") == number
    )


def _is_sheet_time(value: Any) -> bool:
    return getattr(value, "tzinfo", None) is None and getattr(value, "year", 1900) >= 1900


def _too_large(limit: str) -> ConfigError:
    return ConfigError(f"A worksheet holds at most {limit}. Export to CSV or Parquet.")
