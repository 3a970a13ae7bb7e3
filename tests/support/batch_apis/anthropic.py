"""Anthropic's Message Batches."""

from tests.support.batch_apis.base import BatchVendor, TurnedDownError, iso, json_lines

_BATCHES = "/v1/messages/batches"
_TYPES = {400: "invalid_request_error", 402: "billing_error", 404: "not_found_error", 429: "rate_limit_error"}


class AnthropicBatches(BatchVendor):
    most_rows, most_bytes = 100_000, 256_000_000
    routes = (
        ("POST", _BATCHES, "create"),
        ("GET", _BATCHES, "list"),
        ("GET", f"{_BATCHES}/([^/]+)", "poll"),
        ("GET", f"{_BATCHES}/([^/]+)/results", "download"),
        ("POST", f"{_BATCHES}/([^/]+)/cancel", "cancel"),
        ("DELETE", f"{_BATCHES}/([^/]+)", "delete"),
    )

    def error_body(self, status, message):
        return {"type": "error", "error": {"type": _TYPES.get(status, "api_error"), "message": message}}

    def create(self, request):
        if "anthropic-version" not in request.headers or request.headers["content-type"] != "application/json":
            raise TurnedDownError("anthropic-version and a JSON body are required.")
        entries = [(entry["custom_id"], entry["params"]) for entry in request.body["requests"]]
        if not self.fits(batch := self.make("msgbatch_", entries, len(request.raw))):
            raise TurnedDownError("This would exceed your limit on requests in the processing queue.", 429)
        return self._shown(self.enqueue(batch))

    def _shown(self, batch):
        unrun = {"canceled" if batch.ending == "cancelled" else "expired": batch.count(None)}
        counts = {"processing": 0 if batch.ending else len(batch.requests), "succeeded": batch.count(200)}
        return {
            "id": batch.id,
            "type": "message_batch",
            "processing_status": "ended" if batch.ending else "in_progress",
            "request_counts": {**counts, "errored": batch.count(400, 402, 500), "canceled": 0, "expired": 0, **unrun},
            "created_at": iso(batch.created),
            "expires_at": iso(batch.created + 86400),
            "ended_at": batch.ending and iso(batch.created + 60),
            "results_url": batch.ending and f"{self.origin}{_BATCHES}/{batch.id}/results",
        }

    def list(self, request):
        limit = int(request.query.get("limit", 20))
        listed = [batch for batch in self.listed() if batch.id < request.query.get("after_id", "z")]
        return {"data": [*map(self._shown, listed[:limit])], "has_more": len(listed) > limit}

    def poll(self, request, name):
        if "anthropic-version" not in request.headers:
            raise TurnedDownError("anthropic-version is required.")
        return self._shown(self.look(self.find(self.batches, name)))

    def _ended(self, name):
        if not (batch := self.find(self.batches, name)).ending:
            raise TurnedDownError("The batch is still in progress.")
        return batch

    def download(self, request, name):
        def result(status, body):
            if status is None:
                return {"type": "canceled" if batch.ending == "cancelled" else "expired"}
            if status == 200:
                return {"type": "succeeded", "message": body}
            return {"type": "errored", "error": body}

        batch = self._ended(name)
        return json_lines({"custom_id": row_id, "result": result(*outcome)} for row_id, *outcome in batch.outcomes)

    def cancel(self, request, name):
        if not (batch := self.find(self.batches, name)).ending:
            self.end(batch, "cancelled")
        return self._shown(batch) | {"processing_status": "canceling"}

    def delete(self, request, name):
        self.batches.pop(self._ended(name).id).outcomes = []
        return {"id": name, "type": "message_batch_deleted"}
