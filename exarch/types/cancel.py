"""The handle that stops a call from another thread."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from exarch.errors import CancelledError

if TYPE_CHECKING:
    from concurrent.futures import Future


class Cancel:
    """Pass it to any number of calls, then call `cancel()` from any thread or signal handler."""

    __slots__ = ("_watchers", "cancelled")

    def __init__(self) -> None:
        self.cancelled = False
        self._watchers: set[Callable[[], object]] = set()

    def cancel(self) -> None:
        self.cancelled = True
        for watcher in self._watchers.copy():
            watcher()

    def check(self) -> None:
        if self.cancelled:
            raise CancelledError

    def watch(self, watcher: Callable[[], object]) -> None:
        """Call `watcher` on cancellation, at once if that has happened. It may be called twice."""
        self._watchers.add(watcher)
        if self.cancelled:
            watcher()

    def unwatch(self, watcher: Callable[[], object]) -> None:
        self._watchers.discard(watcher)

    def wait(self, event: threading.Event, timeout: float | None = None) -> bool:
        """Wait for `event`, or raise CancelledError. False means that the time ran out."""
        self.watch(event.set)
        try:
            happened = event.wait(timeout)
        finally:
            self.unwatch(event.set)
        self.check()
        return happened

    def result[T](self, future: Future[T], timeout: float | None = None) -> T:
        """`future.result(timeout)`, unless cancelled first."""
        done = threading.Event()
        future.add_done_callback(lambda _: done.set())
        self.wait(done, timeout)
        return future.result(0)
