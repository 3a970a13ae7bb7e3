"""The transport that keeps what passes through it."""

from collections.abc import Callable

from exarch._util import jsonio
from exarch.testing import asked
from exarch.testing.cassette_file import NEVER_LEFT, UNANSWERED, Exchange
from exarch.transport.base import HttpRequest, HttpResponse, Recipient, Transport
from exarch.transport.network import Network

_MENDED_UNSEEN = (400, 401, 403, 404, 422)


class Recorder(Transport):
    def __init__(self) -> None:
        self._network = Network()
        self._exchanges: list[tuple[Exchange, object]] = []
        self._redactions: set[Callable[[str], str]] = set()
        self.recipients: list[Recipient] = []
        """A model that is connected but never called needs its listing too."""

    def bound_to(self, recipient: Recipient) -> Transport:
        self.recipients.append(recipient)
        return self

    def send(self, request: HttpRequest) -> HttpResponse:
        exchange = Exchange(request.method, request.url, status=UNANSWERED, service=request.service)
        if request.asked:
            self.recipients.append(request.asked[0])
            exchange.asked = asked.describe(*request.asked)
        elif isinstance(request.body, bytes) and isinstance(body := jsonio.decode_or_text(request.body), dict):
            exchange.body = body
        self._redactions.add(request.redact)
        self._exchanges.append((exchange, request.asked))
        try:
            response = self._network.send(request)
        except OSError:
            exchange.status = NEVER_LEFT if request.never_left else UNANSWERED
            raise
        exchange.status, exchange.headers = response.status, response.headers
        return _Overheard(response, exchange.response)

    def exchanges(self) -> list[Exchange]:
        """Without a refusal that exarch put right by itself, since a later version may not draw it."""
        last = {id(call): exchange for exchange, call in self._exchanges if call}
        return [
            exchange
            for exchange, call in self._exchanges
            if not (call and exchange.status in _MENDED_UNSEEN and last[id(call)].status == 200)
        ]

    def redact(self, text: str) -> str:
        for redact in self._redactions.copy():
            text = redact(text)
        return text


class _Overheard(HttpResponse):
    def __init__(self, real: HttpResponse, heard: bytearray) -> None:
        super().__init__(real.status, real.headers)
        self._real, self._heard = real, heard

    def read(self) -> bytes:
        self._heard += (chunk := self._real.read())
        return chunk

    def set_timeout(self, seconds: float) -> None:
        self._real.set_timeout(seconds)

    def close(self) -> None:
        self._real.close()
