"""A live provider's binding to one model of one account."""

from __future__ import annotations

from functools import partial

from exarch.accounts.identity import Account
from exarch.accounts.lookup import side_requests_allowed
from exarch.accounts.service import Meter, OAuth
from exarch.catalog.catalog import Catalog
from exarch.catalog.listed import Listed
from exarch.engine.completion import play
from exarch.rations.allowance import Allowance
from exarch.rations.gate import Gate
from exarch.rations.meters import read_meter
from exarch.rations.rations import Ration, Rations
from exarch.transport.route import Route
from exarch.types.cancel import Cancel
from exarch.types.completer import Audience, Playback
from exarch.types.request import Request
from exarch.types.secret import Secret
from exarch.types.settings import RetryPolicy, Timeouts
from exarch.types.tally import Tally
from exarch.types.usage import Usage
from exarch.wire.door import door_to
from exarch.wire.target import Target


class Link:
    def __init__(
        self,
        catalog: Catalog,
        rations: Rations,
        account: Account,
        listed: Listed,
        target: Target,
        retry: RetryPolicy,
        timeouts: Timeouts,
    ) -> None:
        self._catalog, self._rations, self._listed = catalog, rations, listed
        self.store, self.clock = catalog.store, rations.clock
        self.account, self.target, self.retry, self.timeouts = account, target, retry, timeouts
        self.door = door_to(target)
        self.url = account.service.base_url(target.protocol) + self.door.wire.path
        self.route = Route.to(account.service.url, direct=account.service.in_process)
        self.site = self.store.site(account, target.model)
        self.label = self.site.label

    def play(self, request: Request, cancel: Cancel | None, audience: Audience) -> Playback:
        return play(self, request, cancel or Cancel(), audience)

    @property
    def window(self) -> int | None:
        return self._catalog.window(self.account.service, self._listed)

    def used_all_room(self, request: Request, tally: Tally) -> bool:
        """Whether the counts stop right at the output cap or at the window."""
        options = request.options or {}
        cap = options.get("max_completion_tokens") or options.get("max_tokens") or self.target.tuning.max_tokens
        window = self._listed.context_window
        return cap in (tally.output, tally.output - 1) or bool(window and abs(tally.input + tally.output - window) <= 1)

    def allowances(self) -> list[Allowance]:
        return self._ration().allowances()

    def held_until(self) -> float | None:
        hold = self._rations.gate(self._ration(), self.target.model).latest_hold()
        return hold.until if hold and hold.until > self.clock.now() else None

    def _ration(self) -> Ration:
        return self._rations.of(self.account, self.store.fingerprint(self.account))

    def gate(self, secret: Secret) -> Gate:
        """The gate for a request under this credential. Passing by it also keeps the meter fresh."""
        service = self.account.service
        ration = self._rations.of(self.account, "" if isinstance(service.auth, OAuth) else secret.fingerprint)
        if service.meter is not Meter.UNPUBLISHED and self.clock.now() >= ration.meter_due and side_requests_allowed():
            self._rations.read_when_due(ration, self.label, partial(read_meter, self.store, self.account))
        return self._rations.gate(ration, self.target.model)

    def usage(self, tally: Tally | None) -> Usage:
        # Each upstream has its own price, and only a stated cost says which one served.
        return self._catalog.usage(self.account.service, None if self.target.via else self._listed, tally)
