"""xlsx."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from datetime import datetime, time
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from exarch._util.text import one_line
from exarch.batch.inputs import table
from exarch.batch.inputs.row import Record, fold
from exarch.batch.inputs.table import Line, Wanted
from exarch.errors import InputError

LARGEST_UNPACKED = 2 * 1024**3
_FORMAT_TEXT = re.compile(r'"[^"]*"|\[[^]]*]|[\\_*].|;.*')
_DIGITS = re.compile(r"[#,\s-]*([0,-]*)(?:\.(0*)#*)?\s*(%?)\s*")
_CONTROL = re.compile(r"_x(00[01][0-9A-Fa-f])_")


class Workbook:
    def __init__(self, path: Path, name: str) -> None:
        self._path, self._name = path, name
        self._files = ExitStack()
        self._title = ""

    def records(self, wanted: Wanted, sheet: str | None, header_line: int | None) -> Iterator[Record]:
        try:
            with ZipFile(self._path) as archive:
                if sum(part.file_size for part in archive.infolist()) > LARGEST_UNPACKED:
                    raise InputError(f"{self._name} unpacks to more than {LARGEST_UNPACKED >> 30} GB. Save it as CSV.")
            with self._files:
                yield from self._records(wanted, sheet, header_line)
        except InputError:
            raise
        except Exception as error:  # openpyxl lets through whatever its parsers raise
            reason = one_line(str(error), 100)
            raise InputError(
                f"{self._name} cannot be read as a workbook ({reason}). Save it as xlsx with no password, or as CSV."
            ) from None

    def _records(self, wanted: Wanted, sheet: str | None, header_line: int | None) -> Iterator[Record]:
        pages = self._pages(values=True)
        titles = [title for title, page in pages.items() if page.sheet_state == "visible"]
        if sheet is not None and not (titles := [title for title in pages if fold(title) == fold(sheet)]):
            raise InputError(f"{self._name} has no sheet {sheet!r}. Its sheets are {_listed(pages)}.")
        heads = {title: head for title in titles if (head := table.head_of(self._lines(pages[title], []), header_line))}
        titles = [title for title, head in heads.items() if table.find_header(head, wanted)] or list(heads)[:1]
        if len(titles) > 1:
            raise InputError(f"{self._name} has these columns on sheets {_listed(titles)}. Choose one with --sheet.")
        if titles:
            self._title = titles[0]
            head, names = heads[self._title], set(map(fold, wanted.required))
            _, header = table.find_header(head, wanted) or head[0]
            used = [at for at, cell in enumerate(header) if fold(cell) in names]
            yield from table.records(self._lines(pages[self._title], used), head, wanted, self._place, header_line)

    def _pages(self, *, values: bool) -> dict[str, Any]:
        from openpyxl import load_workbook

        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            book: Any = load_workbook(self._files.enter_context(self._path.open("rb")), True, data_only=values)
        for page in book.worksheets:
            page.reset_dimensions()  # some programs state fewer rows than they write
        return {page.title: page for page in book.worksheets}

    def _place(self, number: int) -> str:
        return f"{self._name}, sheet {self._title!r}, line {number}"

    def _lines(self, page: Any, used: list[int]) -> Iterator[Line]:
        for number, cells in enumerate(page.rows, 1):
            if empty := [
                at for at in used if at < len(cells) and (cells[at].value, cells[at].data_type) == (None, "n")
            ]:
                written = next(row for at, row in self._formulas if at == number)
                if any(written[at].data_type == "f" for at in empty):
                    raise InputError(
                        f"{self._place(number)} has a formula whose result was never saved. "
                        "Open the workbook in a spreadsheet program, and save it again."
                    )
            yield number, [*map(_shown, cells), *[""] * (max(used, default=0) + 1 - len(cells))]

    @cached_property
    def _formulas(self) -> Iterator[tuple[int, Any]]:
        """A second pass, begun only if a cell that is used looks empty."""
        return enumerate(self._pages(values=False)[self._title].rows, 1)


def _listed(titles: Iterable[str]) -> str:
    return one_line(", ".join(map(repr, titles)), 300)


def _shown(cell: Any) -> str:
    """The cell much as the sheet shows it, but with no digit rounded away, and dates in ISO form."""
    value = cell.value
    if value is None or isinstance(value, str):
        return _CONTROL.sub(lambda found: chr(int(found[1], 16)), value or "").replace("\r\n", "\n")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time() else value)
    if not isinstance(value, int | float):
        return str(value)
    fixed = _DIGITS.fullmatch(_FORMAT_TEXT.sub("", cell.number_format or ""))
    digits, decimals, percent = fixed.groups("") if fixed else ("", "", "")
    number = Decimal(value if isinstance(value, int) else f"{value:.15g}")  # a spreadsheet keeps 15 digits
    whole, _, fraction = f"{number.scaleb(2) if percent else number:f}".partition(".")
    fraction = fraction.ljust(len(decimals), "0")
    return whole.zfill(digits.count("0") + (value < 0)) + f".{fraction}" * bool(fraction) + percent
