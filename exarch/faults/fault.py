"""The one walk from any exception down to what really happened."""

import http.client
import socket
import ssl
import traceback
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from types import FrameType
from typing import Any, ClassVar, Literal, cast

from exarch._util import jsonio
from exarch.errors import ExarchError, ProviderError
from exarch.types.secret import Secret

TransportKind = Literal["certificate", "tls", "refused", "dns", "timeout", "broken", "proxy"]

_LONGEST_CHAIN = 64
# Named rather than imported: httpx and aiohttp are litellm's, and need not be loaded.
_TRANSPORT_CLASSES = {
    "requests": {"ConnectionError", "ChunkedEncodingError", "ContentDecodingError", "Timeout"},
    "urllib3": {"ProtocolError", "TimeoutError", "DecodeError", "SSLError", "ProxyError", "ClosedPoolError"},
    "httpx": {"NetworkError", "TimeoutException", "RemoteProtocolError", "ProxyError", "DecodingError"},
    "aiohttp": {"ClientConnectionError", "ClientPayloadError"},
    "openai": {"APIConnectionError"},
}
_CLIENT_PACKAGES = {
    *_TRANSPORT_CLASSES, "exarch", "litellm", "httpcore", "h11", "anyio", "tenacity",
    "asyncio", "contextlib", "http", "json", "socket", "ssl",
}  # fmt: skip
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
    def of(error: BaseException) -> Leaf:
        """Walk litellm's exceptions, their causes and requests' exceptions. It never raises.

        A real response outranks a broken connection, and both outrank a status that litellm chose.
        """
        for read in (_our_own, _real_response, _transport, _stated_status):
            with suppress(Exception):  # a stranger's exception can have anything in its attributes
                if leaf := read(_chain(error)):
                    return leaf
        return Terminal(type(error).__name__)

    @staticmethod
    def of_connection(error: BaseException) -> Leaf:
        """What a transport's own exception means, whatever else the program was handling when it was raised."""
        chain = _chain(error, contexts=False)
        return _transport(chain) or Transport("broken", _words(chain[-1]))


@dataclass(frozen=True)
class Response(Fault):
    """The service answered with an error. `status` is None for an error inside a stream that began well."""

    status: int | None
    headers: Mapping[str, str] = field(default_factory=dict)
    """Names are in lower case."""
    body: Any = field(default=None, repr=False)
    """Parsed JSON, or else text. Another client's error may have in it a key that nobody can now recognise."""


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


def _chain(error: BaseException, *, contexts: bool = True) -> list[BaseException]:
    """`error` and all that led to it, outermost first."""
    chain = [error]
    for link in chain:
        named = (_attribute(link, name) for name in ("original_exception", "reason", "__cause__"))
        for inner in (*named, contexts and _context(link), *link.args):
            is_new = all(inner is not seen for seen in chain)
            if isinstance(inner, BaseException) and is_new and len(chain) < _LONGEST_CHAIN:
                chain.append(inner)
    return chain


def _context(error: BaseException) -> BaseException | None:
    """Python also chains on a failure that the program was handling when it made this call, as a fallback does."""
    context = error.__context__
    if isinstance(context, ExarchError):  # nothing that exarch calls ever handles one
        return None
    if context is None or not (context.__traceback__ and error.__traceback__):
        return context
    *_, (raised_in, _) = traceback.walk_tb(error.__traceback__)
    return None if _is_clients(raised_in) and not _is_clients(context.__traceback__.tb_frame) else context


def _is_clients(frame: FrameType) -> bool:
    return _package(frame.f_globals.get("__name__")) in _CLIENT_PACKAGES


def _package(module: object) -> str:
    return str(module).partition(".")[0].rstrip("2")  # httpx2 is httpx's successor


def _is_litellms(error: BaseException) -> bool:
    return _package(type(error).__module__) == "litellm"


def _is_status(value: object) -> bool:
    return isinstance(value, int) and 300 <= value <= 599


def _response(status: int | None, headers: Any, body: Any) -> Response:
    try:
        lowered = {str(name).lower(): str(value) for name, value in headers.items()}
    except Exception:
        lowered = {}
    lowered.pop("set-cookie", None)
    return Response(status, lowered, jsonio.decode_or_text(body) if isinstance(body, bytes | str) else body)


def _our_own(chain: list[BaseException]) -> Leaf | None:
    ours = next((link for link in chain if isinstance(link, ExarchError)), None)
    if isinstance(ours, ProviderError):
        if ours.connection:
            return Transport(cast("TransportKind", ours.connection[0]), ours.connection[1])
        if ours.status or ours.body:
            return Response(ours.status, ours.headers, ours.body)
    return None if ours is None else Terminal(type(ours).__name__)


def _real_response(chain: list[BaseException]) -> Response | None:
    for link in reversed(chain):
        names = {kind.__name__ for kind in type(link).__mro__}
        # litellm's own exceptions carry a response that it made up, except for its wrapper of httpx's.
        if _is_litellms(link) and "HTTPStatusError" not in names:
            continue
        response = _attribute(link, "response")
        if _is_status(status := _attribute(response, "status_code")):
            body = _attribute(response, "content") or _attribute(link, "text") or _attribute(link, "body")
            return _response(status, _attribute(response, "headers"), _without_key(body, response))
    return None


def _without_key(body: Any, response: object) -> Any:
    """Servers echo a key that they refuse."""
    if isinstance(body, bytes):
        body = body.decode(errors="replace")
    sent = _attribute(_attribute(response, "request"), "headers")
    if isinstance(body, str) and isinstance(sent, Mapping):
        for name in ("authorization", "x-api-key", "x-goog-api-key", "api-key"):
            body = Secret(str(sent.get(name, "")).removeprefix("Bearer ")).redact(body)
    return body


def _transport(chain: list[BaseException]) -> Transport | None:
    at_proxy = any(type(link).__name__ == "ProxyError" for link in chain)
    for kind, classes in _SOCKET_FAULTS:
        for link in reversed(chain):
            if isinstance(link, classes):
                return Transport("proxy" if at_proxy and kind != "certificate" else kind, _words(link))
    for link in reversed(chain):
        if isinstance(link, ssl.SSLError) and _attribute(link, "reason") in (
            "WRONG_VERSION_NUMBER",
            "UNSUPPORTED_PROTOCOL",
        ):
            return Transport("tls", _words(link))
    if at_proxy:
        return Transport("proxy", "it did not open a tunnel")
    for link in chain:
        kinds = type(link).__mro__
        if not _is_litellms(link) and any(
            k.__name__ in _TRANSPORT_CLASSES.get(_package(k.__module__), ()) for k in kinds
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
    if status == 500 and any(map(_is_litellms, chain[:-1])):
        # A real 500 has its response in the chain. This one stands in for an error frame's, or for a 200's.
        mid_stream = any(type(outer).__name__ == "MidStreamFallbackError" for outer in chain)
        return _response(None, {}, body or _attribute(link, "message")) if mid_stream else None
    if _is_status(status) and not _attribute(link, "status_code_is_synthesized"):
        headers = _attribute(link, "headers") or _attribute(link, "litellm_response_headers")
        return _response(status, headers, body or _attribute(link, "message"))
    if isinstance(body, dict):  # an error frame
        return _response(None, {}, body)
    return None
