"""The way to one server: its proxy, its trusted CAs and its pooled connections."""

from __future__ import annotations

import http.client
import os
import ssl
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter

from exarch._util.threads import reset_after_fork
from exarch._util.version import VERSION
from exarch.errors import ConfigError
from exarch.transport.cancellation import Line
from exarch.transport.cassette import interceptor, tapes
from exarch.transport.pool import POOL_CLASSES, HTTPPool, sending
from exarch.transport.sockets import SecureSocket
from exarch.types.cancel import Cancel
from exarch.types.settings import Timeouts

NETWORK_ERRORS = (OSError, urllib3.exceptions.HTTPError, http.client.HTTPException)
"""What a connection can raise. requests' own exceptions are OSErrors."""

_POOL_SIZE = 256
_CHUNK = 65536
_CA_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR")
_PROXY_VARIABLES = tuple(
    spell(f"{kind}_proxy") for kind in ("http", "https", "all", "no") for spell in (str.lower, str.upper)
)
_BASE_HEADERS = {"User-Agent": f"exarch/{VERSION}"}


class Answer:
    """A response whose body is read as it arrives. Closing it early closes the socket."""

    __slots__ = ("_line", "_raw", "_source", "headers", "status")

    def __init__(self, raw: Any, line: Line) -> None:
        self._raw = raw
        self._line = line
        self.status: int = raw.status
        self.headers: dict[str, str] = {name.lower(): value for name, value in raw.headers.items()}
        self.headers.pop("set-cookie", None)
        raw.decode_content = True
        # For plain chunks, urllib3 only passes on what http.client has read, at four times the cost.
        inner = raw._original_response
        is_plain = type(inner) is http.client.HTTPResponse and inner.chunked and "content-encoding" not in self.headers
        self._source = inner if is_plain else raw

    def read(self) -> bytes:
        """Whatever has arrived, or b"" at the end."""
        try:
            chunk: bytes = self._source.read1(_CHUNK)
        except (OSError, http.client.HTTPException) as error:
            raise urllib3.exceptions.ProtocolError(f"Connection broken: {error!r}") from error
        if not chunk:
            self._raw.release_conn()
        return chunk

    def read_up_to(self, limit: int, seconds: float) -> bytes:
        """The body, stopping a little past `limit` bytes or `seconds`, since it may never end."""
        body = bytearray()
        self.read_into(body, limit, seconds)
        return bytes(body)

    def read_into(self, body: bytearray, limit: int, seconds: float) -> None:
        give_up = time.monotonic() + seconds
        self.set_timeout(seconds)
        while len(body) <= limit and time.monotonic() < give_up and (chunk := self.read()):
            body += chunk

    def set_timeout(self, seconds: float) -> None:
        self._line.set_timeout(seconds)

    def __enter__(self) -> Answer:
        return self

    def __exit__(self, *_: object) -> None:
        self._line.cut()  # closing alone tells the server nothing while a forked child has the socket too
        self._line.release()
        self._raw.close()  # leaves alone a connection that went back to the pool at the body's end
        self._raw.release_conn()


class Route(HTTPAdapter):
    """A requests adapter for one origin. With no Session there are no redirects, cookies or `.netrc`."""

    def __init__(self, origin: str, proxy: str | None, ca: str | None) -> None:
        self._origin = origin
        self._proxies = {"all": proxy} if proxy else {}
        self._ca = ca
        self._pool: Any = None
        super().__init__(pool_maxsize=_POOL_SIZE)
        reset_after_fork(self)

    @staticmethod
    def to(url: str, *, direct: bool = False) -> Route:
        """The shared route to `url` under the present proxy and CA variables. `direct` ignores proxies."""
        return _route(url, direct, tuple(map(os.environ.get, _CA_VARIABLES + _PROXY_VARIABLES)))

    def open(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes | None, timeouts: Timeouts, cancel: Cancel
    ) -> Answer:
        if tapes:
            return tapes[-1](
                method, url, headers, body, lambda: self._open(method, url, headers, body, timeouts, cancel)
            )
        return self._open(method, url, headers, body, timeouts, cancel)

    def _open(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes | None, timeouts: Timeouts, cancel: Cancel
    ) -> Answer:
        request = requests.PreparedRequest()
        request.method, request.url, request.body = method, url, body
        length = {} if body is None else {"Content-Length": str(len(body))}
        request.headers = {**_BASE_HEADERS, **headers, **length}  # type: ignore[assignment]
        line = sending.line = Line(cancel, timeouts.header, len(body or b""))
        try:
            response = self.send(
                request, stream=True, timeout=(timeouts.connect, timeouts.header), proxies=self._proxies
            )
            line.set_timeout(timeouts.read)
            return Answer(response, line)
        except BaseException:
            line.cut()
            line.release()
            raise

    def dial_ahead(self, timeouts: Timeouts, cancel: Cancel) -> None:
        """Connect now, for a request that is about to come. That request reports any failure."""
        if self._proxies or interceptor():
            return
        line = sending.line = Line(cancel, timeouts.header)
        try:
            with suppress(*NETWORK_ERRORS):
                pool: HTTPPool = self.get_connection_with_tls_context(requests.PreparedRequest(), True)
                pool.dial_ahead(timeouts.connect)
        finally:
            line.release()

    def after_fork(self) -> None:
        self._pool = None
        super().__init__(pool_maxsize=_POOL_SIZE)

    # What follows spares each request the work that is the same for all of them.

    def get_connection_with_tls_context(self, request: Any, verify: Any, proxies: Any = None, cert: Any = None) -> Any:
        if self._pool is None:
            proxy = self._proxies.get("all")
            secure_proxy = {"proxy_ssl_context": _tls_context(self._ca)} if proxy and proxy.startswith("https:") else {}
            manager = self.proxy_manager_for(proxy, **secure_proxy) if proxy else self.poolmanager
            manager.pool_classes_by_scheme = POOL_CLASSES
            tls = {"ssl_context": _tls_context(self._ca)} if self._origin.startswith("https:") else {}
            self._pool = manager.connection_from_url(self._origin, pool_kwargs=tls)
        return self._pool

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        """The pool's TLS context verifies, without loading the CAs again for each connection."""

    def request_url(self, request: Any, proxies: Any) -> str:
        return super().request_url(request, proxies) if proxies else str(request.url[len(self._origin) :])

    def build_response(self, req: Any, resp: Any) -> Any:
        return resp


@lru_cache(maxsize=256)
def _route(url: str, direct: bool, settings: tuple[str | None, ...]) -> Route:
    address = urlsplit(url)
    proxy = None if direct else _proxy_for(url)
    ca = next(filter(None, settings[: len(_CA_VARIABLES)]), None)
    return _shared_route(f"{address.scheme}://{address.netloc}", proxy, ca)


def _proxy_for(url: str) -> str | None:
    if not (proxy := requests.utils.select_proxy(url, requests.utils.get_environ_proxies(url))):
        return None
    with suppress(ValueError):
        address = urllib3.util.parse_url(proxy.strip() if "://" in proxy else f"http://{proxy.strip()}")
        if address.scheme in ("http", "https") and address.host:
            return address.url
    # It is not quoted, since it may hold a password.
    raise ConfigError(
        "The proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is not an http:// or https:// address, and SOCKS is not "
        f"supported. Correct it, or add {urlsplit(url).hostname} to NO_PROXY."
    )


_shared_route = lru_cache(maxsize=64)(Route)


@lru_cache(maxsize=8)
def _tls_context(ca: str | None) -> ssl.SSLContext:
    context = urllib3.util.create_urllib3_context()
    context.sslsocket_class = SecureSocket
    try:
        context.load_verify_locations(
            **{"capath" if ca and os.path.isdir(ca) else "cafile": ca or requests.utils.DEFAULT_CA_BUNDLE_PATH}
        )
    except OSError as error:
        variables = ", ".join(_CA_VARIABLES)
        raise ConfigError(f"Cannot load CA certificates from {ca}: {error.strerror}. Check {variables}.") from None
    return context
