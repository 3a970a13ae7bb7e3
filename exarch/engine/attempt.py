"""One request and its answer."""

from __future__ import annotations

import sys
from collections.abc import Generator
from typing import TYPE_CHECKING, Any

from exarch import jsonio
from exarch.cancel import Cancel
from exarch.deltas import Delta
from exarch.engine.events import BrokenOff, Malformed, read_events
from exarch.errors import ApiError, ProviderError, RefusedError, TransientError
from exarch.faults.fault import Fault
from exarch.faults.verdict import verdict
from exarch.messages import Request
from exarch.rations.gate import Gate
from exarch.reply import Reply
from exarch.transport.route import NETWORK_ERRORS, Answer
from exarch.usage import Usage
from exarch.wire.decoder import ErrorFrame

if TYPE_CHECKING:
    from exarch.engine.link import Link

LARGEST_ERROR_BODY = 1024 * 1024
_ERROR_BODY_PATIENCE = 10.0
_NOTHING = Usage(cost=0.0)


class Attempt:
    def __init__(self, link: Link, cancel: Cancel, heard: bool) -> None:
        self._link, self._cancel, self._heard = link, cancel, heard
        self.decoder = link.door.wire.decoder()
        self.gate: Gate | None = None
        self.sent = False
        self.spent = _NOTHING
        self._headers: dict[str, str] = {}
        self._outside = sys.exception()

    def run(self, request: Request, *, again: bool) -> Generator[Delta, None, None]:
        """Yield the deltas. It returns only after the wire's terminal event, and otherwise raises a typed error."""
        link, cancel, decoder = self._link, self._cancel, self.decoder
        cancel.check()
        headers, body = link.door.manufacture(request).open()
        gate = self.gate = link.gate(link.store.secret(link.account, cancel))
        ticket = gate.admit(len(body), link.site, link.retry.rate_ceiling, cancel, again=again)
        failure: ProviderError | None = None
        try:
            self._secret = link.store.secret(link.account, cancel)  # a token may have expired at the gate
            self.sent = True
            with self._open(headers, body) as answer:
                self._headers = answer.headers
                if answer.status >= 300:
                    failure = self._refused(answer)
                else:
                    gate.accepted(ticket, answer.headers)
                    yield from read_events(answer, decoder, cancel, heard=self._heard)
        except (ErrorFrame, BrokenOff, Malformed, *NETWORK_ERRORS) as error:
            failure = self._explain(error)
        finally:
            tally = decoder.tally()
            if tally or decoder.finished or decoder.produced_output:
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
        except (KeyError, TypeError, AttributeError, ValueError) as error:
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
        try:
            data = answer.read_up_to(LARGEST_ERROR_BODY, min(_ERROR_BODY_PATIENCE, self._link.timeouts.read))
        except NETWORK_ERRORS:  # the status still stands
            data = b""
        text = self._secret.redact(data.decode(errors="replace"))
        typed = self._link.door.typed_error(answer.status, self._secret.redact_headers(answer.headers), text)
        return verdict(Fault.of(typed, outside=self._outside), self._link.site, self._link.clock.now())

    def _explain(self, error: Exception) -> ProviderError:
        site, redact = self._link.site, self._secret.redact
        if isinstance(error, BrokenOff):
            return TransientError(site.summary(message="the stream ended before the reply did"), remedy="Try again.")
        if isinstance(error, Malformed):
            summary = site.summary(message=redact(f"the answer is not a reply on this wire: {error}"))
            return ApiError(summary, remedy=site.address_remedy, blocker="address" if error.wholly else None)
        if isinstance(error, ErrorFrame):
            body = jsonio.decode_or_text(redact(jsonio.encode(error.args[0]).decode()))
            return verdict(
                Fault.Response(None, self._secret.redact_headers(self._headers), body), site, self._link.clock.now()
            )
        return verdict(Fault.of(error, outside=self._outside), site, self._link.clock.now())
