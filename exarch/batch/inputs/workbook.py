"""xlsx."""

import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, cast
from zipfile import ZipFile

from exarch._util.collector import collector_paused
from exarch._util.text import one_line
from exarch.batch.inputs import table
from exarch.batch.inputs.cells import sheet_kind, sheet_text
from exarch.batch.inputs.row import Record, fold
from exarch.batch.inputs.table import Line, TypedCells, Wanted
from exarch.errors import InputError

LARGEST_UNPACKED = 2 * 1024**3
Merges = dict[int, list[tuple[int, int]]]
"""By the line where they begin, each merged cell's column and last line."""
_EMPTY = "", ""
_ESCAPE = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff]|FFF[EF])_")
_MERGE = re.compile(rb"mergeCell\s+ref=[\"']([A-Z]+\d+:[A-Z]+\d+)[\"']\s*/?>")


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
        reader = self._open(values=True)
        pages = {page.title: page for page in reader.wb.worksheets}
        titles = [title for title, page in pages.items() if page.sheet_state == "visible"]
        if sheet is not None and not (titles := [title for title in pages if fold(title) == fold(sheet)]):
            raise InputError(f"{self._name} has no sheet {sheet!r}. Its sheets are {_listed(pages)}.")
        merges = {title: _merges(reader, title) for title in titles}
        heads = {title: table.head_of(self._lines(pages[title], merges[title], []), header_line) for title in titles}
        heads = {title: head for title, head in heads.items() if head}
        titles = [title for title, head in heads.items() if table.find_header(head, wanted)] or list(heads)[:1]
        if len(titles) > 1:
            raise InputError(f"{self._name} has these columns on sheets {_listed(titles)}. Choose one with --sheet.")
        if titles:
            self._title = title = titles[0]
            head, names = heads[title], set(map(fold, wanted.required))
            start, header = table.find_header(head, wanted) or head[0]
            used = [at for at, cell in enumerate(header) if fold(cell) in names]
            below = {number: merged for number, merged in merges[title].items() if number > start}  # not a tall heading
            yield from table.records(self._lines(pages[title], below, used), head, wanted, self._place, header_line)

    def _open(self, *, values: bool) -> Any:
        with collector_paused():
            from exarch.batch.inputs.workbook_reader import Reader

        reader: Any = Reader(self._files.enter_context(self._path.open("rb")), read_only=True, data_only=values)
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            reader.read()
        for page in reader.wb.worksheets:
            page.reset_dimensions()  # some programs state fewer rows than they write
        return reader

    def _place(self, number: int) -> str:
        return f"{self._name}, sheet {self._title!r}, line {number}"

    def _lines(self, page: Any, merges: Merges, used: list[int]) -> Iterator[Line]:
        covering: dict[int, tuple[int, tuple[str, str]]] = {}
        """By column, the last line of a merged cell, and what it shows."""
        width = max(chain(used, (at for begun in merges.values() for at, _ in begun)), default=0) + 1
        for number, cells in enumerate(page.rows, 1):
            shown = list(map(_shown, cells))
            if _EMPTY in shown and (empty := [at for at in used if at < len(cells) and _may_be_a_formula(cells[at])]):
                written = next(row for at, row in self._formulas if at == number)
                if any(written[at].data_type == "f" for at in empty):
                    raise InputError(
                        f"{self._place(number)} has a formula whose result was never saved. "
                        "Open the workbook in a spreadsheet program, and save it again."
                    )
            shown += [_EMPTY] * (width - len(shown))
            if covering or number in merges:
                covering = {at: cover for at, cover in covering.items() if cover[0] >= number}
                for at, (_, merged) in covering.items():
                    shown[at] = merged
                covering.update((at, (last, shown[at])) for at, last in merges.get(number, ()))
            texts, kinds = zip(*shown, strict=True)
            line = TypedCells(texts)
            line.kinds = kinds
            yield number, line

    @cached_property
    def _formulas(self) -> Iterator[tuple[int, Any]]:
        """A second pass, begun only if a cell that is used looks empty."""
        return enumerate(self._open(values=False).wb[self._title].rows, 1)


def _listed(titles: Iterable[str]) -> str:
    return one_line(", ".join(map(repr, titles)), 300)


def _merges(reader: Any, title: str) -> Merges:
    """They are listed after the last row, and openpyxl reads them only by holding the whole sheet in memory."""
    from openpyxl.utils import range_boundaries

    part = next(link.target for sheet, link in reader.parser.find_sheets() if sheet.name == title)
    merges: Merges = {}
    with reader.archive.open(part) as xml:
        while chunk := xml.read(1 << 20):
            chunk += b"".join(iter(lambda: xml.read(1).replace(b"<", b""), b""))  # so that no tag is cut in two
            for reference in _MERGE.findall(chunk):
                column, first, _, last = cast(tuple[int, ...], range_boundaries(reference.decode()))
                if last > first:
                    merges.setdefault(first, []).append((column - 1, last))
    return merges


def _may_be_a_formula(cell: Any) -> bool:
    return cell.value is None and cell.data_type == "n" and hasattr(cell, "row")  # a gap has no row


def _shown(cell: Any) -> tuple[str, str]:
    """Its text and its kind."""
    if (value := cell.value) is None:
        return _EMPTY
    if isinstance(value, str):
        if "_x" in value:
            value = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), value)
        return value.replace("\r\n", "\n"), ""
    number_format = cell.number_format or "General"
    return sheet_text(value, number_format), sheet_kind(value, number_format)
