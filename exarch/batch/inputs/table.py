"""What CSV files and worksheets share: finding the header, and naming each row's cells by it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

from exarch._util.text import one_line
from exarch.batch.inputs.row import Record, column_named, fold, unique
from exarch.errors import InputError

Line = tuple[int, list[str]]
"""A line's number and its cells."""
HEADER_DEPTH = 30
"""How many rows that are not empty may stand above the header."""
_FIGURE = re.compile(r"\W*\d[\d\W]*")
_TOTAL = re.compile(r"((grand |sub)?totals?|sum):?")


@dataclass(frozen=True)
class Wanted:
    """The columns that the job reads, which is what tells a header from a title."""

    required: Sequence[str] = ()
    possible: Sequence[str] = ()

    def found_in(self, cells: Sequence[str]) -> bool:
        names = set(map(fold, cells))
        if self.required:
            return names.issuperset(map(fold, self.required))
        return not names.isdisjoint(map(fold, self.possible))


def width(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def head_of(lines: Iterable[Line], header_line: int | None) -> list[Line]:
    """The lines that may be the header."""
    filled = (line for line in lines if width(line[1]))
    if header_line:
        return list(islice((line for line in filled if line[0] >= header_line), 1))
    return list(islice(filled, HEADER_DEPTH))


def find_header(head: Sequence[Line], wanted: Wanted) -> Line | None:
    """The first line that names every wanted column, passing over a title that is one such name."""
    named = [line for line in head if wanted.found_in(line[1])]
    return next((line for line in named if width(line[1]) > 1), named[0] if named else None)


def likeliest_header(head: Sequence[Line]) -> Line:
    """For a table whose columns are not the wanted ones, so that the message can list them."""
    return next((line for line in head if width(line[1]) > 1), head[0])


def records(
    lines: Iterable[Line], head: Sequence[Line], wanted: Wanted, place: Callable[[int], str], header_line: int | None
) -> Iterator[Record]:
    """A `header_line` settles every doubt about which lines are data."""
    if not head:
        return
    found = find_header(head, wanted)
    start, header = found or likeliest_header(head)
    _check_titles([line for line in head if line[0] < start], (start, header), wanted, place)
    while not header[-1].strip():
        header = header[:-1]
    header = [name.strip() for name in header]
    needed = max((header.index(column_named(name, header, place(start))) for name in wanted.required), default=0)
    if not (found or header_line) and len(header) == 1:
        raise InputError(
            f"{place(start)} could be a header, or the first row. If it is a header, name it in a template: "
            f"{{{one_line(header[0], 40)}}}. If not, put a line that says 'prompt' above it."
        )
    names = unique(name or f"column {at}" for at, name in enumerate(header, 1))
    folded = list(map(fold, header))
    known = set(folded)
    units = _line_of_units([line for line in head if line[0] > start])
    last: Line = (0, [])
    for number, cells in lines:
        if number <= start or not any(map(str.strip, cells)):
            continue
        if len(cells) <= needed or (len(cells) > len(names) and width(cells[len(names) :])):
            raise ragged(place(number), len(cells), (start, names))
        del cells[len(names) :]
        if len(names) > 1 and fold(cells[0]) in known and set(map(fold, cells)) == known:  # files were joined
            if list(map(fold, cells)) == folded:
                continue
            raise InputError(f"{place(number)} repeats the header in another order. Give every row the same order.")
        if number == units:
            raise _not_data(place(number), "units", start)
        last = number, cells
        yield Record(place(number), dict(zip_longest(names, cells, fillvalue="")))
    if not header_line and _is_totals(last[1]):
        raise _not_data(place(last[0]), "totals", start)


def ragged(place: str, cells: int, header: Line) -> InputError:
    return InputError(
        f"{place} has {cells} cell{'s' * (cells != 1)}, but the header on line {header[0]} names {len(header[1])}. "
        "Name every column, put quotes around a cell that holds a separator or a line break, "
        "and remove notes below the table."
    )


def _line_of_units(body: Sequence[Line]) -> int | None:
    """A first row that holds only words, and those only above numbers."""
    if len(body) < 2:
        return None
    pairs = list(zip_longest(body[0][1], body[1][1], fillvalue=""))
    filled = [(cell, below) for cell, below in pairs if cell.strip()]
    is_units = all(not _FIGURE.fullmatch(cell) and _FIGURE.fullmatch(below) for cell, below in filled)
    return body[0][0] if is_units and len(filled) < len(pairs) else None


def _is_totals(cells: Sequence[str]) -> bool:
    label, *figures = [cell for cell in cells if cell.strip()] or [""]
    return bool(_TOTAL.fullmatch(fold(label)) and figures and all(map(_FIGURE.fullmatch, figures)))


def _not_data(place: str, kind: str, start: int) -> InputError:
    return InputError(
        f"{place} looks like a row of {kind}, not of data. Remove it, or pass --header-line {start} to send every row."
    )


def _check_titles(above: Sequence[Line], header: Line, wanted: Wanted, place: Callable[[int], str]) -> None:
    """A data row can hold a column's name too, and taking it for the header would drop the rows above it."""
    start, names = header
    set_apart = bool(above) and above[-1][0] < start - 1 and len(above) <= 5
    rival = next((number for number, cells in above if width(cells) >= width(names) or wanted.found_in(cells)), None)
    if rival and not set_apart:
        raise InputError(
            f"{place(start)} names the columns that are asked for, but line {rival} could be the header too. "
            f"Check the names in the template, or say which with --header-line."
        )
