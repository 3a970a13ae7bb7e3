"""Gemini's Files and Batch APIs, for batches whose input is a file."""

import json
import re

from tests.support.batch_apis.base import BatchVendor, TurnedDownError, iso, json_lines
from tests.support.vendor import Answer

_STATES = {"completed": "SUCCEEDED", "expired": "EXPIRED", "cancelled": "CANCELLED", "failed": "FAILED"}
_WORDS = {400: "INVALID_ARGUMENT", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED", 500: "INTERNAL"}
_GRPC_CODES = {400: 3, 500: 13}
_SCHEMAS = ("response_json_schema", "response_schema")


def _camel_cased(value):
    if isinstance(value, list):
        return [*map(_camel_cased, value)]
    if not isinstance(value, dict):
        return value
    if any(name != name.lower() for name in value):
        raise TurnedDownError("A file's fields are in snake_case.")
    return {
        re.sub("_(.)", lambda found: found[1].upper(), name): item if name in _SCHEMAS else _camel_cased(item)
        for name, item in value.items()
    }


class GeminiBatches(BatchVendor):
    most_bytes = 2_000_000_000
    answers_inline = False
    routes = (
        ("POST", "/upload/v1/files", "start_upload"),
        ("POST", "/upload/v1/files/([^/]+)", "upload"),
        ("GET", "/v1/files", "list_files"),
        ("DELETE", "/v1/(files/[^/]+)", "delete"),
        ("POST", "/v1/models/[^/]+:batchGenerateContent", "create"),
        ("GET", "/v1/batches", "list"),
        ("GET", "/v1/(batches/[^/]+)", "poll"),
        ("POST", "/v1/(batches/[^/]+):cancel", "cancel"),
        ("DELETE", "/v1/(batches/[^/]+)", "delete"),
        ("GET", "(?:/download)?/v1/files/batch-([^/]+):download", "download"),
    )

    def __init__(self, protocol):
        super().__init__(protocol)
        self._uploads = {}

    def error_body(self, status, message):
        return {"error": {"code": status, "message": message, "status": _WORDS.get(status, "UNKNOWN")}}

    def start_upload(self, request):
        headers = {name.removeprefix("x-goog-upload-"): value for name, value in request.headers.items()}
        if (headers["protocol"], headers["command"]) != ("resumable", "start"):
            raise TurnedDownError("An upload starts with the resumable protocol.")
        label = request.body["file"].get("display_name")
        self._uploads[name := self.new_id("u")] = label, int(headers["header-content-length"]), bytearray()
        return Answer(
            {}, headers={"x-goog-upload-url": f"{self.origin}/upload/v1/files/{name}?upload_protocol=resumable"}
        )

    def upload(self, request, name):
        label, size, content = self.find(self._uploads, name)
        if int(request.headers["x-goog-upload-offset"]) != len(content):
            raise TurnedDownError("The offset is not where the upload stands.")
        content += request.raw
        if "finalize" not in request.headers["x-goog-upload-command"]:
            return Answer({}, headers={"x-goog-upload-status": "active"})
        if size != len(self._uploads.pop(name)[2]):
            raise TurnedDownError("The upload is not as it was announced.")
        facts = {"name": f"files/{name}", "displayName": label, "sizeBytes": str(size), "state": "ACTIVE"}
        self.files[facts["name"]] = facts, content
        return Answer({"file": facts}, headers={"x-goog-upload-status": "final"})

    def list_files(self, request):
        return {"files": [facts for facts, _ in self.files.values()]} if self.files else {}

    def delete(self, request, name):
        table = self.files if name.startswith("files/") else self.batches
        self.find(table, name)
        if table is self.batches:
            table[name].outcomes = []
        del table[name]
        return {}

    def create(self, request):
        order = request.body["batch"]
        content = self.find(self.files, order["inputConfig"]["fileName"])[1]
        entries = [(line["key"], _camel_cased(line["request"])) for line in map(json.loads, content.splitlines())]
        if not self.fits(batch := self.make("batches/", entries, len(content), **order)):
            raise TurnedDownError("You exceeded your current quota, please check your plan and billing details.", 429)
        return self._shown(self.enqueue(batch))

    def end(self, batch, ending):
        """An expired batch has no results, and nothing of it is billed here."""
        super().end(batch, "failed" if ending == "expired" else ending)
        batch.ending, batch.facts["ended_at_look"] = ending, batch.looks

    def _shown(self, batch):
        stats = {"requestCount": len(batch.requests), "successfulRequestCount": batch.count(200)}
        facts = {"name": batch.id, "displayName": batch.facts.get("displayName"), "createTime": iso(batch.created)}
        facts |= {"batchStats": {name: str(count) for name, count in stats.items() if count}}
        shown = {"name": batch.id, "metadata": facts | {"state": f"BATCH_STATE_{_STATES.get(batch.ending, 'RUNNING')}"}}
        if batch.ending == "failed":
            shown["error"] = {"code": 3, "message": "The model is not supported by the Batch API."}
        # It reports success a moment before it names the file.
        if batch.ending == "cancelled" or (batch.ending == "completed" and batch.looks > batch.facts["ended_at_look"]):
            output = {"responsesFile": f"files/batch-{batch.id.partition('/')[2]}"}
            if self.answers_inline:
                inlined = [{"metadata": {"key": line.pop("key")}, **line} for line in self._lines(batch)]
                output = {"inlinedResponses": {"inlinedResponses": inlined}}
            shown |= {"done": True, "response": output}
            shown["metadata"]["output"] = output
        return shown

    def _lines(self, batch):
        for row_id, status, body in batch.outcomes:
            if status == 200:
                yield {"response": body, "key": row_id}
            elif status:
                yield {"error": {"code": _GRPC_CODES[status], "message": body["error"]["message"]}, "key": row_id}

    def list(self, request):
        start, listed = int(request.query.get("pageToken", 0)), self.listed()[::-1]
        end = start + min(int(request.query.get("pageSize", 50)), 2)
        page = {"operations": [*map(self._shown, listed[start:end])]} if listed else {}
        return page | ({"nextPageToken": str(end)} if end < len(listed) else {})

    def poll(self, request, name):
        return self._shown(self.look(self.find(self.batches, name)))

    def cancel(self, request, name):
        if not (batch := self.find(self.batches, name)).ending:
            self.end(batch, "cancelled")
        return {}

    def download(self, request, name):
        return json_lines(self._lines(self.find(self.batches, f"batches/{name}")))
