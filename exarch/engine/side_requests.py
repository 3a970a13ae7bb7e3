"""Signed requests that are no completions, such as a Batch API's. They pass no gate and are not retried."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import BinaryIO
from urllib.parse import urlsplit

from exarch.engine.binding import Binding
from exarch.engine.failures import blames_credential, error_text, explain, refusal
from exarch.errors import ApiError
from exarch.transport.base import HttpRequest, HttpResponse
from exarch.types.cancel import Cancel


class SideResponse(HttpResponse):
    """A success, whose body raises typed errors as it is read."""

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

    def chunks(self) -> Iterator[bytes]:
        return iter(self.read, b"")

    def set_timeout(self, seconds: float) -> None:
        self._response.set_timeout(seconds)

    def close(self) -> None:
        self._response.close()


def side_request(
    binding: Binding, method: str, url: str, headers: Mapping[str, str], body: bytes | BinaryIO | None, cancel: Cancel
) -> SideResponse:
    if urlsplit(url)[:2] != urlsplit(binding.base_url)[:2]:
        summary = binding.site.summary(message=f"it names another address, {urlsplit(url).hostname}")
        raise ApiError(summary, blocker="address", remedy="A key goes to its own service's address alone.")
    for may_renew in (True, False):
        cancel.check()
        if not isinstance(body, bytes | None):
            body.seek(0)
        auth = binding.auth(cancel)
        request = binding.signed(auth, method, url, headers, body, cancel)
        if (deadline := (timeouts := request.timeouts).deadline) and isinstance(body, bytes | None):
            # A file may take longer to go up or down than any completion, so the deadline limits only silence.
            request.timeouts = replace(
                timeouts, header=min(timeouts.header, deadline), read=min(timeouts.read, deadline)
            )
        try:
            response = binding.transport.send(request)
        except OSError as error:
            failure = explain(binding, request, {}, error)
        else:
            if response.status < 300:
                return SideResponse(binding, request, response)
            with response:
                failure = refusal(binding, request, response, error_text(response, request))
        cancel.check()
        if not (may_renew and blames_credential(failure) and auth.renew(cancel)):
            break
    raise failure
