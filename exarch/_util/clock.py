"""Time, as something that a test can replace."""

import threading
import time
from datetime import UTC, datetime
from typing import Protocol


class Interruptible(Protocol):
    def wait(self, event: threading.Event, timeout: float | None = None) -> bool: ...


class Clock:
    def now(self) -> float:
        """Epoch seconds. Resets are instants, and a monotonic clock stops while a laptop sleeps."""
        return time.time()

    def sleep(self, seconds: float, cancel: Interruptible) -> None:
        cancel.wait(threading.Event(), seconds)


def instant(epoch: float) -> datetime:
    return datetime.fromtimestamp(epoch, UTC)


def local_time(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M:%S %Z}"
