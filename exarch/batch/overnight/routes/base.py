"""What every vendor's Batch API offers, and the requests that it is reached by."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from io import BytesIO
from itertools import chain, filterfalse
from typing import Any, BinaryIO, Literal, NamedTuple
from urllib.parse import quote

import msgspec
from pydantic_core import from_json

from exarch._util import jsonio
from exarch.accounts.service import BatchApi
from exarch.batch.overnight.records import Batch
from exarch.engine.link import Link
from exarch.errors import ApiError, ProviderError, RefusedError, TransientError
from exarch.faults.retrying import retrying
from exarch.types.cancel import Cancel
from exarch.types.request import Request
from exarch.wire.adapter import WireRequest
from exarch.wire.plain import PlainReply
from exarch.wire.registry import plain_reply_class

Phase = Literal["checking", "running", "completed", "expired", "cancelled", "failed"]
JSON = {"content-type": "application/json"}
_LARGEST_DOCUMENT = _LONGEST_LINE = 1024**3
_PROBE = Request([{"role": "user", "content": "?"}])


@dataclass(frozen=True)
class Status:
    id: str
    phase: Phase
    created: float
    """In epoch seconds, by the vendor's clock."""
    answered: int = 0
    """How many rows the vendor says that it has answered, and so bills."""
    ended: float | None = None
    failure: Any = None
    """The error's body, if the batch failed as a whole."""
    document: Mapping[str, Any] = field(default_factory=dict, repr=False)

    @property
    def has_ended(self) -> bool:
        return self.phase not in ("checking", "running")


class RowResult(NamedTuple):
    """With no body, the row was never run."""

    id: Any
    body: Any = None
    is_error: bool = False
    status: int | None = None
    request_id: str | None = None


class PlainLine(msgspec.Struct):
    """A line of results that has a plain reply. Each vendor's subclass is generic in the wire's."""

    def parts(self) -> tuple[str, PlainReply, str | None]:
        """The row's id, its reply and its request's id."""
        raise NotImplementedError


class Search(NamedTuple):
    """What a listing shows of a batch whose create was never answered."""

    found: Status | None = None
    has_candidates: bool = False
    """It may be one that cannot be told from others until it ends."""


class Routes(ABC):
    """Only `create` is unsafe to repeat, so everything else is retried."""

    retries = 0
    """How many requests have been repeated."""
    separator = b""
    """What stands between two entries."""
    plain_line: Any

    def __init__(self, link: Link, api: BatchApi, cancel: Cancel) -> None:
        self.link, self.api, self._cancel = link, api, cancel
        probe = link.build(_PROBE, cancel, streamed=False)
        self._base, self._path = link.base_url, probe.path
        self._headers = {name.lower(): value for name, value in probe.headers.items()}
        for name in ("content-type", "accept"):
            self._headers.pop(name, None)
        self.read_plain: Callable[[bytes], PlainLine]
        """Raises ValueError for a line that only `read` can take."""
        self.read_plain = msgspec.json.Decoder(self.plain_line[plain_reply_class(link.target)]).decode

    def opening(self, label: str) -> bytes:
        """A batch's payload is this, its entries and `closing`."""
        return b""

    @abstractmethod
    def entry(self, row_id: bytes, request: WireRequest) -> bytes: ...

    def closing(self, label: str) -> bytes:
        return b""

    def upload(self, label: str, payload: BinaryIO, size: int) -> str | None:
        """The file's id, where the payload is not the body of the create."""
        return None

    @abstractmethod
    def create(self, batch: Batch, payload: BinaryIO) -> Status: ...

    @abstractmethod
    def status(self, batch_id: str) -> Status: ...

    @abstractmethod
    def listing(self, page_size: int = 100) -> Iterator[Status]: ...

    @abstractmethod
    def search(self, batch: Batch, ours: set[str | None]) -> Search:
        """`ours` has the ids of this job's other batches."""

    @abstractmethod
    def cancel(self, batch_id: str) -> None: ...

    def result_files(self, status: Status) -> list[str]:
        return []

    @abstractmethod
    def result_lines(self, status: Status) -> Iterator[list[bytes]]:
        """A few at a time."""

    def read(self, line: bytes) -> RowResult:
        try:
            result = from_json(line)
        except ValueError:
            result = _leniently(line)
        if not isinstance(result, dict):
            raise self.misshapen("a line of the results is broken")
        return self._result_in(result)

    @abstractmethod
    def _result_in(self, line: dict[str, Any]) -> RowResult: ...

    @abstractmethod
    def leftovers(self, batch: Batch) -> list[str]:
        """The addresses of all that the vendor keeps of a batch of ours, and lets us delete."""

    def queue_limit(self, failure: Any) -> int | None:
        """None unless a batch failed for a full queue. Then, how many tokens that holds, or 0 if it is not said."""
        return None

    def is_queue_full(self, refusal: ProviderError) -> bool:
        """Whether that is why a create was turned down."""
        return (isinstance(refusal, RefusedError) and refusal.limit == "rate") or refusal.status == 413

    def delete(self, url: str) -> None:
        try:
            self._ask("DELETE", url)
        except ApiError as error:
            if error.status != 404:
                raise

    def _url(self, *parts: str) -> str:
        """The first part is a route, and the others are a vendor's ids."""
        return "/".join([self._base + parts[0], *(quote(part, safe="") for part in parts[1:])])

    def _ask(self, method: str, url: str, body: bytes | BinaryIO | None = None, **headers: str) -> Any:
        return self._retried(lambda: self._ask_once(method, url, body, headers))[0]

    def _retried[T](self, send: Callable[[], T]) -> T:
        def count_retry(*_: object) -> None:
            self.retries += 1

        return retrying(self.link.retry, self.link.clock, self._cancel, before_wait=count_retry)(send)

    def _ask_once(
        self, method: str, url: str, body: bytes | BinaryIO | None, headers: Mapping[str, str]
    ) -> tuple[Any, Mapping[str, str]]:
        headers = {**self._headers, **(JSON if body is not None else {}), **headers}
        with self.link.side_request(method, url, headers, body, self._cancel) as response:
            data = response.read_up_to(_LARGEST_DOCUMENT, self.link.timeouts.read)
            return jsonio.decode_or_text(data), response.headers

    def _lines(self, url: str) -> Generator[list[bytes]]:
        """A file's lines as they arrive, without the blank ones."""
        with self._retried(lambda: self.link.side_request("GET", url, self._headers, None, self._cancel)) as response:
            unfinished = bytearray()
            for chunk in chain(response.chunks(), [b"\n"]):
                whole = BytesIO(chunk).readlines()  # in half the time of `split`
                rest = b"" if chunk.endswith(b"\n") else whole.pop()
                if whole:
                    whole[0] = bytes(unfinished + whole[0])
                    yield list(filterfalse(bytes.isspace, whole))
                    unfinished.clear()
                unfinished += rest
                if len(unfinished) > _LONGEST_LINE:
                    raise self.misshapen("a line of the results has no end")

    def misshapen(self, what: str) -> TransientError:
        return TransientError(self.link.site.summary(message=what), remedy="Nothing is lost. Run again to go on.")

    def _id_in(self, document: Any, name: str) -> str:
        if not (isinstance(found := jsonio.dig(document, name), str) and found):
            raise self.misshapen(f"its Batch API answered with no {name}")
        return found


def _leniently(line: bytes) -> Any:
    """A model can write half of a surrogate pair, which pydantic's parser refuses."""
    import json

    with suppress(ValueError, RecursionError):
        return from_json(jsonio.encode(json.loads(line)))
    return None


def epoch(time: Any) -> float | None:
    if isinstance(time, str):
        with suppress(ValueError):
            return datetime.fromisoformat(time).timestamp()
    return time if isinstance(time, int | float) else None


def count(value: Any) -> int:
    """Gemini writes its counts as strings, and leaves out zeros."""
    return int(value) if str(value).isdecimal() else 0


def objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
