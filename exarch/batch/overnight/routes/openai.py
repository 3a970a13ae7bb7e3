"""OpenAI's Batch API, and the hosts that copy its routes."""

import re
from collections.abc import Iterator
from itertools import chain, takewhile
from typing import Any, BinaryIO, Literal
from urllib.parse import urlencode

from msgspec import Struct

from exarch._util import jsonio
from exarch.accounts.service import BatchApi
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
from exarch.engine.link import Link
from exarch.types.cancel import Cancel
from exarch.wire.adapter import WireRequest
from exarch.wire.plain import PlainReply

_PHASES: dict[str, Phase] = {
    "validating": "checking",
    "completed": "completed",
    "expired": "expired",
    "cancelled": "cancelled",
    "failed": "failed",
}
_NEVER_RUN = ("batch_expired", "batch_cancelled")
_STATED_LIMIT = re.compile(r"limit: (\d[\d,]*)", re.IGNORECASE)
_RESULT_FILES = ("output_file_id", "error_file_id")


class _Response[Body: PlainReply](Struct):
    status_code: Literal[200]
    body: Body
    request_id: str | None = None


class _PlainLine[Body: PlainReply](PlainLine):
    custom_id: str
    response: _Response[Body]

    def parts(self) -> tuple[str, PlainReply, str | None]:
        return self.custom_id, self.response.body, self.response.request_id


class OpenAiRoutes(Routes):
    plain_line = _PlainLine

    def __init__(self, link: Link, api: BatchApi, cancel: Cancel) -> None:
        super().__init__(link, api, cancel)
        if (service := link.account.service).cloud == "azure":  # a dated address is that of one deployment
            self._base = f"{service.url}/openai/v1"
        self._endpoint = api.path_prefix + self._path.partition("?")[0]

    def opening(self, label: str) -> bytes:
        """The payload is the whole form. No line of JSON can be taken for its boundary."""
        part, file = f"--{label}\r\nContent-Disposition: form-data; name=", f"{label}.jsonl"
        fields = (("purpose", self.api.purpose), (self.api.name_field, file))
        form = "".join(f'{part}"{name}"\r\n\r\n{value}\r\n' for name, value in fields if name)
        return f'{form}{part}"file"; filename="{file}"\r\nContent-Type: application/jsonl\r\n\r\n'.encode()

    def entry(self, row_id: bytes, request: WireRequest) -> bytes:
        url = self._endpoint.encode()
        return b'{"custom_id":"%b","method":"POST","url":"%b","body":%b}\n' % (row_id, url, request.body)

    def closing(self, label: str) -> bytes:
        return f"\r\n--{label}--\r\n".encode()

    def upload(self, label: str, payload: BinaryIO, size: int) -> str:
        form = {"content-type": f"multipart/form-data; boundary={label}"}
        return self._id_in(self._ask("POST", self._url(self.api.upload_path), payload, **form), "id")

    def create(self, batch: Batch, payload: BinaryIO) -> Status:
        order = {"input_file_id": batch.file, "endpoint": self._endpoint, "completion_window": "24h"}
        body = jsonio.encode({**order, "metadata": {"exarch": batch.label}})
        created, _ = self._ask_once("POST", self._url("/batches"), body, {})
        return self._status_of(jsonio.dig(created, "job") or created)  # Together wraps it

    def status(self, batch_id: str) -> Status:
        return self._status_of(self._ask("GET", self._url("/batches", batch_id)))

    def _status_of(self, document: Any) -> Status:
        batch_id = self._id_in(document, "id")
        phase = _PHASES.get(str(document.get("status")).lower(), "running")
        answered = count(jsonio.dig(document, "request_counts", "completed"))
        if phase == "completed" and answered and not document.get("output_file_id"):
            phase = "running"
        errors = objects(jsonio.dig(document, "errors", "data")) or [{"message": document.get("error") or "It failed."}]
        failure = {"error": errors[0]} if phase == "failed" else None
        created, ended = epoch(document.get("created_at")) or 0, epoch(document.get(f"{phase}_at"))
        return Status(batch_id, phase, created, answered, ended, failure, document)

    def listing(self, page_size: int = 100) -> Iterator[Status]:
        return map(self._status_of, self._pages("/batches", limit=page_size))

    def _pages(self, route: str, **query: object) -> Iterator[dict[str, Any]]:
        while True:
            page = self._ask("GET", f"{self._url(route)}?{urlencode(query)}")
            yield from (items := objects(page if isinstance(page, list) else jsonio.dig(page, "data")))
            if not (items and jsonio.dig(page, "has_more")) or query.get("after") == items[-1].get("id"):
                return
            query["after"] = items[-1].get("id")

    def search(self, batch: Batch, ours: set[str | None]) -> Search:
        """Only this batch was ever made from its file. Not every host keeps `metadata`."""
        recent = takewhile(lambda status: not 0 < status.created < batch.newest_listed_at, self.listing())
        return Search(next((status for status in recent if status.document.get("input_file_id") == batch.file), None))

    def cancel(self, batch_id: str) -> None:
        self._ask("POST", self._url("/batches", batch_id, "cancel"), b"{}")

    def result_files(self, status: Status) -> list[str]:
        """An expired batch can have an output although its counts are zero."""
        return [file for name in _RESULT_FILES if isinstance(file := status.document.get(name), str) and file]

    def result_lines(self, status: Status) -> Iterator[list[bytes]]:
        urls = [self._url("/files", file, "content") for file in self.result_files(status)]
        return chain.from_iterable(map(self._lines, urls))

    def _result_in(self, line: dict[str, Any]) -> RowResult:
        row_id, response, error = line.get("custom_id"), line.get("response"), line.get("error")
        if isinstance(response, dict) and response.get("body"):
            code = count(response.get("status_code")) or 200
            return RowResult(row_id, response["body"], code >= 300, code, response.get("request_id"))
        if jsonio.dig(error, "code") in _NEVER_RUN:
            return RowResult(row_id)
        return RowResult(row_id, {"error": error}, True, count(jsonio.dig(response, "status_code")) or None)

    def leftovers(self, batch: Batch) -> list[str]:
        files = [*batch.result_files, *filter(None, [batch.file])]
        if batch.may_have_strays:
            listed = self._pages("/files", purpose=self.api.purpose)
            files += [str(file.get("id")) for file in listed if file.get("filename") == f"{batch.label}.jsonl"]
        return [self._url("/files", file) for file in dict.fromkeys(files)]

    def queue_limit(self, failure: Any) -> int | None:
        if jsonio.dig(failure, "error", "code") != "token_limit_exceeded":
            return None
        stated = _STATED_LIMIT.search(str(jsonio.dig(failure, "error", "message")))
        return int(stated[1].replace(",", "")) if stated else 0
