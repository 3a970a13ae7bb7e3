"""Parquet."""

from __future__ import annotations

from typing import IO, Any

import pyarrow.parquet

from exarch.batch.outputs.columns import text_of_cell
from exarch.batch.outputs.exports.table import Table


def write_parquet(table: Table, file: IO[bytes]) -> None:
    types = dict.fromkeys(table.names, pyarrow.null())
    for chunk in table:
        types = {key: _widened(known, chunk.values(key)) for key, known in types.items()}
    types = {key: None if kind is None or _holds_nothing(kind) else kind for key, kind in types.items()}
    schema = pyarrow.schema((name, types[key] or pyarrow.string()) for key, name in table.names.items())
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        for chunk in table:
            columns = [
                list(map(text_of_cell, chunk.cells(key))) if kind is None else chunk.values(key)
                for key, kind in types.items()
            ]
            writer.write_batch(pyarrow.record_batch(columns, schema=schema))


def _widened(known: Any, values: list[Any]) -> Any:
    """The type of a column that has these values too, or None if only text can hold them all."""
    kinds = {type(value) for value in values if value is not None and value != ""}
    if known is None or not kinds:
        return known
    if len(kinds) > 1 and kinds != {int, float}:
        return None
    try:
        schemas = [pyarrow.schema({"cell": kind}) for kind in (known, pyarrow.array(values).type)]
        return pyarrow.unify_schemas(schemas, promote_options="permissive").types[0]
    except (pyarrow.ArrowException, OverflowError):
        return None


def _holds_nothing(kind: Any) -> bool:
    return kind == pyarrow.null() or "struct<>" in str(kind)
