"""One listing's memo and disk cache, and the single fetch that all who want it share."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

from exarch import files, jsonio
from exarch.catalog.listed import Listed, Models
from exarch.clock import Clock
from exarch.errors import ConfigError, ExarchError, TransientError
from exarch.threads import Guarded, in_background

log = logging.getLogger("exarch")
FRESH_FOR = 86400.0
_FAILURE_REMEMBERED_FOR = 60.0
_WAIT_WHEN_STALE = 2.0


class Shelf(Guarded):
    def __init__(self, fetch: Callable[[float], list[Listed] | None], path: Path | None, clock: Clock) -> None:
        super().__init__()
        self._fetch, self._path, self._clock = fetch, path, clock
        self._fetching: Future[Models] | None = None
        self._started = 0.0
        self._retry_at = 0.0
        self.models = self._load()
        """The last listing that was read, however old."""

    def after_fork(self) -> None:
        super().after_fork()
        self._fetching = None

    def current(self) -> Models | None:
        models = self.models
        return models if models and 0 <= self._clock.now() - models.fetched_at < FRESH_FOR else None

    def fetched_since(self, since: float) -> bool:
        """Whether the last fetch began after `since`, by the monotonic clock, so that another would only repeat it."""
        return self._started >= since

    def find(self, wanted: Callable[[Models], object], patience: float) -> Models:
        """The listing, fetched afresh once if it lacks what is wanted."""
        since = time.monotonic()
        models = self.get(patience)
        return models if wanted(models) or self.fetched_since(since) else self.get(patience, fresh=True)

    def peek(self, patience: float) -> None:
        """Give the fetch in progress a moment to land."""
        with suppress(ExarchError):
            self.get(patience)

    def refresh(self, *, insist: bool = False) -> Future[Models]:
        """Join the fetch in progress, or start one. A recent failure stands unless the caller insists."""
        with self._lock:
            last = self._fetching
            if last is None or (last.done() and (insist or self._clock.now() >= self._retry_at)):
                self._started = time.monotonic()
                last = self._fetching = in_background(self._fetch_and_keep)
            return last

    def get(self, patience: float, *, fresh: bool = False) -> Models:
        """The listing, fetched if need be. A stale one serves if the fetch fails or is slow."""
        if not fresh and (models := self.current()):
            return models
        fetching = self.refresh(insist=fresh)
        if self.models and not fresh:
            patience = min(patience, _WAIT_WHEN_STALE)
        try:
            # Counted from the fetch's start, so that a dead server costs each later caller nothing more.
            failure = fetching.exception(max(self._started + patience - time.monotonic(), 0))
        except TimeoutError:
            failure = TransientError(f"its listing did not come within {patience:g} s", remedy="Try again later.")
        if failure is None:
            return fetching.result()
        if self.models is None or not isinstance(failure, ExarchError):
            raise failure.with_traceback(None)
        log.info("Using an older listing: %s", failure)
        return self.models

    def _fetch_and_keep(self) -> Models:
        now = self._clock.now()
        try:
            listed = self._fetch(now)
        except ExarchError:
            self._retry_at = self._clock.now() + _FAILURE_REMEMBERED_FOR
            raise
        models = self.models = Models(None if listed is None else tuple(listed), now)
        if self._path:
            with suppress(ConfigError):  # a cache that cannot be written is only slower
                stored = {"version": models.version, "fetched_at": now, "listed": listed}
                files.write_private(self._path, jsonio.encode(stored))
        return models

    def _load(self) -> Models | None:
        with suppress(ConfigError):
            return files.read_document(self._path, Models, Models.version, "") if self._path else None
        return None
