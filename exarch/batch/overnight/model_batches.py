"""One model's batches, each taken from its upload to the deletion of its files."""

import logging
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import BinaryIO

from exarch import storage
from exarch.batch.cap.terms import LinkTerms
from exarch.batch.inputs.plan import digest
from exarch.batch.overnight.checks import RUN_LIVE
from exarch.batch.overnight.claims import Claims
from exarch.batch.overnight.collecting import Collection
from exarch.batch.overnight.packing import Packer
from exarch.batch.overnight.queueing import Queueing
from exarch.batch.overnight.records import Batch, Queue, Records
from exarch.batch.overnight.routes.anthropic import AnthropicRoutes
from exarch.batch.overnight.routes.base import Routes, Status
from exarch.batch.overnight.routes.gemini import GeminiRoutes
from exarch.batch.overnight.routes.openai import OpenAiRoutes
from exarch.batch.run.state import RunState
from exarch.batch.store.amount import ZERO
from exarch.engine.link import Link
from exarch.errors import ApiError, ConfigError, ProviderError, RefusedError

log = logging.getLogger("exarch")
LISTING_LAG = 30.0
"""No vendor promises that a listing is up to date. A batch is taken not to exist once it has lacked it for so long."""
_MOST_LOST_CREATES = 4
_ROUTES: dict[str, Callable[..., Routes]] = {
    "openai": OpenAiRoutes,
    "anthropic": AnthropicRoutes,
    "gemini": GeminiRoutes,
}


class ModelBatches:
    def __init__(self, state: RunState, records: Records, claims: Claims, role: str | None, link: Link) -> None:
        assert state.journal
        api = link.account.service.batch_api
        assert api
        self.api = api
        self._state, self._records, self._claims, self._role, self._link = state, records, claims, role, link
        self._folder, self._routes = state.journal.folder, _ROUTES[api.kind](link, api, state.cancelled)
        self._terms = LinkTerms(link, overnight=True) if state.budget else None
        self.queueing = Queueing(records.queues.setdefault(role or "", Queue()))
        self._statuses: dict[str, Status] = {}
        self._cancelled: set[str] = set()
        self._lost_creates: list[ProviderError] = []
        if state.budget:
            state.budget.hold(sum((batch.reserved for batch in self.open), ZERO))

    @property
    def batches(self) -> list[Batch]:
        return [batch for batch in self._records.batches if batch.role == self._role]

    @property
    def open(self) -> list[Batch]:
        return [batch for batch in self.batches if batch.step != "closed"]

    @property
    def answered(self) -> int:
        return sum(status.answered for status in self._statuses.values())

    def _size(self, phase: str) -> int:
        phases = {label: status.phase for label, status in self._statuses.items()}
        return sum(batch.size for batch in self.open if phases.get(batch.label, "running") == phase)

    def check_routes(self) -> None:
        """A host may speak the wire and have no Batch API."""
        try:
            next(self._routes.listing(1), None)
        except ApiError as error:
            if error.status in (404, 405, 501):
                raise ConfigError(f"{self._link.label} has no Batch API at {self._link.base_url}. {RUN_LIVE}") from None
            raise

    def may_send(self) -> bool:
        unsure = any(batch.missed_at for batch in self.open)
        now = self._state.clock.now()
        return not unsure and self.queueing.may_send(self._size("running"), self._size("checking"), now)

    def send(self, waiting: Sequence[int]) -> None:
        """Make a batch of as many of these rows as it can take."""
        state, link, label = self._state, self._link, f"exarch-{os.urandom(8).hex()}"
        job, account = state.jobs[self._role], link.account.id
        batch = Batch(label, self._role, job, account, link.base_url, self._key_digest(label))
        packer = Packer(state, self._records, self._routes, self._terms, batch, self.queueing.known.largest_batch)
        with storage.explained(f"write a batch in {self._folder}"), tempfile.TemporaryFile(dir=self._folder) as payload:
            packer.pack(waiting, payload)
            if batch.rows:
                self._records.add(batch, packer.entries())
                self._claims.add(batch, packer.rows)
                if state.budget:
                    state.budget.hold(batch.reserved)
                self._create(batch, payload)

    def _key_digest(self, label: str) -> str:
        return digest(f"{label} {self._link.fingerprint()}".encode(), 8)

    def _create(self, batch: Batch, payload: BinaryIO) -> None:
        routes, retries = self._routes, self._routes.retries
        try:
            batch.file = routes.upload(batch.label, payload, payload.tell())
            batch.may_have_strays = routes.retries != retries
            if newest := next(routes.listing(1), None):
                batch.newest_listed, batch.newest_listed_at = newest.id, newest.created
        except ProviderError:
            self._close(batch)
            raise
        batch.step = "creating"
        self._records.save()
        try:
            status = routes.create(batch, payload)
        except ProviderError as error:
            if routes.is_queue_full(error):
                self._turned_away(batch, 0, error.summary)
            elif isinstance(error, RefusedError):
                self._close(batch)
                self._state.stop("hold", str(error))
            elif error.status and 400 <= error.status < 500 and error.status != 408:
                self._close(batch)
                raise
            else:  # it may have been made all the same
                self._lost_creates.append(error)
                self._search(batch)
        else:
            self._lost_creates.clear()
            self._adopt(batch, status)

    def _adopt(self, batch: Batch, status: Status) -> None:
        batch.id, batch.step, batch.missed_at = status.id, "created", None
        self._note(batch, status)
        self._records.save()

    def _note(self, batch: Batch, status: Status) -> None:
        self._statuses[batch.label] = status
        self.queueing.took(self._size("running"))

    def _search(self, batch: Batch) -> None:
        search, now = self._routes.search(batch, {one.id for one in self.batches}), self._state.clock.now()
        if search.found:
            self._adopt(batch, search.found)
        elif search.has_candidates:
            batch.missed_at = None
        elif batch.key_digest != self._key_digest(batch.label):
            raise ConfigError(
                "A batch may have been made with another key, and this one cannot see it. "
                f"Run again with the earlier key. If that is gone, delete {self._folder / 'overnight.json'}."
            )
        elif batch.missed_at is None or batch.missed_at > now:
            batch.missed_at = now
            self._records.save()
        elif now >= batch.missed_at + LISTING_LAG:
            self._close(batch)
            if len(self._lost_creates) >= _MOST_LOST_CREATES:
                self._state.stop("fault", "No batch could be made.", self._lost_creates[-1])

    def advance(self, batch: Batch, tick: Callable[[], object], *, cancel: bool) -> None:
        """Take whatever steps the batch is ready for."""
        if batch.step in ("uploading", "closed"):
            self._close(batch)
        if batch.step == "creating":
            self._search(batch)
        if batch.step != "created":
            return
        status = self._status(batch)
        if cancel and not status.has_ended and batch.label not in self._cancelled:
            try:
                self._routes.cancel(status.id)
            except ApiError as error:  # it has just ended, or is being cancelled already
                if error.status not in (400, 409):
                    raise
            self._cancelled.add(batch.label)
            status = self._status(batch)
        if status.has_ended:
            self._collect(batch, status, tick)

    def _status(self, batch: Batch) -> Status:
        with self._unless_gone(f"does not know the batch {batch.id}. Run again with a key of the project that made it"):
            status = self._routes.status(batch.id or "")
        self._note(batch, status)
        return status

    @contextmanager
    def _unless_gone(self, what: str) -> Iterator[None]:
        try:
            yield
        except ApiError as error:
            if error.status != 404:
                raise
            raise ConfigError(
                f"{self._link.label} {what}. If it is gone, delete {self._folder / 'overnight.json'}, "
                "and the rows that are out will be sent again."
            ) from None

    def _collect(self, batch: Batch, status: Status, tick: Callable[[], object]) -> None:
        if (limit := self._routes.queue_limit(status.failure)) is not None and not status.answered:
            self._turned_away(batch, limit, self._link.error_from(None, status.failure).summary)
            return
        collection = Collection(self._state, self._records, self._routes, batch, status, self._claims.rows_of(batch))
        with self._unless_gone(f"cannot find the results' file of the batch {batch.id}, which may have expired"):
            collection.collect(tick)
        collection.commit()
        batch.result_files = self._routes.result_files(status)
        self.queueing.freed()
        self._close(batch)
        if collection.blocker:
            self._state.stop("fault", "The other rows would fail in the same way.", collection.blocker)

    def _turned_away(self, batch: Batch, stated_tokens: int, summary: str) -> None:
        if self.queueing.known.largest_batch is None:
            log.warning("The vendor's queue is full, so the rows will go as there is room. %s", summary)
        self._close(batch)
        self.queueing.refused(batch.size, self._size("running"), stated_tokens, self._state.clock.now())
        if batch.rows == 1 and 0 < stated_tokens < batch.size // 4:
            raise ConfigError(f"One row is larger than the vendor's whole queue. {RUN_LIVE} {summary}")
        self._records.save()

    def _close(self, batch: Batch) -> None:
        """Its rows are free, or have their results. What is left at the vendor is deleted."""
        if batch.step != "closed":
            batch.step = "closed"
            self._records.save()
            self._claims.release(batch)
            self._statuses.pop(batch.label, None)
            if self._state.budget:
                self._state.budget.release(batch.reserved)
        try:
            for url in self._routes.leftovers(batch):
                self._routes.delete(url)
        except ProviderError as error:
            log.warning("The files of %s are still at the vendor, until they expire. %s", batch.label, error.summary)
        self._records.remove(batch)
