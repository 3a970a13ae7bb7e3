"""The id by which a vendor's support knows a request."""

from collections.abc import Mapping

HEADERS = (
    "x-request-id",  # OpenAI, and most that copy it
    "request-id",  # Anthropic
    "x-amzn-requestid",
    "apim-request-id",  # Azure
    "mistral-correlation-id",
    "x-ds-trace-id",  # DeepSeek
)


def request_id_in(headers: Mapping[str, str]) -> str | None:
    for name in HEADERS:
        if name in headers:
            return headers[name][:200] or None
    return None
