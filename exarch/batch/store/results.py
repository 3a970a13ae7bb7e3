"""The latest line of each row."""

from array import array
from collections.abc import Iterable, Iterator
from itertools import compress, count
from typing import Literal

from exarch.batch.store.spool import Spool

PENDING, FAILED, DONE, SKIPPED = range(4)
StopKind = Literal["budget", "hold", "waiting", "fault", "cancel"]
Glance = tuple[bool, str | None, str | None]
"""Whether an answer stopped at max_tokens, its role, and the model that served it."""


class Results:
    def __init__(self, rows: int) -> None:
        self.spool = Spool()
        self.states = bytearray(rows)
        self.glances: list[Glance | None] = [None] * rows
        """Known for the rows that this run has done, which spares reading their lines again."""
        self._slots = array("q", bytes(8 * rows))
        self._distinct: dict[Glance | None, Glance | None] = {}

    def put(self, row: int, line: bytes, state: int) -> None:
        self.place(row, self.spool.append(line), state)

    def place(self, row: int, slot: int, state: int, glance: Glance | None = None) -> None:
        """For a line that is in the spool already."""
        self._slots[row], self.glances[row] = slot, self._distinct.setdefault(glance, glance)
        self.states[row] = state

    def line(self, row: int) -> bytes | None:
        return self.spool[self._slots[row]] if self.states[row] else None

    def lines(self, rows: Iterable[int] | None = None) -> Iterator[bytes]:
        """By default, those of all the rows that have one."""
        slots = compress(self._slots, self.states) if rows is None else map(self._slots.__getitem__, rows)
        return self.spool.each(slots)

    def rows(self, state: int) -> Iterator[int]:
        return rows_in(self.states, state)


def rows_in(states: bytes | bytearray, state: int) -> Iterator[int]:
    return compress(count(), states.translate(bytes(found == state for found in range(256))))
