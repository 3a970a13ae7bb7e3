"""The latest line of each row."""

from array import array
from collections.abc import Iterator
from typing import Literal

from exarch.batch.store.spool import Spool

PENDING, FAILED, DONE, SKIPPED = range(4)
StopKind = Literal["budget", "hold", "waiting", "fault", "cancel"]


class Results:
    def __init__(self, rows: int) -> None:
        self.spool = Spool()
        self.states = bytearray(rows)
        self._slots = array("q", bytes(8 * rows))

    def put(self, row: int, line: bytes, state: int) -> None:
        self._slots[row] = self.spool.append(line)
        self.states[row] = state

    def place(self, row: int, slot: int, state: int) -> None:
        """For a line that is in the spool already."""
        self._slots[row], self.states[row] = slot, state

    def line(self, row: int) -> bytes | None:
        return self.spool[self._slots[row]] if self.states[row] else None

    def lines(self) -> Iterator[bytes]:
        return filter(None, map(self.line, range(len(self.states))))

    def rows(self, state: int) -> Iterator[int]:
        return (row for row, found in enumerate(self.states) if found == state)
