"""OpenAI's Files and Batch APIs."""

import json
import time

from tests.support.batch_apis.base import BatchVendor, TurnedDownError, json_lines

_PATHS = {"openai": "/chat/completions", "openai-responses": "/responses"}


class OpenAiBatches(BatchVendor):
    most_rows, most_bytes = 50_000, 200_000_000
    purpose, path_prefix = "batch", "/v1"
    routes = (
        ("POST", "/v1/files", "upload"),
        ("GET", "/v1/files", "list_files"),
        ("GET", "/v1/files/([^/]+)/content", "download"),
        ("DELETE", "/v1/files/([^/]+)", "delete"),
        ("POST", "/v1/batches", "create"),
        ("GET", "/v1/batches", "list"),
        ("GET", "/v1/batches/([^/]+)", "poll"),
        ("POST", "/v1/batches/([^/]+)/cancel", "cancel"),
    )

    def upload(self, request):
        boundary = b"\r\n--" + request.headers["content-type"].partition("boundary=")[2].encode()
        start, *parts, end = (b"\r\n" + request.raw).split(boundary)
        fields = {}
        for part in parts:
            head, _, content = part.partition(b"\r\n\r\n")
            fields[head.partition(b' name="')[2].partition(b'"')[0]] = head.decode(), content
        if start or end.strip() != b"--" or fields[b"purpose"][1] != self.purpose.encode():
            raise TurnedDownError("The form is malformed.")
        head, content = fields[b"file"]
        return self._file(head.partition('filename="')[2].partition('"')[0], self.purpose, content)

    def _file(self, name, purpose, content):
        facts = {"object": "file", "id": self.new_id("file-"), "purpose": purpose, "filename": name}
        facts |= {"bytes": len(content), "created_at": int(time.time()), "status": "processed"}
        self.files[facts["id"]] = facts, content
        return facts

    def list_files(self, request):
        return {"data": [facts for facts, _ in self.files.values() if facts["purpose"] == request.query["purpose"]]}

    def download(self, request, name):
        return json_lines(self.find(self.files, name)[1])

    def delete(self, request, name):
        self.find(self.files, name)
        del self.files[name]
        return {"object": "file", "id": name, "deleted": True}

    def create(self, request):
        order, endpoint = request.body, self.path_prefix + _PATHS[self.protocol]
        content = self.find(self.files, order["input_file_id"])[1]
        lines = [*map(json.loads, content.splitlines())]
        alike = {(line["method"], line["url"], line["body"]["model"]) for line in lines}
        if order["completion_window"] != "24h" or order["endpoint"] != endpoint or len(alike) != 1:
            raise TurnedDownError("A batch has one endpoint and one model, and a window of 24h.")
        if alike.pop()[:2] != ("POST", endpoint):
            raise TurnedDownError("A line's url must be the batch's endpoint.")
        batch = self.make("batch_", [(line["custom_id"], line["body"]) for line in lines], len(content), **order)
        batch.facts["too_large"] = not self.fits(batch)
        batch.size *= not batch.facts["too_large"]
        return self._shown(self.enqueue(batch))

    def look(self, batch):
        """A full queue shows only after the create has succeeded."""
        if batch.facts.get("too_large"):
            batch.ending, batch.requests = "failed", {}
        return super().look(batch)

    def end(self, batch, ending):
        super().end(batch, ending)
        files = {"output_file_id": [], "error_file_id": []}
        for row_id, status, body in batch.outcomes if ending != "failed" else ():
            response = status and {"status_code": status, "request_id": f"req-{row_id}", "body": body}
            error = None if status else {"code": f"batch_{ending}", "message": "The request was not run."}
            line = {"id": "batch_req_1", "custom_id": row_id, "response": response, "error": error}
            files["output_file_id" if status == 200 else "error_file_id"].append(line)
        batch.facts |= {name: self._file(name, "batch_output", lines)["id"] for name, lines in files.items() if lines}
        batch.outcomes = [(None, status, None) for _, status, _ in batch.outcomes]

    def _shown(self, batch):
        facts, errors = batch.facts, None
        if facts.get("too_large") and batch.ending:
            message = (
                f"Enqueued token limit reached for test-model in organization org-1. Limit: {self.queue:,} enqueued"
            )
            errors = [{"code": "token_limit_exceeded", "message": f"{message} tokens.", "param": None, "line": None}]
        elif batch.ending == "failed":
            errors = [{"code": "model_not_found", "message": "The model is not supported by the Batch API.", "line": 1}]
        completed = 0 if batch.ending == "expired" else batch.count(200)  # as recorded, even with an output
        return {
            "id": batch.id,
            "object": "batch",
            **{name: facts.get(name) for name in ("endpoint", "input_file_id", "completion_window", "metadata")},
            **{name: facts.get(name) for name in ("output_file_id", "error_file_id")},
            "errors": errors and {"object": "list", "data": errors},
            "status": batch.ending or ("in_progress" if batch.looks else "validating"),
            "created_at": int(batch.created),
            **({f"{batch.ending}_at": int(batch.created) + 60} if batch.ending else {}),
            "request_counts": {"total": len(batch.requests), "completed": completed, "failed": batch.count(400, 500)},
        }

    def list(self, request):
        if (limit := int(request.query.get("limit", 20))) > 100:
            raise TurnedDownError("limit is at most 100.")
        listed = [batch for batch in self.listed() if batch.id < request.query.get("after", "z")]
        return {"object": "list", "data": [*map(self._shown, listed[:limit])], "has_more": len(listed) > limit}

    def poll(self, request, name):
        return self._shown(self.look(self.find(self.batches, name)))

    def cancel(self, request, name):
        if (batch := self.find(self.batches, name)).ending:
            raise TurnedDownError("Cannot cancel a batch that has ended.", 409)
        self.end(batch, "cancelled")
        return self._shown(batch) | {"status": "cancelling"}

    @property
    def leftovers(self):
        return [*self.files]
