"""Errors that are instances of litellm's class for a failure, and of exarch's."""

import re
from functools import cache
from typing import Any

import httpx
from litellm import exceptions

from exarch._util import jsonio
from exarch.errors import (
    ConfigError,
    ContextOverflowError,
    ExarchError,
    ProviderError,
    RefusedError,
    TransientError,
    TruncatedError,
)
from exarch.wire.adapter import UnsupportedOptionError

_BY_STATUS = {
    401: "AuthenticationError",
    402: "PaymentRequiredError",
    403: "PermissionDeniedError",
    404: "NotFoundError",
    408: "Timeout",
    422: "UnprocessableEntityError",
    429: "RateLimitError",
    502: "BadGatewayError",
    503: "ServiceUnavailableError",
    504: "Timeout",
}
_ALSO = {"UnprocessableEntityError": "BadRequestError"}
"""litellm gives either, depending on the service."""
_CONTENT_POLICY = re.compile(r"content[_ ](?:policy|filter|management)|safety system", re.IGNORECASE)
_REQUEST = httpx.Request("POST", "/")


class NoCredential(ConfigError):
    pass


class NoSuchModel(ConfigError):
    pass


class _Both(Exception):
    """What neither class can do for the pair, since each makes copies through its own `__init__`."""

    _kinds: tuple[str, type[ExarchError]]

    def __reduce__(self) -> tuple[Any, ...]:
        plain = {name: value for name, value in vars(self).items() if name not in ("request", "response")}
        return _built, (*self._kinds, plain)

    def detached(self) -> Any:
        rebuild, (name, ours, facts) = self.__reduce__()
        return rebuild(name, ours, facts | {"reply": None})


@cache
def _class_of(name: str, ours: type[ExarchError]) -> type[_Both]:
    theirs = [getattr(exceptions, each, exceptions.BadRequestError) for each in (name, _ALSO.get(name)) if each]
    return type(name, (_Both, *theirs, ours), {"_kinds": (name, ours), "__module__": "exarch.litellm"})


def _built(name: str, ours: Any, facts: dict[str, Any]) -> Exception:
    error = (kind := _class_of(name, ours)).__new__(kind, facts["message"])
    body = facts.get("body")
    content = body.encode(errors="replace") if isinstance(body, str) else b"" if body is None else jsonio.encode(body)
    response = httpx.Response(facts["status_code"], content=content, request=_REQUEST)
    response.headers = httpx.Headers(facts.get("headers"), encoding="utf-8")
    vars(error).update(facts, request=_REQUEST, response=response)
    return error


def for_litellm(error: ExarchError, model: str, service: str | None) -> Exception:
    if isinstance(error, _Both):
        return error
    name = _name_for(error)
    usual = next((status for status, each in _BY_STATUS.items() if each == name), 400)
    usual = {"InternalServerError": 500, "APIConnectionError": 500, "MidStreamFallbackError": 503}.get(name, usual)
    status, body = getattr(error, "status", None) or 0, getattr(error, "body", None)
    facts = {
        **dict.fromkeys(("body", "litellm_debug_info", "max_retries", "num_retries", "provider_specific_fields")),
        **{field: jsonio.dig(body, "error", field) for field in ("code", "param", "type")},
        "status_code": status if status >= 400 else usual,
        "message": f"litellm.{name}: {error}",
        "model": model,
        "llm_provider": service,
        "litellm_response_headers": getattr(error, "headers", None),
    }
    if name == "RateLimitError":
        facts |= {"category": "vendor_rate_limit", "rate_limit_type": None, "detail": facts["message"]}
    if name == "MidStreamFallbackError":
        text = error.reply.text if error.reply else ""
        facts |= {"generated_content": text, "is_pre_first_chunk": not text, "original_exception": None}
    return _built(name, type(error), facts | vars(error))


def _name_for(error: ExarchError) -> str:
    match error:
        case NoCredential():
            return "AuthenticationError"
        case NoSuchModel():
            return "NotFoundError"
        case ContextOverflowError():
            return "ContextWindowExceededError"
        case RefusedError():
            return "RateLimitError"
        case TruncatedError():
            return "MidStreamFallbackError"
        case TransientError() if error.connection or error.status is None:
            timed_out = error.connection[0] == "timeout" if error.connection else "deadline" in error.summary
            return "Timeout" if timed_out else "APIConnectionError" if error.connection else "InternalServerError"
        case TransientError():
            return _BY_STATUS.get(error.status or 0, "InternalServerError")
        case ProviderError() if _CONTENT_POLICY.search(error.summary):
            return "ContentPolicyViolationError"
        case ProviderError() if getattr(error, "blocker", None) == "credentials" and error.status != 403:
            return "AuthenticationError"
        case ProviderError():
            return _BY_STATUS.get(error.status or 0, "APIConnectionError" if error.connection else "BadRequestError")
        case UnsupportedOptionError():
            return "UnsupportedParamsError"
        case _:
            return "BadRequestError"
