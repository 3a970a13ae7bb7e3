"""One listing's cache, in memory and on disk, and the single fetch that all who want it share."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path

from exarch import storage
from exarch._util import jsonio
from exarch._util.clock import Clock
from exarch._util.threads import Guarded, in_background
from exarch.catalog.listed import Listed, Models
from exarch.errors import CancelledError, ConfigError, ExarchError, ProviderError, RefusedError, TransientError
from exarch.types.cancel import Cancel

log = logging.getLogger("exarch")
PATIENCE, LONG_PATIENCE = 5.0, 20.0
"""The seconds that a listing is waited for: when the caller can do without it, and when it cannot."""
_WAIT_WHEN_STALE = 2.0
_DAWDLING = PATIENCE - 1
_RETRY_INTERVAL = 60.0

Fetch = Callable[[float, Cancel], list[Listed] | None]


class ListingCache(Guarded):
    def __init__(
        self, fetch: Fetch, path: Path | None, clock: Clock, fresh_for: float, ended: Callable[[], None]
    ) -> None:
        """`ended` is called after each fetch."""
        super().__init__()
        self._ended = ended
        self._fetch, self._path, self._clock, self._fresh_for = fetch, path, clock, fresh_for
        self._fetching: Future[Models] | None = None
        self._stop, self._waiting = Cancel(), 0
        self._started = 0.0
        self._retry_at = self._held_until = 0.0
        self.models = self._load()
        """The last listing that was read, however old."""
        self.failure: ExarchError | None = None
        """Why the last fetch failed, if it did."""

    def after_fork(self) -> None:
        super().after_fork()
        self._fetching, self._waiting = None, 0

    def current(self) -> Models | None:
        models = self.models
        return models if models and 0 <= self._clock.now() - models.fetched_at < self._fresh_for else None

    @property
    def due(self) -> float:
        """When another fetch is next called for."""
        if self.failure:
            return max(self._retry_at, self._held_until)
        return self.models.fetched_at + self._fresh_for if self.models else 0

    def at_hand(self) -> Models | ProviderError | None:
        """The answer, unless a fetch is worth waiting for. Once a server has failed or dawdled, none is.

        A fault in the set-up is not held against the server: a sign-in may have mended it since.
        """
        if models := self.current():
            return models
        fetching = self._fetching
        dawdling = fetching and not fetching.done() and time.monotonic() > self._started + _DAWDLING
        if not isinstance(failure := self.failure or (_overdue() if dawdling else None), ProviderError):
            return None
        self.refresh()
        return self.models or failure

    def refresh(self, replacing: Future[Models] | None = None) -> Future[Models]:
        """Join the fetch in progress, or start one. A recent outcome stands unless the caller is `replacing` it.

        A refusal stands until its reset in any case.
        """
        with self._lock:
            last = self._fetching
            due = max(self._held_until, 0 if last is replacing else self._retry_at)
            if last is None or (last.done() and self._clock.now() >= due):
                self._started, self._stop = time.monotonic(), Cancel()
                last = self._fetching = in_background(partial(self._fetch_and_keep, self._stop))
            return last

    def fetch(self, patience: float, cancel: Cancel, *, fresh: bool = False) -> Models:
        """The listing from the server. An older one serves if that fails, or is slow and need not be `fresh`."""
        last = self._fetching
        over = last if last and last.done() else None  # one that ends from here on is as good as our own
        if not fresh and (models := self.current()):
            return models
        cancel.check()
        fetching = self._awaited(
            over, min(patience, _WAIT_WHEN_STALE) if self.models and not fresh else patience, cancel
        )
        failure = fetching.exception() if fetching.done() else _overdue()
        if failure is None:
            return fetching.result()
        if self.models is None or not isinstance(failure, ExarchError):
            raise _for_one_caller(failure)
        log.info("Using an older listing: %s", failure)
        return self.models

    def _awaited(self, replacing: Future[Models] | None, patience: float, cancel: Cancel) -> Future[Models]:
        """The fetch, once it is over or the patience has run out. It is stopped if all who waited are cancelled."""
        with self._lock:
            self._waiting += 1
        done, gave_up = threading.Event(), True
        try:
            fetching = self.refresh(replacing)
            fetching.add_done_callback(lambda _: done.set())
            # Counted from the fetch's start, so that a dead server costs each later caller nothing more.
            cancel.wait(done, max(self._started + patience - time.monotonic(), 0))
            gave_up = False
            return fetching
        finally:
            with self._lock:
                self._waiting -= 1
                if gave_up and not self._waiting and self._fetching and not self._fetching.done():
                    self._fetching = None
                    self._stop.cancel()

    def find(self, wanted: Callable[[Models], object], cancel: Cancel, *, needed: bool) -> Models:
        """The listing, fetched afresh once if it lacks what is wanted. One that is `needed` is tried harder."""
        since, patience = time.monotonic(), LONG_PATIENCE if needed else PATIENCE
        known = self.at_hand()
        if isinstance(known, ProviderError) and not needed:
            raise _for_one_caller(known)
        models = known if isinstance(known, Models) else self.fetch(patience, cancel)
        return models if wanted(models) or self.fetched_since(since) else self.fetch(patience, cancel, fresh=True)

    def fetched_since(self, since: float) -> bool:
        """Whether the last fetch began after `since`, by the monotonic clock, and is over: another would repeat it."""
        return self._started >= since and self._fetching is not None and self._fetching.done()

    def _fetch_and_keep(self, stop: Cancel) -> Models:
        now = self._clock.now()
        try:
            listed = self._fetch(now, stop)
        except CancelledError:
            raise
        except ExarchError as error:
            self.failure = error
            self._ended()
            if isinstance(error, RefusedError) and error.resets_at:
                self._held_until = error.resets_at.timestamp()
            raise
        finally:
            self._retry_at = self._clock.now() + _RETRY_INTERVAL
        models = Models(None if listed is None else tuple(listed), now)
        if self._path:
            with suppress(ConfigError):  # a cache that cannot be written is only slower
                stored = {"version": models.version, "fetched_at": now, "listed": listed}
                storage.write_private(self._path, jsonio.encode(stored), durable=False)
        self.models, self.failure = models, None
        self._ended()
        return models

    def _load(self) -> Models | None:
        with suppress(ConfigError):
            return storage.read_document(self._path, Models, Models.version, "") if self._path else None
        return None


def _overdue() -> TransientError:
    return TransientError("its listing did not come in time", remedy="Try again later.")


def _for_one_caller(failure: BaseException) -> BaseException:
    """Raising the shared object would let its traceback grow, and keep every caller's frames alive."""
    return failure.detached() if isinstance(failure, ProviderError) else failure.with_traceback(None)
