"""CSV and TSV."""

import csv
import re
from collections.abc import Iterable
from itertools import compress, count
from typing import IO, Any

from exarch.batch.outputs.columns import INPUT, Key, text_of_cell
from exarch.batch.outputs.exports.table import Table

_ANY_SIGN = re.compile(r"\0\s*[-=+@]")
"""Whether any of a column's cells, each after a NUL, needs a closer look."""
_FORMULA = re.compile(r"\s*(?![-+]?[\d.,]+%?\Z)[-=+@]")
_FORMULA_THAT_ACTS = re.compile(r"\s*(=|[-+@].*(\w\(|\|.*!))", re.DOTALL)
"""The input's own cells are changed only for these, so that `@name` and `+44 20…` stay as they were."""


class _Lines(list[str]):
    write = list.append


def write_delimited(table: Table, file: IO[bytes], delimiter: str) -> None:
    def written(rows: Iterable[Iterable[Any]]) -> list[str]:
        """Without their endings, for which the writer would search at each character."""
        csv.writer(lines := _Lines(), delimiter=delimiter, lineterminator="").writerows(rows)
        return lines

    header, empty = written(
        [[_inert([name], {str}, key)[0] for key, name in table.names.items()], [""] * len(table.names)]
    )
    file.write(f"{header}\r\n".encode("utf-8-sig"))  # Excel knows UTF-8 only by its mark
    for chunk in table:
        columns = [_inert(chunk.cells(key), chunk.types(key), key) for key in table.names]
        lines = written(zip(*columns, strict=True))
        for at in compress(count(), chunk.gaps):
            lines[at] = f"{empty}\r\n" * chunk.gaps[at] + lines[at]
        file.write("\r\n".join([*lines, ""]).encode())


def _inert(cells: list[Any], types: set[type], key: Key) -> list[Any]:
    """CSV cannot mark a cell as text, so an apostrophe goes before one that a spreadsheet would run."""
    if not types.isdisjoint((bool, list, dict)):
        cells = list(map(text_of_cell, cells))
    if str not in types:
        return cells
    texts = filter(None, cells) if types == {str} else map(str, cells)
    if not _ANY_SIGN.search("\0" + "\0".join(texts)):
        return cells
    runs = (_FORMULA_THAT_ACTS if key[0] == INPUT else _FORMULA).match
    return [f"'{cell}" if type(cell) is str and runs(cell) else cell for cell in cells]
