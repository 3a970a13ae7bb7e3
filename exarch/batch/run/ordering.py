"""Handing on results in input order, as early as that allows."""

import threading
from collections.abc import Callable, Iterable

from exarch.batch.store.results import DONE, Results


class InOrder:
    """Safe across threads. A row's line is handed on once, when it and all before it have ended."""

    def __init__(self, results: Results, rows: Iterable[int], on_line: Callable[[bytes], object]) -> None:
        self._results, self._rows, self._on_line = results, iter(rows), on_line
        self._next = next(self._rows, None)
        self._given_up: set[int] = set()
        self._lock = threading.Lock()

    def ended(self, row: int) -> None:
        """The row will not be tried again."""
        with self._lock:
            if self._results.states[row] < DONE:
                self._given_up.add(row)
            while (due := self._next) is not None and (self._results.states[due] >= DONE or due in self._given_up):
                self._hand_on(due)

    def finish(self) -> None:
        """Hand on the lines that were behind a row which never ended."""
        with self._lock:
            while self._next is not None:
                self._hand_on(self._next)

    def _hand_on(self, row: int) -> None:
        self._next = next(self._rows, None)
        if line := self._results.line(row):
            self._on_line(line)
