"""What the Batch APIs have in common: batches that are queued, run out of order, and billed at half price."""

import json
import random
import re
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count
from urllib.parse import parse_qsl, urlsplit

from tests.support import strict
from tests.support.batch_apis.usual_fields import with_usual_fields
from tests.support.billing import BilledModel, texts_in
from tests.support.vendor import MODEL, Answer, Vendor
from tests.support.wires import whole


class TurnedDownError(Exception):
    def __init__(self, message, status=400):
        self.message, self.status = message, status


@dataclass
class Batch:
    id: str
    requests: dict
    """Bodies by id."""
    facts: dict
    created: float = field(default_factory=time.time)
    looks: int = 0
    ending: str | None = None
    outcomes: list = field(default_factory=list)
    """Each is an id, a status and a body. A row that never ran has neither."""
    size: int = 0

    def count(self, *statuses):
        return sum(status in statuses for _, status, _ in self.outcomes)


def iso(epoch):
    return datetime.fromtimestamp(epoch, UTC).isoformat()


def json_lines(lines):
    """In chunks that end anywhere."""
    data = "".join(json.dumps(line) + "\n" for line in lines).encode()
    return Answer(
        [data[at : at + 60_001] for at in range(0, len(data), 60_001)], headers={"content-type": "text/plain"}
    )


class BatchVendor(Vendor):
    """A batch ends once it has been looked at `looks_to_end` times."""

    most_rows = most_bytes = None
    routes = ()

    def __init__(self, protocol):
        super().__init__()
        handler = self.RequestHandlerClass
        self.RequestHandlerClass = type("Handler", (handler,), {"do_DELETE": handler.do_POST})
        self.protocol = protocol
        self.default = self.model = BilledModel()
        self.batches, self.files = {}, {}
        self.created, self.steps = [], []
        """Every batch that was ever made, and the name of each route that was asked."""
        self.looks_to_end = 2
        self.endings = deque()
        """For the next batches to end, `expired` or `failed` in place of `completed`."""
        self.row_fault = lambda prompt: None
        """It may give a status and a message to fail a row with."""
        self.queue = None
        """The most that may be waiting, in tokens of four bytes."""
        self.full_queues = 0
        self.hidden_listings = 0
        """So many listings lack the latest batch."""
        self.mishaps = {}
        """By route, a list of functions. Each takes a function that serves the request, and gives the answer."""
        self.checked_rows = 20
        """Of each batch, so many bodies are checked as strictly as the vendor would."""
        self._ids, self._lock = count(1), threading.RLock()

    def connect(self, **options):
        return super().connect(self.protocol, **options)

    def reply_to(self, request):
        address = urlsplit(request.path)
        for method, pattern, name in self.routes:
            if method == request.method and (found := re.fullmatch(pattern, address.path)):
                self.steps.append(name)
                request.query = dict(parse_qsl(address.query))

                def serve(name=name, found=found):
                    try:
                        with self._lock:
                            return getattr(self, name)(request, *found.groups())
                    except TurnedDownError as error:
                        return Answer(self.error_body(error.status, error.message), error.status)

                return self.mishaps[name].pop(0)(serve) if self.mishaps.get(name) else serve()
        return super().reply_to(request)

    def error_body(self, status, message):
        return strict.error_body(self.protocol, message)

    def new_id(self, prefix):
        return f"{prefix}{next(self._ids):06}"

    def find(self, table, name):
        if name not in table:
            raise TurnedDownError(f"There is no {name}.", 404)
        return table[name]

    def make(self, prefix, entries, size, **facts):
        """`entries` has an id and a body for each row."""
        requests = dict(entries)
        if not entries or len(requests) < len(entries):
            raise TurnedDownError("A batch needs rows, each with an id of its own.")
        if not all(re.fullmatch("[a-zA-Z0-9_-]{1,64}", row_id) for row_id in requests):
            raise TurnedDownError("An id has 1 to 64 letters, digits, hyphens or underscores.")
        if len(requests) > (self.most_rows or len(requests)) or size > self.most_bytes:
            raise TurnedDownError("The batch is over the limit.")
        tokens = sum(len(text) for body in requests.values() for text in texts_in(body)) // 4 + len(requests) * 3
        return Batch(self.new_id(prefix), requests, facts, size=tokens)

    def fits(self, batch):
        waiting = sum(other.size for other in self.batches.values() if not other.ending and other is not batch)
        fits = self.queue is None or waiting + batch.size <= self.queue
        self.full_queues += not fits
        return fits

    def enqueue(self, batch):
        self.batches[batch.id] = batch
        self.created.append(batch)
        return batch

    def listed(self):
        """The newest first. Being listed is being looked at."""
        batches = [self.look(batch) for batch in reversed(self.batches.values())]
        if self.hidden_listings and batches:
            self.hidden_listings -= 1
            return batches[1:]
        return batches

    def look(self, batch):
        batch.looks += 1
        if not batch.ending and batch.looks >= self.looks_to_end:
            self.end(batch, self.endings.popleft() if self.endings else "completed")
        return batch

    def end(self, batch, ending):
        """One that expires or is cancelled has run half of its rows."""
        rows = list(batch.requests.items())
        random.Random(batch.id).shuffle(rows)
        run = {"completed": len(rows), "failed": 0}.get(ending, len(rows) // 2)
        batch.outcomes = [(row_id, *self._run(body, at)) for at, (row_id, body) in enumerate(rows[:run])]
        batch.outcomes += [(row_id, None, None) for row_id, _ in rows[run:]]
        batch.ending, batch.requests = ending, dict.fromkeys(batch.requests)

    def _run(self, body, at):
        if body.get("stream") or "stream_options" in body:
            fault = 400, "Streaming is not supported in a batch."
        elif at < self.checked_rows and (complaint := self.complaint(body)):
            fault = 400, complaint
        else:
            fault = self.row_fault(texts_in(body)[-1])
        if fault:
            return fault[0], self.error_body(*fault)
        return 200, with_usual_fields(self.protocol, whole(self.protocol, self.model.turn(body, discount=0.5)))

    def complaint(self, body):
        return strict.refusal(self.protocol, body, MODEL)

    @property
    def leftovers(self):
        """What a client could have deleted, and has not."""
        return [*self.files, *self.batches]
