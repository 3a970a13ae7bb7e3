"""Reading many accounts at once, so that a dead one holds up no other."""

import time
from collections.abc import Callable, Iterator
from concurrent import futures

from exarch._util.threads import in_background
from exarch.errors import ExarchError


class Fetches[K, V]:
    def __init__(self) -> None:
        self._pending: dict[futures.Future[V], K] = {}

    def start(self, key: K, fetch: Callable[[], V]) -> None:
        self._pending[in_background(fetch)] = key

    def landed(self, timeout: float) -> Iterator[tuple[K, V | ExarchError]]:
        """Each result or failure as it comes, until all have come or the time is up."""
        give_up = time.monotonic() + timeout
        while self._pending:
            done, _ = futures.wait(self._pending, max(give_up - time.monotonic(), 0), futures.FIRST_COMPLETED)
            if not done:
                return
            for future in done:
                failure = future.exception()
                yield self._pending.pop(future), failure if isinstance(failure, ExarchError) else future.result()
