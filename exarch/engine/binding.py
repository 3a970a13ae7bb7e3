"""One model of one account, joined to its adapter, credential, transport, decoder, price and gate."""

from collections.abc import Mapping
from functools import partial
from typing import BinaryIO

from exarch.accounts.auth import Auth
from exarch.accounts.identity import Account
from exarch.accounts.lookup import side_requests_allowed
from exarch.accounts.service import Meter
from exarch.catalog.listed import Listed
from exarch.catalog.pricer import Pricer
from exarch.engine.holdings import Holdings
from exarch.errors import ProviderError
from exarch.rations.gate import Gate
from exarch.rations.meters import read_meter
from exarch.transport.base import HttpRequest, Recipient
from exarch.transport.framing import framer_named
from exarch.types.cancel import Cancel
from exarch.types.request import Request
from exarch.types.settings import RetryPolicy, Timeouts
from exarch.types.tally import Tally
from exarch.wire.adapter import WireRequest
from exarch.wire.registry import adapter_for, decoder_class, wire_of
from exarch.wire.target import Target


class Binding:
    def __init__(
        self,
        holdings: Holdings,
        account: Account,
        listed: Listed,
        target: Target,
        retry: RetryPolicy,
        timeouts: Timeouts,
    ) -> None:
        self.holdings, self.account, self.listed, self.target = holdings, account, listed, target
        self.retry, self.timeouts = retry, timeouts
        self.store, self.catalog, self.clock = holdings.store, holdings.catalog, holdings.clock
        service = account.service
        self.base_url = service.base_url(target.protocol)
        """What a request's path follows."""
        self.recipient = Recipient(
            service.name, self.base_url, target.protocol, target.model, target.tuning, target.via
        )
        self.transport = holdings.transport.bound_to(self.recipient)
        self.adapter = adapter_for(target, holdings.app)
        self.framer = framer_named(wire_of(target).framing)
        self.decoder = decoder_class(target)
        self.pricer = Pricer(holdings.catalog, account, listed, routed=bool(target.via))
        self.site = self.store.site(account, target.model)

    def build(self, request: Request, cancel: Cancel | None = None, *, streamed: bool = True) -> WireRequest:
        return self.adapter.build(request, cancel, streamed=streamed)

    def auth(self, cancel: Cancel) -> Auth:
        return self.store.auth(self.account, cancel, self.target.protocol)

    def signed(
        self,
        auth: Auth,
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: bytes | BinaryIO | None,
        cancel: Cancel,
    ) -> HttpRequest:
        headers = auth.sign(method, url, headers, body if isinstance(body, bytes) else None)
        return HttpRequest(method, url, headers, body, self.timeouts, cancel, auth.redact, self.recipient.service)

    def judge(
        self,
        status: int | None,
        headers: Mapping[str, str],
        body: object,
        sent: object = None,
        cancel: Cancel | None = None,
    ) -> ProviderError:
        """The typed error for what the service answered to the body `sent`."""
        from exarch.faults.fault import Response
        from exarch.faults.verdict import verdict
        from exarch.wire.typed_errors import meaning_of

        interpret = partial(meaning_of, self.target, cancel or Cancel())
        fault = Response(status, headers, body)
        return verdict(fault, self.site, self.clock.now(), sent if isinstance(sent, bytes) else b"", interpret)

    def gate(self, auth: Auth) -> Gate:
        """The gate for a request under this credential. Passing by it also keeps the meter fresh."""
        rations = self.holdings.rations
        ration = rations.of(self.account, auth.fingerprint)
        has_meter = self.account.service.meter is not Meter.UNPUBLISHED
        if has_meter and self.clock.now() >= ration.meter_due and side_requests_allowed(self.transport):
            rations.read_when_due(ration, self.site.label, partial(read_meter, self.store, self.account))
        return rations.gate(ration, self.target.model)

    def used_all_room(self, request: Request, tally: Tally) -> bool:
        """Whether the counts stop right at the output cap or at the window."""
        options = request.options or {}
        cap = options.get("max_completion_tokens") or options.get("max_tokens") or self.target.tuning.max_tokens
        window = self.listed.context_window
        return cap in (tally.output, tally.output - 1) or bool(window and abs(tally.input + tally.output - window) <= 1)
