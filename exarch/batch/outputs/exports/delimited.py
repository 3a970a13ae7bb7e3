"""CSV and TSV."""

import csv
import io
import re
from typing import IO, Any

from exarch.batch.outputs.columns import INPUT, Key, text_of_cell
from exarch.batch.outputs.exports.table import Table

_FORMULA = re.compile(r"\s*(?![-+]?[\d.,]+%?\Z)[-=+@]")
_FORMULA_THAT_ACTS = re.compile(r"\s*(=|[-+@].*(\w\(|\|.*!))", re.DOTALL)
"""The input's own cells are changed only for these, so that `@name` and `+44 20…` stay as they were."""


def write_delimited(table: Table, file: IO[bytes], delimiter: str) -> None:
    with io.TextIOWrapper(file, "utf-8-sig", newline="") as text:  # Excel knows UTF-8 only by its mark
        writer = csv.writer(text, delimiter=delimiter)
        writer.writerow(_inert([name], key)[0] for key, name in table.names.items())
        empty = [""] * len(table.names)
        for chunk in table:
            rows = zip(*(_inert(chunk.cells(key), key) for key in table.names), strict=True)
            for gap, row in zip(chunk.gaps, rows, strict=True):
                if gap:
                    writer.writerows([empty] * gap)
                writer.writerow(row)


def _inert(cells: list[Any], key: Key) -> list[Any]:
    """CSV cannot mark a cell as text, so an apostrophe goes before one that a spreadsheet would run."""
    kinds = set(map(type, cells))
    if not kinds.isdisjoint((bool, list, dict)):
        cells = list(map(text_of_cell, cells))
    if str not in kinds:
        return cells
    runs = (_FORMULA_THAT_ACTS if key[0] == INPUT else _FORMULA).match
    return [f"'{cell}" if type(cell) is str and runs(cell) else cell for cell in cells]
