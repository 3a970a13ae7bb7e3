"""What an export writes."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from types import NoneType
from typing import Any

import msgspec

from exarch.batch.outputs.answers import Answers
from exarch.batch.outputs.columns import Chunk, Columns, Key
from exarch.batch.store.spool import Spool


@dataclass
class StoredChunk(Chunk):
    """Its columns stay as JSON until they are asked for."""

    encoded: dict[Key, bytes]
    cell_types: dict[Key, set[type]]

    @classmethod
    def of(cls, chunk: Chunk) -> StoredChunk:
        encoded = {key: msgspec.json.encode(cells) for key, cells in chunk.columns.items()}
        cell_types = {key: set(map(type, cells)) - {NoneType} for key, cells in chunk.columns.items()}
        return cls({}, chunk.gaps, chunk.row_kinds, encoded, cell_types)

    def cells(self, key: Key) -> list[Any]:
        return msgspec.json.decode(self.encoded[key]) if key in self.encoded else super().cells(key)

    def types(self, key: Key) -> set[type]:
        """Of the cells that are not null."""
        return self.cell_types.get(key, set())


class Table:
    """Its rows wait on disk, since the headings are known only after the last."""

    def __init__(self, answers: Answers) -> None:
        columns = Columns(answers, for_export=True)
        self._chunks = Spool(map(pickle.dumps, map(StoredChunk.of, columns.chunks())))
        self.names = columns.names()

    def __iter__(self) -> Iterator[StoredChunk]:
        return (pickle.loads(self._chunks[number]) for number in range(len(self._chunks)))
