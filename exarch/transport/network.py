"""The transport that really sends. requests is loaded with its first request."""

from exarch.transport.base import HttpRequest, HttpResponse, Recipient, Transport
from exarch.transport.plain_vcrpy import VCRPY


class Network(Transport):
    """Pooled HTTP, under the proxy and CA variables as they are when a provider connects."""

    def send(self, request: HttpRequest) -> HttpResponse:
        from exarch.transport.route import route_to

        return route_to(request.url).send(request)

    def bound_to(self, recipient: Recipient) -> Transport:
        from exarch.transport.route import route_to

        return route_to(recipient.url)

    @property
    def recording(self) -> object | None:
        return VCRPY.cassette()
