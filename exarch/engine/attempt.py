"""One request and its answer."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from exarch._util import jsonio
from exarch.engine.events import BrokenOff, Malformed, read_events
from exarch.errors import ApiError, ProviderError, RefusedError
from exarch.faults.fault import Fault
from exarch.faults.verdict import verdict
from exarch.rations.gate import Gate
from exarch.transport.route import NETWORK_ERRORS, Answer
from exarch.types.cancel import Cancel
from exarch.types.deltas import Delta
from exarch.types.reply import Reply
from exarch.types.request import Request
from exarch.types.usage import NOTHING_SPENT
from exarch.wire.decoder import MISSHAPEN, ErrorFrame

if TYPE_CHECKING:
    from exarch.engine.link import Link

LARGEST_ERROR_BODY = 1024 * 1024
_ERROR_BODY_PATIENCE = 10.0


class Attempt:
    def __init__(self, link: Link, cancel: Cancel, heard: bool) -> None:
        self._link, self._cancel, self._heard = link, cancel, heard
        self.decoder = link.door.wire.decoder()
        self.gate: Gate | None = None
        self.sent = False
        self.spent = NOTHING_SPENT
        self._headers: dict[str, str] = {}

    def run(self, request: Request, *, again: bool) -> Generator[Delta, None, None]:
        """Yield the deltas. It returns only after the wire's terminal event, and otherwise raises a typed error."""
        link, cancel, decoder = self._link, self._cancel, self.decoder
        cancel.check()
        headers, body = link.door.manufacture(request).open()
        self._secret = link.store.secret(link.account, cancel)
        gate = self.gate = link.gate(self._secret)
        ticket = gate.admit(len(body), link.site, link.retry.rate_ceiling, cancel, again=again)
        failure: ProviderError | None = None
        turned_down = False
        try:
            self._secret = link.store.secret(link.account, cancel)  # a token may have expired at the gate
            self.sent = True
            with self._open(headers, body) as answer:
                self._headers = answer.headers
                if turned_down := answer.status >= 300:
                    failure = self._refused(answer)
                else:
                    gate.accepted(ticket, answer.headers)
                    yield from read_events(answer, decoder, cancel, link.timeouts.read, heard=self._heard)
        except (ErrorFrame, BrokenOff, Malformed, *NETWORK_ERRORS) as error:
            failure = self._explain(error)
        finally:
            tally = decoder.tally()
            if tally and link.target.declared and link.used_all_room(request, tally):
                decoder.suspect_length()
            walked_out = cancel.cancelled and self.sent and not turned_down  # the service may have begun, and bill it
            if tally or decoder.finished or decoder.produced_output or walked_out:
                self.spent = link.usage(tally)
            gate.settle(ticket, failure if isinstance(failure, RefusedError) else self.spent)
        if failure:
            cancel.check()  # cancelling breaks the socket, which is no fault of the service's
            if self._heard:
                yield from decoder.pending
            raise failure  # out here, so that it keeps no hold on frames that saw the key

    def reply(self, position: int) -> Reply[Any]:
        try:
            return self.decoder.reply(self.spent, self._link.target.origin, position)
        except MISSHAPEN as error:
            raise self._explain(
                Malformed(f"its turn lacks what the protocol requires ({type(error).__name__})")
            ) from None

    def renew_credential(self) -> bool:
        return self.sent and self._link.store.renew(self._link.account, self._secret, self._cancel)

    def _open(self, headers: dict[str, str], body: bytes) -> Answer:
        link = self._link
        auth = link.account.service.auth_headers(link.target.protocol, self._secret.reveal())
        return link.route.open("POST", link.url, headers | auth, body, link.timeouts, self._cancel)

    def _refused(self, answer: Answer) -> ProviderError:
        data = bytearray()
        with suppress(*NETWORK_ERRORS):  # the status still stands, and so does what has come
            answer.read_into(data, LARGEST_ERROR_BODY, min(_ERROR_BODY_PATIENCE, self._link.timeouts.read))
        text = self._secret.redact(data.decode(errors="replace"))
        typed = self._link.door.typed_error(answer.status, self._secret.redact_headers(answer.headers), text)
        return verdict(Fault.of(typed), self._link.site, self._link.clock.now())

    def _explain(self, error: Exception) -> ProviderError:
        site, now = self._link.site, self._link.clock.now()
        headers = self._secret.redact_headers(self._headers)
        if isinstance(error, BrokenOff):
            return verdict(Fault.Transport("broken", "the stream ended before the reply did"), site, now)
        if isinstance(error, ErrorFrame):
            return verdict(Fault.Response(None, headers, self._redacted(error.args[0])), site, now)
        if not isinstance(error, Malformed):
            return verdict(Fault.of(error), site, now)
        summary = site.summary(message=f"the answer is not a reply on this wire: {error}")
        if error.body is None:
            return ApiError(summary, remedy=f"Check that {site.url} speaks this protocol.", headers=headers)
        body = self._redacted(error.body)
        return ApiError(summary, remedy=site.address_remedy, blocker="address", headers=headers, body=body)

    def _redacted(self, body: Any) -> Any:
        return jsonio.decode_or_text(self._secret.redact(jsonio.encode(body).decode()))
