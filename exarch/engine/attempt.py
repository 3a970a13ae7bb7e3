"""One request and its response."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

from exarch.engine.binding import Binding
from exarch.engine.events import BrokenOff, Malformed, read_events
from exarch.engine.failures import blames_credential, error_text, explain, redacted_headers, refusal
from exarch.errors import ProviderError, RefusedError, TransientError
from exarch.faults.request_ids import request_id_in
from exarch.rations.gate import Gate
from exarch.transport.base import HttpRequest, Recipient
from exarch.types.cancel import Cancel
from exarch.types.deltas import Delta
from exarch.types.reply import Reply
from exarch.types.request import Heard, Request
from exarch.types.usage import NOTHING_SPENT
from exarch.wire.decoder import MISSHAPEN, Decoder, ErrorFrame

_MAY_NAME_A_FIELD = (400, 403, 404, 422)
_BEFORE_CONNECTING = ("refused", "dns", "certificate", "tls")


class Attempt:
    gate: Gate
    reply: Reply[Any]

    def __init__(
        self, binding: Binding, request: Request, asked: tuple[Recipient, Request], cancel: Cancel, listened_to: bool
    ) -> None:
        self._binding, self._request, self._asked = binding, request, asked
        self._cancel, self._listened_to = cancel, listened_to
        self.decoder = binding.decoder()
        self.sent = False
        self.spent = NOTHING_SPENT
        self.request_id: str | None = None

    def run(self, *, again: bool) -> Generator[Delta, None, ProviderError | None]:
        """Yield the deltas, and then set `reply` or return what the service did wrong.

        Returned and not raised, a failure has no hold on frames that saw the key. What exarch can put right by itself
        is sent again at once: a field of its own that the server refuses, or a credential that has run out.
        """
        binding, request, cancel, renewed = self._binding, self._request, self._cancel, False
        while True:
            cancel.check()
            built = binding.build(request, cancel)
            gate = self.gate = binding.gate(binding.auth(cancel))
            ticket = gate.admit(len(built.body), binding.site, binding.retry.rate_ceiling, cancel, again=again)
            decoder, sending, headers = self.decoder, None, {}
            failure: ProviderError | None = None
            turned_down = False
            try:
                auth = binding.auth(cancel)  # a token may have expired at the gate
                sending = binding.signed(auth, "POST", binding.base_url + built.path, built.headers, built.body, cancel)
                sending.asked, self.sent = self._asked, True
                with binding.transport.send(sending) as response:
                    headers = response.headers
                    self.request_id = (stated := request_id_in(headers)) and auth.redact(stated)
                    if turned_down := response.status >= 300:
                        text = error_text(response, sending)
                    else:
                        gate.accepted(ticket, headers)
                        deltas = read_events(
                            response, binding.framer(), decoder, cancel, binding.timeouts, heard=self._listened_to
                        )
                        yield from _noted(deltas, request.heard, decoder, sending, headers) if request.heard else deltas
                if turned_down:
                    if response.status in _MAY_NAME_A_FIELD and binding.adapter.drop_refused(
                        request, built, response.status, text
                    ):
                        continue
                    failure = refusal(binding, sending, response, text)
            except (ErrorFrame, BrokenOff, Malformed, OSError) as error:
                if sending is None:
                    raise
                failure = explain(binding, sending, headers, error)
                # An error that opens a stream turns the request down as a status would, unless it tells of a breakdown.
                turned_down = isinstance(error, ErrorFrame) and not isinstance(failure, TransientError)
                turned_down |= bool(failure.connection and failure.connection[0] in _BEFORE_CONNECTING)
            finally:
                self._count(may_be_billed=bool(sending and not sending.never_left and not turned_down))
                gate.settle(ticket, failure if isinstance(failure, RefusedError) else self.spent)
            if failure is None:
                try:
                    self.reply = decoder.reply(self.spent, binding.target.origin, len(request.transcript))
                    return None
                except MISSHAPEN as error:
                    lack = Malformed(f"its turn lacks what the protocol requires ({type(error).__name__})")
                    return explain(binding, sending, headers, lack)
            cancel.check()  # cancelling breaks the socket, which is no fault of the service's
            if renewed or decoder.produced_output or not (blames_credential(failure) and auth.renew(cancel)):
                if self._listened_to:
                    yield from decoder.pending
                return failure
            renewed, self.decoder = True, binding.decoder()

    def _count(self, *, may_be_billed: bool) -> None:
        binding, decoder = self._binding, self.decoder
        if heard := self._request.heard:
            heard.usage = decoder.usage
        tally = decoder.tally()
        if tally and binding.target.declared and binding.used_all_room(self._request, tally):
            decoder.suspect_length()
        if tally or may_be_billed or decoder.produced_output:
            self.spent = binding.pricer.usage(tally)


def _noted(
    deltas: Generator[Delta, None, None], heard: Heard, decoder: Decoder, sent: HttpRequest, headers: dict[str, str]
) -> Generator[Delta, None, None]:
    heard.headers = redacted_headers(headers, sent)
    for first in deltas:
        heard.id, heard.model = decoder.id, decoder.model
        yield first
        yield from deltas
