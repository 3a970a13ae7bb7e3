"""Rows from Python: any iterable, or a pandas or polars frame."""

import dataclasses
import sys
from collections.abc import Generator, Iterable, Iterator, Mapping
from datetime import date
from numbers import Number
from typing import Any

from exarch.batch.inputs.cells import Layouts, kind_of
from exarch.batch.inputs.row import MESSAGES, PLAIN, Numeral, Record, unique
from exarch.errors import InputError
from exarch.types.request import Request

_AS_THEY_ARE = {str, int, bool, list, dict, type(None)}
_JSON_TYPES = {*_AS_THEY_ARE, float}


def _is(rows: object, library: str, *kinds: str) -> bool:
    module = sys.modules.get(library)
    return module is not None and isinstance(rows, tuple(getattr(module, kind) for kind in kinds))


def index_of(rows: Any) -> Any:
    """A pandas object's index, which the results line up with."""
    return rows.index.copy() if _is(rows, "pandas", "DataFrame", "Series") else None


def columns_of(rows: Any) -> list[str]:
    is_frame = _is(rows, "pandas", "DataFrame") or _is(rows, "polars", "DataFrame")
    if _is(rows, "pandas", "Series"):
        return [str(rows.name)]
    return list(map(str, rows.columns)) if is_frame else []


def read_objects(rows: Any) -> Generator[Record]:
    layouts = Layouts()
    for number, row in enumerate(_each(rows)):
        yield record_of(row, f"Row {number}", layouts)


def record_of(row: Any, place: str, layouts: Layouts, line: int | None = None) -> Record:
    if type(row) is dict and layouts.latest is PLAIN:
        for name, cell in row.items():
            if type(name) is not str or type(cell) not in _AS_THEY_ARE:
                break
        else:
            return Record(place, row.copy(), line)
    content = _content(row, place)
    if not isinstance(content, dict) or (
        layouts.latest is PLAIN and _JSON_TYPES.issuperset(map(type, content.values()))
    ):
        return Record(place, content, line)
    return Record(place, content, line, layouts.of(content, map(kind_of, content.values())))


def _each(rows: Any) -> Iterable[Any]:
    if _is(rows, "pandas", "DataFrame"):
        return _pandas_rows(rows)
    if _is(rows, "polars", "DataFrame"):
        return rows.iter_rows(named=True)  # type: ignore[no-any-return]
    if _is(rows, "pandas", "Series") or _is(rows, "polars", "Series"):
        return map(_series_row, map(_plain, rows))
    if _is(rows, "polars", "LazyFrame"):
        raise InputError("map takes a polars DataFrame, not a LazyFrame. Call .collect() first.")
    if isinstance(rows, str | bytes | Mapping | Request) or not isinstance(rows, Iterable):
        raise InputError(
            f"map takes many rows, not one {type(rows).__name__}: a list or other iterable, a frame, or a file's Path."
        )
    return rows


def _series_row(cell: Any) -> Any:
    if type(cell) is float:
        return Numeral(cell)
    return "" if cell is None else str(cell) if isinstance(cell, Number | date) else cell


def _pandas_rows(frame: Any) -> Iterator[dict[str, Any]]:
    names = list(map(str, frame.columns))
    if len(set(names)) < len(names):
        twice = next(name for name, free in zip(names, unique(names), strict=True) if name != free)
        raise InputError(f"The frame has more than one column called {twice!r}. Rename all but one.")
    # Unlike iterrows, itertuples does not turn a whole number into a float to match its neighbours.
    for cells in frame.itertuples(index=False, name=None):
        yield dict(zip(names, cells, strict=True))


def _missing(cell: Any) -> bool:
    if cell is None or isinstance(cell, float):
        return cell is None or cell != cell
    pandas = sys.modules.get("pandas")
    return pandas is not None and (cell is pandas.NA or cell is pandas.NaT)


def _content(row: Any, place: str) -> Any:
    if isinstance(row, str | Request):
        return row
    if isinstance(row, list) and row and all(isinstance(message, Mapping) for message in row):
        row = {MESSAGES: row}
    elif dataclasses.is_dataclass(row):
        row = {field.name: getattr(row, field.name) for field in dataclasses.fields(row)}
    elif hasattr(row, "_asdict"):
        row = row._asdict()
    elif hasattr(row, "model_dump"):
        row = row.model_dump()
    if not isinstance(row, Mapping):
        raise InputError(f"{place} has the type {type(row).__name__}. A row is a string, a dict or an exarch.Request.")
    return {str(name): cell if type(cell) in _AS_THEY_ARE else _plain(cell) for name, cell in row.items()}


def _plain(cell: Any) -> Any:
    if type(cell).__module__ == "numpy":
        # tolist would give a fine-grained time as a count of nanoseconds.
        cell = (cell.astype("datetime64[us]") if cell.dtype.kind == "M" else cell).tolist()
    return None if _missing(cell) else cell
