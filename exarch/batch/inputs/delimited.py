"""CSV and TSV."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

from exarch.batch.inputs import table
from exarch.batch.inputs.row import LARGEST_ROW, Record
from exarch.batch.inputs.table import Line, Wanted
from exarch.batch.inputs.text import TextFile
from exarch.errors import InputError

_DELIMITERS = "\t;,|"
_ONE_COLUMN = "\x1f"  # which no text holds, so that `1,50` stays one cell


@dataclass(frozen=True)
class Delimited:
    file: TextFile
    delimiter: str
    header_line: int | None
    quoted: bool = True
    padded: bool = False
    """A space follows each delimiter, and is no part of the cell."""

    @classmethod
    def of(cls, file: TextFile, wanted: Wanted, header_line: int | None) -> Delimited:
        """Split the way that finds the wanted columns in the widest header."""
        csv.field_size_limit(max(csv.field_size_limit(), LARGEST_ROW))
        ways = [cls(file, delimiter, header_line, padded=True) for delimiter in (_ONE_COLUMN, *_DELIMITERS)]

        def merit(way: Delimited) -> tuple[bool, bool, int, int]:
            head = way.head()
            found = table.find_header(head, wanted)
            number, cells = found or (table.likeliest_header(head) if head else (0, []))
            return bool(found), bool(found) or table.width(cells) > 1, -number * (not found), len(cells)

        best = max(ways, key=merit)
        exact = replace(best, padded=False)
        header = table.find_header(exact.head(), wanted)
        pads = header is None or (len(header[1]) > 1 and all(cell.startswith(" ") for cell in header[1][1:]))
        return best if pads else exact

    def head(self) -> list[Line]:
        return table.head_of(self._lines(strict=False), self.header_line)

    def is_regular(self) -> bool:
        """Whether the lines split evenly, and not at the commas of prose, which a space follows."""
        rows = [cells for _, cells in replace(self, padded=False).head()]
        if len(rows) < 2 or len(rows[0]) < 2 or any(len(cells) != len(rows[0]) for cells in rows):
            return False
        return not any(cell.startswith(" ") for cell in rows[0])

    def records(self, wanted: Wanted) -> Iterator[Record]:
        way = self if self.delimiter != "\t" or self._quotes_hold() else replace(self, quoted=False)
        head = way.head()
        lines = way._lines(strict=True, may_swallow=bool(self.header_line))
        if header := table.find_header(head, wanted):
            lines = self._unshifted(lines, header)
        return table.records(lines, head, wanted, self.file.place, self.header_line)

    def _unshifted(self, lines: Iterator[Line], header: Line) -> Iterator[Line]:
        """Rows may all end in a separator. If only some do, a stray one has pushed their cells to the right."""
        longer, exact = None, False
        start, names = header
        for line in lines:
            number, cells = line
            if number > start and (not exact or len(cells) > len(names)):
                if len(cells) > len(names):
                    longer = longer or ((number, len(cells)) if table.width(cells) else None)
                else:
                    exact = len(cells) == len(names) and cells != names and bool(table.width(cells))
                if longer and exact:
                    raise table.ragged(self.file.place(longer[0]), longer[1], header)
            yield line

    def _quotes_hold(self) -> bool:
        """A spreadsheet's TSV quotes its cells as CSV does. Other programs' has no quoting, and a quote is text."""
        try:
            deque(self._lines(strict=True), maxlen=0)
        except InputError:
            return False
        return True

    def _check_unswallowed(self, number: int, cells: list[str]) -> None:
        """Two stray quotes make one valid cell of all the rows between them."""
        if self._could_be_rows(self.delimiter.join(cells), cells):
            raise InputError(
                f"{self.file.place(number)} opens a quote that takes in the next lines, which could be rows. "
                "Remove the quote, or if the cell is meant to hold them, name the header's line with --header-line."
            )

    def _could_be_rows(self, joined: str, cells: list[str]) -> bool:
        """Whether each of a row's lines would be as wide as it, with figures where it has them, if quotes were text."""
        prose = "" if self.padded or self.delimiter == "\t" else "(?! )"  # a space follows a comma in a sentence
        rows = [re.split(re.escape(self.delimiter) + prose, line) for line in re.split("[\r\n]+", joined)]
        figures = [at for at, cell in enumerate(cells) if table.FIGURE.fullmatch(cell) and cell.isprintable()]
        if len(cells) < 2 or any(len(row) != len(cells) for row in rows):
            return False
        return all(table.FIGURE.fullmatch(row[at] or "0") for row in rows for at in figures)

    def _lines(self, *, strict: bool, may_swallow: bool = True) -> Iterator[Line]:
        reader = csv.reader(
            self.file.lines(newline=""),
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=self.padded,
            strict=strict,
        )
        number = 1
        try:
            for cells in reader:
                if (last := reader.line_num) > number and not may_swallow:
                    self._check_unswallowed(number, cells)
                yield number, cells
                number = last + 1
        except csv.Error:
            if strict:
                raise InputError(
                    f"{self.file.place(number)} has a quoted cell that does not end as one should. "
                    'Close the quote, and write a quote inside a cell as "".'
                ) from None
