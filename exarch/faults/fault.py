"""The one walk from any exception down to what really happened."""

from __future__ import annotations

import http.client
import socket
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from exarch import jsonio
from exarch.errors import ProviderError

TransportKind = Literal["certificate", "tls", "refused", "dns", "timeout", "broken"]

_LONGEST_CHAIN = 64
# Named rather than imported: httpx and aiohttp are litellm's, and need not be loaded.
_TRANSPORT_CLASSES = {
    "requests": {"ConnectionError", "ChunkedEncodingError", "ContentDecodingError", "Timeout"},
    "urllib3": {"ProtocolError", "TimeoutError", "DecodeError", "SSLError", "ProxyError", "ClosedPoolError"},
    "httpx": {"NetworkError", "TimeoutException", "RemoteProtocolError", "ProxyError", "DecodingError"},
    "aiohttp": {"ClientConnectionError", "ClientPayloadError"},
    "openai": {"APIConnectionError"},
}
_SOCKET_FAULTS: tuple[tuple[TransportKind, type[BaseException] | tuple[type[BaseException], ...]], ...] = (
    ("certificate", ssl.SSLCertVerificationError),
    ("refused", ConnectionRefusedError),
    ("dns", socket.gaierror),
    ("timeout", TimeoutError),
    ("broken", (ConnectionError, ssl.SSLEOFError, ssl.SSLZeroReturnError, http.client.IncompleteRead)),
)


class Fault:
    """A failure reduced to one of three leaves: `Response`, `Transport` or `Terminal`."""

    Response: ClassVar[type[Response]]
    Transport: ClassVar[type[Transport]]
    Terminal: ClassVar[type[Terminal]]

    @staticmethod
    def of(error: BaseException, *, outside: BaseException | None = None) -> Leaf:
        """Walk litellm's exceptions, their causes and requests' exceptions. It never raises.

        A real response outranks a broken connection, and both outrank a status that litellm chose.
        `outside` is an exception that the caller was already handling, which Python chains on but is no cause.
        """
        chain = _chain(error, outside)
        for read in (_real_response, _transport, _stated_status):
            if leaf := read(chain):
                return leaf
        return Terminal(type(chain[-1]).__name__)


@dataclass(frozen=True)
class Response(Fault):
    """The service answered with an error. `status` is None for an error inside a stream that began well."""

    status: int | None
    headers: Mapping[str, str] = field(default_factory=dict)
    """Names are in lower case."""
    body: Any = None
    """Parsed JSON, or else text."""


@dataclass(frozen=True)
class Transport(Fault):
    """The connection failed, with no answer to read."""

    kind: TransportKind
    detail: str


@dataclass(frozen=True)
class Terminal(Fault):
    """Nothing here says that another attempt could work."""

    detail: str


Fault.Response, Fault.Transport, Fault.Terminal = Response, Transport, Terminal


Leaf = Response | Transport | Terminal


def _attribute(owner: object, name: str) -> Any:
    try:
        return getattr(owner, name, None)
    except Exception:  # such as the body of a response that was never read
        return None


def _chain(error: BaseException, outside: BaseException | None) -> list[BaseException]:
    """`error` and all that led to it, outermost first."""
    chain = [error]
    for link in chain:
        named = (_attribute(link, name) for name in ("original_exception", "reason", "__cause__", "__context__"))
        for inner in (*named, *link.args):
            is_new = isinstance(inner, BaseException) and all(inner is not seen for seen in (outside, *chain))
            if is_new and len(chain) < _LONGEST_CHAIN:
                chain.append(inner)
    return chain


def _package(kind: type) -> str:
    return kind.__module__.partition(".")[0].rstrip("2")  # httpx2 is httpx's successor


def _is_status(value: object) -> bool:
    return isinstance(value, int) and 300 <= value <= 599


def _response(status: int | None, headers: Any, body: Any) -> Response:
    try:
        lowered = {str(name).lower(): str(value) for name, value in headers.items()}
    except Exception:
        lowered = {}
    lowered.pop("set-cookie", None)
    return Response(status, lowered, jsonio.decode_or_text(body) if isinstance(body, bytes | str) else body)


def _real_response(chain: list[BaseException]) -> Response | None:
    if isinstance(ours := chain[0], ProviderError) and (ours.status or ours.body):
        return Response(ours.status, ours.headers, ours.body)
    for link in reversed(chain):
        names = {kind.__name__ for kind in type(link).__mro__}
        # litellm's own exceptions carry a response that it made up, except for its wrapper of httpx's.
        if _package(type(link)) == "litellm" and "HTTPStatusError" not in names:
            continue
        response = _attribute(link, "response")
        if _is_status(status := _attribute(response, "status_code")):
            body = _attribute(response, "content") or _attribute(link, "text") or _attribute(link, "body")
            return _response(status, _attribute(response, "headers"), body)
    return None


def _transport(chain: list[BaseException]) -> Transport | None:
    for kind, classes in _SOCKET_FAULTS:
        for link in reversed(chain):
            if isinstance(link, classes):
                return Transport(kind, _words(link))
    for link in reversed(chain):
        if isinstance(link, ssl.SSLError) and _attribute(link, "reason") in (
            "WRONG_VERSION_NUMBER",
            "UNSUPPORTED_PROTOCOL",
        ):
            return Transport("tls", _words(link))
    for link in chain:
        kinds = type(link).__mro__
        if _package(kinds[0]) != "litellm" and any(
            k.__name__ in _TRANSPORT_CLASSES.get(_package(k), ()) for k in kinds
        ):
            return Transport("timeout" if "Timeout" in kinds[0].__name__ else "broken", _words(chain[-1]))
    return None


def _words(error: BaseException) -> str:
    """The system's own words. `str(error)` may quote a URL or a header, so it is never used."""
    for name in ("verify_message", "strerror"):
        if isinstance(words := _attribute(error, name), str):
            return words
    return type(error).__name__


def _stated_status(chain: list[BaseException]) -> Response | None:
    # Where litellm wrapped a stranger's exception, the status on top is its own guess.
    link = chain[-1]
    status, body = _attribute(link, "status_code"), _attribute(link, "body")
    if _is_status(status) and not _attribute(link, "status_code_is_synthesized"):
        headers = _attribute(link, "headers") or _attribute(link, "litellm_response_headers")
        return _response(status, headers, body or _attribute(link, "message"))
    if isinstance(body, dict):  # an error frame
        return _response(None, {}, body)
    return None
