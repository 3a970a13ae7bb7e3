"""Parquet."""

from collections.abc import Iterable
from types import NoneType
from typing import IO, Any

import msgspec
import pyarrow.json
import pyarrow.parquet

from exarch.batch.outputs.columns import Key, text_of_cell
from exarch.batch.outputs.exports.table import StoredChunk, Table

_DOES_NOT_FIT = (pyarrow.ArrowException, OverflowError)
_PLAIN = {
    NoneType: pyarrow.null(),
    bool: pyarrow.bool_(),
    int: pyarrow.int64(),
    float: pyarrow.float64(),
    str: pyarrow.string(),
}
_OF_JSON = {*_PLAIN.values(), *map(pyarrow.list_, _PLAIN.values())}


def write_parquet(table: Table, file: IO[bytes]) -> None:
    """The rows are gone through twice, since a column's type is known only after its last cell."""
    found: dict[Key, set[Any]] = {key: set() for key in table.names}
    for chunk in table:
        for key, kinds in found.items():
            if None not in kinds:
                kinds.add(_type_of(_values(chunk, key)))
    types = {key: _widest(kinds, (_values(chunk, key) for chunk in table)) for key, kinds in found.items()}
    schema = pyarrow.schema((name, types[key] or pyarrow.string()) for key, name in table.names.items())
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        for chunk in table:
            writer.write_batch(pyarrow.RecordBatch.from_arrays(_arrays(chunk, types), schema=schema))


def _arrays(chunk: StoredChunk, types: dict[Key, Any]) -> list[Any]:
    """Plain columns go by way of JSON. `pyarrow.array` imports pandas, which can take longer than the export."""
    plain = {key: kind for key, kind in types.items() if kind is None or kind in _OF_JSON}
    data = msgspec.json.encode({repr(key): _for_json(chunk, key, kind) for key, kind in plain.items()})
    lists = {repr(key): pyarrow.list_(kind or pyarrow.string()) for key, kind in plain.items()}
    found = pyarrow.json.read_json(
        pyarrow.BufferReader(data),
        pyarrow.json.ReadOptions(use_threads=False, block_size=len(data)),
        pyarrow.json.ParseOptions(pyarrow.schema(lists)),
    )
    return [
        found[repr(key)].chunk(0).values if key in plain else pyarrow.array(_values(chunk, key), kind)
        for key, kind in types.items()
    ]


def _for_json(chunk: StoredChunk, key: Key, kind: Any) -> Any:
    is_as_stored = chunk.types(key) <= {str} if kind is None else str not in chunk.types(key)
    if is_as_stored and key in chunk.encoded:
        return msgspec.Raw(chunk.encoded[key])
    return list(map(text_of_cell, chunk.cells(key))) if kind is None else _values(chunk, key)


def _values(chunk: StoredChunk, key: Key) -> list[Any]:
    values = chunk.values(key)
    return [None if value == "" else value for value in values] if "" in values else values


def _type_of(values: list[Any]) -> Any:
    """None for text, and for values that only text can hold together."""
    kinds = set(map(type, values)) - {NoneType}
    if str in kinds or (len(kinds) > 1 and kinds != {int, float}):
        return None
    if kinds == {list} and {bool, float} <= {type(item) for value in values if value for item in value}:
        return None  # pyarrow would make numbers of them all
    try:
        return pyarrow.array(values).type if (plain := _plain_type(values)) is None else plain
    except _DOES_NOT_FIT:
        return None


def _plain_type(values: list[Any]) -> Any:
    """What pyarrow would say of the commonest columns, or None."""
    kinds = set(map(type, values)) - {NoneType}
    if kinds == {list}:
        items = [item for value in values if value for item in value]
        return None if list in map(type, items) or (kind := _plain_type(items)) is None else pyarrow.list_(kind)
    if int in kinds and kinds <= {int, float}:
        is_exact = max(map(abs, filter(None, values)), default=0) < 2**53
        return _PLAIN[float if float in kinds else int] if is_exact else None
    return None if len(kinds) > 1 else _PLAIN.get(next(iter(kinds), NoneType))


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
