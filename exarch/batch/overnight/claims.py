"""Which of today's rows the batches at the vendor are answering. The input may have changed since they went."""

from array import array
from collections import defaultdict
from collections.abc import Sequence

from exarch.batch.inputs.plan import Plan
from exarch.batch.overnight.records import Batch, Records
from exarch.batch.store.results import DONE

GONE = -1
"""Stands for a row that has left the input."""


class Claims:
    def __init__(self, plan: Plan, states: bytearray, records: Records) -> None:
        self.taken = bytearray(len(plan))
        """Whether each row is in a batch."""
        self._rows: dict[str, array[int]] = {}
        moved = defaultdict[str, list[tuple["array[int]", int]]](list)
        for batch in records.batches:
            rows = self._rows[batch.label] = array("q")
            for place, (row, key, _) in enumerate(records.entries(batch) if batch.step != "closed" else ()):
                in_place = row < len(plan) and plan.keys[row] == key and not self.taken[row]
                rows.append(row if in_place else GONE)
                if in_place:
                    self.taken[row] = True
                else:
                    moved[key].append((rows, place))
        # A row that has its result may have got it from this very batch, just before a kill.
        for finished in (False, True) if moved else ():
            for row, key in enumerate(plan.keys):
                if (states[row] >= DONE) == finished and not self.taken[row] and moved.get(key):
                    rows, place = moved[key].pop()
                    rows[place], self.taken[row] = row, True

    def rows_of(self, batch: Batch) -> Sequence[int]:
        return self._rows[batch.label]

    def add(self, batch: Batch, rows: array[int]) -> None:
        self._rows[batch.label] = rows
        for row in rows:
            self.taken[row] = True

    def release(self, batch: Batch) -> None:
        for row in self._rows.pop(batch.label):
            if row != GONE:
                self.taken[row] = False
