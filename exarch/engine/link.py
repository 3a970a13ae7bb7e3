"""A live provider's backend."""

from __future__ import annotations

from collections.abc import Mapping
from typing import BinaryIO
from urllib.parse import urlsplit

from exarch.engine.binding import Binding
from exarch.engine.completion import Completion
from exarch.engine.failures import error_text, explain, refusal
from exarch.errors import ApiError
from exarch.rations.allowance import Allowance
from exarch.rations.rations import Ration
from exarch.transport.base import HttpRequest, HttpResponse
from exarch.types.cancel import Cancel
from exarch.types.completer import Audience, Playback
from exarch.types.request import Request


class Link(Binding):
    def __init__(self, *arguments):  # type: ignore[no-untyped-def]
        if len(arguments) == 7:  # the old form
            arguments = (arguments[0].holdings, *arguments[2:])
        super().__init__(*arguments)

    def play(self, request: Request, cancel: Cancel | None, audience: Audience) -> Playback:
        return Completion(self, request, cancel or Cancel(), audience).play()

    @property
    def label(self) -> str:
        return self.site.label

    @property
    def window(self) -> int | None:
        return self.holdings.catalog.window(self.account.service, self.listed)

    def allowances(self) -> list[Allowance]:
        return self._ration().allowances()

    def held_until(self) -> float | None:
        hold = self.holdings.rations.gate(self._ration(), self.target.model).latest_hold()
        return hold.until if hold and hold.until > self.clock.now() else None

    def _ration(self) -> Ration:
        return self.holdings.rations.of(self.account, self.store.fingerprint(self.account))

    def send(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        body: bytes | BinaryIO | None = None,
        cancel: Cancel | None = None,
        repeatable: bool = False,
    ) -> HttpResponse:
        """A signed request that is no completion, such as a Batch API's. Any failure is raised as a typed error.

        `url` may be a path under the service's base. Only a `repeatable` request is retried.
        """
        cancel = cancel or Cancel()
        url = self.url + url if url.startswith("/") else url
        if urlsplit(url)[:2] != urlsplit(self.url)[:2]:
            summary = self.site.summary(message=f"it names another address, {urlsplit(url).hostname}")
            raise ApiError(summary, blocker="address", remedy="A key goes to its own service's address alone.")
        if not repeatable:
            return self._send_once(method, url, headers or {}, body, cancel)
        from exarch.faults.retrying import retrying

        return retrying(self.retry, self.clock, cancel)(self._send_once, method, url, headers or {}, body, cancel)

    def _send_once(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes | BinaryIO | None, cancel: Cancel
    ) -> HttpResponse:
        for may_renew in (True, False):
            cancel.check()
            if not isinstance(body, bytes | None):
                body.seek(0)
            credential = self.credential(cancel)
            request = self.signed(credential, method, url, headers, body, cancel)
            try:
                response = self.transport.send(request)
            except OSError as error:
                failure = explain(self, request, {}, error)
            else:
                if response.status < 300:
                    return _TypedFailures(self, request, response)
                with response:
                    failure = refusal(self, request, response, error_text(response, request))
            cancel.check()
            if not (may_renew and self.renew(credential, failure, cancel)):
                break
        raise failure


class _TypedFailures(HttpResponse):
    """A response whose `read` raises exarch's errors."""

    def __init__(self, binding: Binding, request: HttpRequest, response: HttpResponse) -> None:
        super().__init__(response.status, response.headers)
        self._binding, self._request, self._response = binding, request, response

    def read(self) -> bytes:
        try:
            chunk = self._response.read()
        except OSError as error:
            self._request.cancel.check()
            raise explain(self._binding, self._request, self.headers, error) from None
        self._request.cancel.check()  # cancelling can look like the body's end
        return chunk

    def set_timeout(self, seconds: float) -> None:
        self._response.set_timeout(seconds)

    def close(self) -> None:
        self._response.close()
