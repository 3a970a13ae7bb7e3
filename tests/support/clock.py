"""A clock on which waiting takes no time."""

import threading
import time

from exarch._util.clock import Clock


class FastClock(Clock):
    """Real time, plus all that has been slept or skipped."""

    def __init__(self, start=None):
        self._ahead = 0 if start is None else start - time.time()
        self._lock = threading.Lock()
        self.slept = []

    def now(self):
        return time.time() + self._ahead

    def skip(self, seconds):
        with self._lock:
            self._ahead += seconds

    def sleep(self, seconds, cancel):
        cancel.check()
        self.slept.append(seconds)
        self.skip(seconds)
