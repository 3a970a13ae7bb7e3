"""What CSV files and worksheets share: finding the header, and naming each row's cells by it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from exarch._util.text import one_line
from exarch.batch.inputs.cells import Layouts
from exarch.batch.inputs.row import PLAIN, Layout, Record, column_named, fold, unique
from exarch.errors import InputError

Line = tuple[int, list[str]]
"""A line's number and its cells."""
HEADER_DEPTH = 30
"""How many rows that are not empty may stand above the header."""
FIGURE = re.compile(r"\W*\d[\d\W]*")
_TOTAL = re.compile(r"((grand |sub)?totals?|sum):?")


class TypedCells(list[str]):
    """A worksheet's row as text, with the kind of each cell that was not text."""

    kinds: tuple[str, ...] = ()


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
    initials = {name[:1] for name in folded}
    last: Line = (0, [])
    gap, layouts = 0, Layouts()
    for number, cells in lines:
        if number <= start:
            continue
        if not "".join(cells).strip():
            gap += bool(cells) or len(names) == 1  # an empty line is a row only where a row has no separator
            continue
        if len(cells) != len(names):
            if len(cells) <= needed or width(cells[len(names) :]):
                raise ragged(place(number), len(cells), (start, names))
            cells[:] = [*cells[: len(names)], *[""] * (len(names) - len(cells))]
        first = cells[0]
        may_be_a_name = not first.isascii() or first.lstrip()[:1].lower() in initials  # quicker than folding it
        if may_be_a_name and len(names) > 1 and fold(first) in known and set(map(fold, cells)) == known:
            if list(map(fold, cells)) == folded:  # files were joined
                continue
            raise InputError(f"{place(number)} repeats the header in another order. Give every row the same order.")
        row = dict(zip(names, cells, strict=True))
        layout = layouts.of(row, cells.kinds, gap) if type(cells) is TypedCells else Layout(gap) if gap else PLAIN
        last, gap = (number, cells), 0
        yield Record(place(number), row, number, layout, True)
    if not header_line and _is_totals(last[1]):
        raise InputError(
            f"{place(last[0])} looks like a row of totals, not of data. "
            f"Remove it, or pass --header-line {start} to send every row."
        )


def ragged(place: str, cells: int, header: Line) -> InputError:
    return InputError(
        f"{place} has {cells} cell{'s' * (cells != 1)}, but the header on line {header[0]} names {len(header[1])}. "
        "Name every column, put quotes around a cell that holds a separator or a line break, "
        "and remove notes below the table."
    )


def _is_totals(cells: Sequence[str]) -> bool:
    label, *figures = [cell for cell in cells if cell.strip()] or [""]
    return bool(_TOTAL.fullmatch(fold(label)) and figures and all(map(FIGURE.fullmatch, figures)))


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
