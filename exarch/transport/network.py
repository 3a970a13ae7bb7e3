"""The transport that really sends. requests is loaded with its first request."""

from collections.abc import Callable
from functools import cache

from exarch._util.collector import collector_paused
from exarch.transport.base import HttpRequest, HttpResponse, Recipient, Transport
from exarch.transport.plain_vcrpy import VCRPY


class Network(Transport):
    """Pooled HTTP, under the proxy and CA variables as they are when a provider connects."""

    def send(self, request: HttpRequest) -> HttpResponse:
        return _router()(request.url).send(request)

    def bound_to(self, recipient: Recipient) -> Transport:
        return _router()(recipient.url)

    @property
    def recording(self) -> object | None:
        return VCRPY.cassette()


@cache
def _router() -> Callable[[str], Transport]:
    with collector_paused():
        from exarch.transport.route import route_to
    return route_to
