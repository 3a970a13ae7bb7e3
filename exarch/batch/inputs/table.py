"""What CSV files and worksheets share: finding the header, and naming each row's cells by it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

from exarch.batch.inputs.record import Record, column_named, fold, unique
from exarch.errors import InputError

Line = tuple[int, list[str]]
"""A line's number and its cells."""
HEADER_DEPTH = 30
"""How many rows that are not empty may stand above the header."""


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
    lines: Iterable[Line], head: Sequence[Line], wanted: Wanted, place: Callable[[int], str]
) -> Iterator[Record]:
    if not head:
        return
    start, header = find_header(head, wanted) or likeliest_header(head)
    _check_titles([line for line in head if line[0] < start], (start, header), wanted, place)
    while not header[-1].strip():
        header = header[:-1]
    header = [name.strip() for name in header]
    needed = max((header.index(column_named(name, header, place(start))) for name in wanted.required), default=0)
    names = unique(name or f"column {at}" for at, name in enumerate(header, 1))
    for number, cells in lines:
        if number <= start or not any(map(str.strip, cells)):
            continue
        if len(cells) <= needed or (len(cells) > len(names) and width(cells[len(names) :])):
            count = f"{len(cells)} cell{'s' * (len(cells) != 1)}"
            raise InputError(
                f"{place(number)} has {count}, but the header on line {start} names {len(names)}. Name every column, "
                "put quotes around a cell that holds a separator or a line break, and remove notes below the table."
            )
        del cells[len(names) :]
        if len(names) == 1 or cells != header:  # joined files repeat their header
            yield Record(place(number), dict(zip_longest(names, cells, fillvalue="")))


def _check_titles(above: Sequence[Line], header: Line, wanted: Wanted, place: Callable[[int], str]) -> None:
    """A data row can hold a column's name too, and taking it for the header would drop the rows above it."""
    start, names = header
    set_apart = bool(above) and above[-1][0] < start - 1 and len(above) <= 5
    rival = next((number for number, cells in above if width(cells) >= width(names) or wanted.found_in(cells)), None)
    if rival and not set_apart:
        raise InputError(
            f"{place(start)} names the columns that are asked for, but line {rival} could be the header too. "
            f"Check the names in the template, or pass --header-line {start}."
        )
