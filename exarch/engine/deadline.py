"""A limit on one whole completion."""

import threading
import time

from exarch.types.cancel import Cancel


class Deadline:
    """Cancels a call when its time is up, without touching the caller's own handle."""

    def __init__(self, seconds: float, outer: Cancel) -> None:
        self.seconds, self._outer = seconds, outer
        self.cancel = Cancel()
        self._ends = time.monotonic() + seconds
        self._timer = threading.Timer(seconds, self.cancel.cancel)
        self._timer.daemon = True
        self._timer.start()
        outer.watch(self.cancel.cancel)

    @property
    def left(self) -> float:
        return self._ends - time.monotonic()

    @property
    def passed(self) -> bool:
        return self.cancel.cancelled and not self._outer.cancelled

    def close(self) -> None:
        self._timer.cancel()
        self._outer.unwatch(self.cancel.cancel)
