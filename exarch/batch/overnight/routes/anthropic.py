"""Anthropic's Message Batches."""

from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain, islice, takewhile
from typing import Any, BinaryIO, Literal
from urllib.parse import urlencode

from msgspec import Struct

from exarch._util import jsonio
from exarch.batch.overnight.records import Batch
from exarch.batch.overnight.routes.base import (
    Phase,
    PlainLine,
    Routes,
    RowResult,
    Search,
    Status,
    count,
    epoch,
    objects,
)
from exarch.errors import ApiError
from exarch.wire.adapter import WireRequest
from exarch.wire.plain import PlainReply

_BATCHES, _BETAS = "/messages/batches", "anthropic-beta"
_COUNTS = ("processing", "succeeded", "errored", "canceled", "expired")


class _Succeeded[Body: PlainReply](Struct):
    type: Literal["succeeded"]
    message: Body


class _PlainLine[Body: PlainReply](PlainLine):
    custom_id: str
    result: _Succeeded[Body]

    def parts(self) -> tuple[str, PlainReply, None]:
        return self.custom_id, self.result.message, None


class AnthropicRoutes(Routes):
    separator, plain_line = b",", _PlainLine

    def opening(self, label: str) -> bytes:
        return b'{"requests":['

    def entry(self, row_id: bytes, request: WireRequest) -> bytes:
        if (betas := request.headers.get(_BETAS)) and betas not in (asked := self._headers.get(_BETAS, "")):
            self._headers[_BETAS] = ",".join(filter(None, dict.fromkeys(f"{asked},{betas}".split(","))))
        return b'{"custom_id":"%b","params":%b}' % (row_id, request.body)

    def closing(self, label: str) -> bytes:
        return b"]}"

    def create(self, batch: Batch, payload: BinaryIO) -> Status:
        return self._status_of(self._ask_once("POST", self._url(_BATCHES), payload, {})[0])

    def status(self, batch_id: str) -> Status:
        return self._status_of(self._ask("GET", self._url(_BATCHES, batch_id)))

    def _status_of(self, document: Any) -> Status:
        batch_id, counts = self._id_in(document, "id"), _counts(document)
        phase: Phase = "running"
        if document.get("processing_status") == "ended":
            phase = "cancelled" if counts["canceled"] else "expired" if counts["expired"] else "completed"
        created, ended = epoch(document.get("created_at")) or 0, epoch(document.get("ended_at"))
        return Status(batch_id, phase, created, counts["succeeded"], ended, None, document)

    def listing(self, page_size: int = 100) -> Iterator[Status]:
        query: dict[str, object] = {"limit": page_size}
        while True:
            page = self._ask("GET", f"{self._url(_BATCHES)}?{urlencode(query)}")
            yield from (listed := list(map(self._status_of, objects(jsonio.dig(page, "data")))))
            if not (listed and page.get("has_more")) or query.get("after_id") == listed[-1].id:
                return
            query["after_id"] = listed[-1].id

    def search(self, batch: Batch, ours: set[str | None]) -> Search:
        """A batch has no label here. One with as many rows may be a colleague's, until its results show whose."""

        def is_recent(status: Status) -> bool:
            return status.id != batch.newest_listed and not 0 < status.created < batch.newest_listed_at

        recent = [status for status in takewhile(is_recent, self.listing()) if status.id not in ours]
        candidates = [status for status in recent if sum(_counts(status.document).values()) == batch.rows]
        found = next((status for status in candidates if status.has_ended and self._is_ours(status, batch)), None)
        return Search(found, any(not status.has_ended for status in candidates))

    def _is_ours(self, status: Status, batch: Batch) -> bool:
        try:
            with closing(self.result_lines(status)) as lines:
                first = islice(chain.from_iterable(lines), 1)
                return any(str(self.read(line).id).startswith(batch.label) for line in first)
        except ApiError as error:
            if error.status != 404:  # its owner has deleted it
                raise
            return False

    def cancel(self, batch_id: str) -> None:
        self._ask("POST", self._url(_BATCHES, batch_id, "cancel"), b"{}")

    def result_lines(self, status: Status) -> Generator[list[bytes]]:
        return self._lines(self._url(_BATCHES, status.id, "results"))

    def _result_in(self, line: dict[str, Any]) -> RowResult:
        row_id, result = line.get("custom_id"), line.get("result")
        match jsonio.dig(result, "type"):
            case "succeeded":
                return RowResult(row_id, jsonio.dig(result, "message") or {})
            case "canceled" | "expired":
                return RowResult(row_id)
            case _:
                error = jsonio.dig(result, "error") or {"error": result}
                return RowResult(row_id, error, True, None, jsonio.dig(error, "request_id"))

    def leftovers(self, batch: Batch) -> list[str]:
        return [self._url(_BATCHES, batch.id)] if batch.id else []


def _counts(document: Any) -> dict[str, int]:
    return {name: count(jsonio.dig(document, "request_counts", name)) for name in _COUNTS}
