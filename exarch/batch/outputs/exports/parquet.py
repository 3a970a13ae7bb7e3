"""Parquet."""

from collections.abc import Iterable
from typing import IO, Any

import pyarrow.parquet

from exarch.batch.outputs.columns import Chunk, Key, text_of_cell
from exarch.batch.outputs.exports.table import Table

_DOES_NOT_FIT = (pyarrow.ArrowException, OverflowError)


def write_parquet(table: Table, file: IO[bytes]) -> None:
    """The rows are gone through twice, since a column's type is known only after its last cell."""
    found: dict[Key, set[Any]] = {key: set() for key in table.names}
    for chunk in table:
        for key, kinds in found.items():
            kinds.add(_type_of(_values(chunk, key)))
    types = {key: _widest(kinds, (_values(chunk, key) for chunk in table)) for key, kinds in found.items()}
    schema = pyarrow.schema((name, types[key] or pyarrow.string()) for key, name in table.names.items())
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        for chunk in table:
            columns = [
                list(map(text_of_cell, chunk.cells(key))) if kind is None else _values(chunk, key)
                for key, kind in types.items()
            ]
            writer.write_batch(pyarrow.record_batch(columns, schema=schema))


def _values(chunk: Chunk, key: Key) -> list[Any]:
    values = chunk.values(key)
    return [None if value == "" else value for value in values] if "" in values else values


def _type_of(values: list[Any]) -> Any:
    """None for text, and for values that only text can hold together."""
    kinds = set(map(type, values)) - {type(None)}
    if str in kinds or (len(kinds) > 1 and kinds != {int, float}):
        return None
    try:
        return pyarrow.array(values).type
    except _DOES_NOT_FIT:
        return None


def _widest(kinds: set[Any], chunks: Iterable[list[Any]]) -> Any:
    """The one type for all of a column's chunks, or None for text."""
    if None in kinds or not (kinds := kinds - {pyarrow.null()}):
        return None
    try:
        schemas = [pyarrow.schema({"cell": kind}) for kind in sorted(kinds, key=str)]
        widest = pyarrow.unify_schemas(schemas, promote_options="permissive").types[0]
        for values in chunks if len(kinds) > 1 else ():
            pyarrow.array(values, widest)  # a float cannot hold every whole number
    except _DOES_NOT_FIT:
        return None
    return None if "struct<>" in str(widest) else widest  # which Parquet cannot store
