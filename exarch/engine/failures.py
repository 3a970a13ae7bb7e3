"""From what went wrong with a request to a typed error that holds none of its secrets."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from exarch._util import jsonio
from exarch.engine.binding import Binding
from exarch.engine.events import BrokenOff, Malformed
from exarch.errors import ApiError, ProviderError
from exarch.transport.base import HttpRequest, HttpResponse
from exarch.wire.decoder import ErrorFrame

LARGEST_ERROR_BODY = 1024 * 1024
_ERROR_BODY_PATIENCE = 10.0


def error_text(response: HttpResponse, request: HttpRequest) -> str:
    data = bytearray()
    with suppress(OSError):  # the status still stands, and so does what has come
        response.read_into(data, LARGEST_ERROR_BODY, min(_ERROR_BODY_PATIENCE, request.timeouts.read))
    return request.redact(data.decode(errors="replace"))


def refusal(binding: Binding, request: HttpRequest, response: HttpResponse, text: str) -> ProviderError:
    """For a response whose status is not a success."""
    headers = redacted_headers(response.headers, request)
    return binding.judge(response.status, headers, jsonio.decode_or_text(text), request.body, request.cancel)


def explain(binding: Binding, request: HttpRequest, headers: Mapping[str, str], error: Exception) -> ProviderError:
    """For a connection or a stream that failed."""
    from exarch.faults.fault import Fault
    from exarch.faults.verdict import verdict

    site, headers = binding.site, redacted_headers(headers, request)
    if isinstance(error, ErrorFrame):
        return binding.judge(None, headers, _redacted(error.args[0], request), request.body, request.cancel)
    if isinstance(error, BrokenOff):
        return verdict(Fault.Transport("broken", str(error) or "the stream ended before the reply did"), site, 0)
    if not isinstance(error, Malformed):
        return verdict(Fault.of_connection(error), site, 0)
    summary = site.summary(message=f"the response is not a reply on this wire: {error}")
    if error.body is None:
        return ApiError(summary, remedy=f"Check that {site.url} speaks this protocol.", headers=headers)
    body = _redacted(error.body, request)
    return ApiError(summary, remedy=site.address_remedy, blocker="address", headers=headers, body=body)


def blames_credential(failure: ProviderError) -> bool:
    """Whether a fresh one might be taken. AWS tells of an expired token under a 403."""
    return failure.status == 401 or (failure.status == 403 and "expired" in failure.summary.lower())


def redacted_headers(headers: Mapping[str, str], request: HttpRequest) -> dict[str, str]:
    return {name: request.redact(value) for name, value in headers.items()}


def _redacted(body: Any, request: HttpRequest) -> Any:
    return jsonio.decode_or_text(request.redact(jsonio.encode(body).decode()))
