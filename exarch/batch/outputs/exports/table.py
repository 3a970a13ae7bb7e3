"""What an export writes."""

import pickle
from collections.abc import Iterator

from exarch.batch.outputs.answers import Answers
from exarch.batch.outputs.columns import Chunk, Columns
from exarch.batch.store.spool import Spool


class Table:
    """Its rows wait on disk, since the headings are known only after the last."""

    def __init__(self, answers: Answers) -> None:
        columns = Columns(answers, for_export=True)
        self._chunks = Spool(map(pickle.dumps, columns.chunks()))
        self.names = columns.names()

    def __iter__(self) -> Iterator[Chunk]:
        return (pickle.loads(self._chunks[number]) for number in range(len(self._chunks)))
