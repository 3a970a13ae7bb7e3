"""xlsx. xlsxwriter makes the workbook, and the rows are put into its sheet here, in a quarter of its time."""

import re
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import accumulate, chain
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name

from exarch.batch.outputs.exports.sheet_cells import TIME_FORMATS, Styles, cells_xml, too_large
from exarch.batch.outputs.exports.table import Table

SHEET_ROWS, SHEET_COLUMNS = 1_048_576, 16_384
_LARGEST_XML = 2**31 - 1
_SHEET = "xl/worksheets/sheet1.xml"


def write_workbook(table: Table, file: IO[bytes]) -> None:
    height, kinds = 1, set[str]()
    for chunk in table:
        height += len(chunk.gaps) + sum(chunk.gaps)
        kinds.update(*(row.values() for row in chunk.row_kinds))
    if len(table.names) > SHEET_COLUMNS:
        raise too_large(f"{SHEET_COLUMNS:,} columns")
    if height > SHEET_ROWS:
        raise too_large(f"{SHEET_ROWS:,} rows")
    formats = sorted({*TIME_FORMATS.values(), *(kind.partition(":")[2] for kind in kinds)} - {"", "General"})
    with ZipFile(_frame(table.names.values(), formats)) as frame, ZipFile(file, "w", ZIP_DEFLATED) as book:
        before, samples, after = re.split("(?<=<sheetData>)|(?=</sheetData>)", frame.read(_SHEET).decode())
        before = re.sub('(?<=<dimension ref=")[^"]*', f"A1:{xl_col_to_name(len(table.names) - 1)}{height}", before)
        styles = dict(zip(formats, re.findall(r'<c r="\w+"([^/>]*)/>', samples), strict=True))
        for name in frame.namelist():
            if name != _SHEET:
                book.writestr(name, frame.read(name))
        with book.open(_SHEET, "w") as sheet:
            size = 0
            for xml in map(str.encode, chain([before], _rows(table, styles), [after])):
                if (size := size + len(xml)) > _LARGEST_XML:
                    raise too_large("2 GB")
                sheet.write(xml)


def _frame(names: Iterable[str], formats: list[str]) -> BytesIO:
    """The workbook with no rows, but for a blank cell in each format, which shows how a cell refers to it."""
    with Workbook(file := BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet("Results")
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(names):
            sheet.set_column(column, column, max(len(name) + 2, 20))  # or a date shows as ###
        for row, number_format in enumerate(formats):
            sheet.write_blank(row, 0, None, book.add_format({"num_format": number_format}))
    return file


def _rows(table: Table, styles: Styles) -> Iterator[str]:
    letters = {key: xl_col_to_name(column) for column, key in enumerate(table.names)}
    yield _joined(["1"], [cells_xml([name], [], letters[key], ["1"], styles) for key, name in table.names.items()])
    last = 1
    for chunk in table:
        rows = [str(last + below) for below in accumulate(gap + 1 for gap in chunk.gaps)]
        last = int(rows[-1])
        yield _joined(
            rows, [cells_xml(chunk.values(key), chunk.kinds(key), letters[key], rows, styles) for key in letters]
        )


def _joined(rows: list[str], columns: list[list[str]]) -> str:
    starts = [f'<row r="{row}">' for row in rows]
    return "".join(chain.from_iterable(zip(starts, *columns, ["</row>"] * len(rows), strict=True)))
