"""From a fault to the typed error that a caller sees."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, assert_never
from urllib.parse import urlsplit

from exarch._util.clock import instant, local_time
from exarch._util.text import one_line, span
from exarch.errors import (
    ApiError,
    Blocker,
    ContextOverflowError,
    Limit,
    ProviderError,
    RefusedError,
    TransientError,
)
from exarch.faults import limits, overflow, reset
from exarch.faults.complaint import Complaint
from exarch.faults.fault import Response, Terminal, Transport


def _stem(name: str) -> str:
    """`ThrottlingException` and `throttling_error` are one name."""
    return re.sub(r"[\W_]|(?:error|exception)$", "", name)


# The status that an error inside a stream would have had outside it. An unknown name stays terminal.
_STATUS_OF_NAME = {
    _stem(name): status
    for status, names in {
        401: "authentication_error invalid_api_key unauthenticated subscription_sharing_invalid_user",
        403: "permission_error permission_denied",
        429: "rate_limit_error rate_limit_exceeded rate_limited rate_limit too_many_requests slow_down"
        " resource_exhausted throttling throttling.ratequota throttling.allocationquota throttling.burstrate"
        " limit_requests limit_burst_rate insufficient_quota rate_limit_reached request_limit_exceeded throttled"
        " concurrency_limit_exceeded token_quota_exceeded request_quota_exceeded queue_exceeded",
        503: "api_error server_error internal_error internal_server_error internal overloaded overloaded_error"
        " server_is_overloaded provider_overloaded provider_unavailable service_unavailable service_unavailable_error"
        " unavailable unavailable_error timeout timeout_error request_timeout deadline_exceeded bad_gateway"
        " gateway_timeout insufficient_system_resource subscription_sharing_usage_unavailable"
        " subscription_sharing_user_unavailable server_overloaded engine_overloaded model_overloaded server_busy"
        " capacity_exceeded no_capacity temporarily_unavailable internal_service_error upstream_error"
        " upstream_timeout stream_read_error model_stream_error model_timeout connection_error network_error",
    }.items()
    for name in names.split()
}
_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1|0\.0\.0\.0")


@dataclass(frozen=True)
class Site:
    """Where a fault happened, and what can be done about it there."""

    label: str
    url: str
    model: str | None = None
    key_remedy: str = "Check the key."
    allowance_remedy: str = ""
    quota_is_rate: bool = False

    def summary(self, **facts: object) -> str:
        named = {"service": self.label, "model": self.model, **facts}
        return ", ".join(f"{name}: {one_line(str(value))}" for name, value in named.items() if value)

    @property
    def address_remedy(self) -> str:
        if not re.search(r"/v\d", urlsplit(self.url).path):
            return f"The address {self.url} has no /v1 in it, which most servers need: try {self.url}/v1."
        return f"Check that {self.url} is the API's address, and that it speaks this protocol."


def verdict(fault: Response | Transport | Terminal, site: Site, now: float) -> ProviderError:
    match fault:
        case Response():
            return _answered(fault, site, now)
        case Transport():
            error = _unanswered(fault, site)
            error.connection = (fault.kind, fault.detail)
            return error
        case Terminal():
            return ApiError(site.summary(message=fault.detail))
        case _:
            assert_never(fault)


def refusal_remedy(limit: Limit, resets_at: float | None, site: Site, now: float) -> str:
    what = "This model's rate limit" if limit == "rate" else "This account's allowance"
    if resets_at is None:
        when = f"{what} is spent, and the service did not say until when."
    else:
        when = f"{what} resets at {local_time(instant(resets_at))}, in {span(resets_at - now)}."
    extra = site.allowance_remedy if limit == "allowance" else ""
    return f"{when} Wait, or use another {'model' if limit == 'rate' else 'account'}. {extra}".strip()


def _answered(fault: Response, site: Site, now: float) -> ProviderError:
    complaint = Complaint.read(fault.body)
    in_stream = fault.status is None or fault.status < 300
    named_status = next(filter(None, map(_STATUS_OF_NAME.get, map(_stem, complaint.names))), None)
    status = (complaint.status or named_status) if in_stream else fault.status
    stated = complaint.status if in_stream and complaint.status else fault.status
    summary = site.summary(
        status=stated, type=complaint.type, code=complaint.code, param=complaint.param, message=complaint.message
    )
    facts: dict[str, Any] = {"status": stated, "headers": fault.headers, "body": fault.body}
    server_side = status is not None and (status >= 500 or status in (408, 498))  # 498 is Groq's lack of capacity

    if status != 402 and overflow.is_overflow(complaint):  # a 402's limit is what the credit left would buy
        sent, limit = overflow.counts(complaint)
        remedy = "The request does not fit the model's window. Shorten it, lower max_tokens, or use a larger model."
        return ContextOverflowError(summary, sent=sent, limit=limit, remedy=remedy, **facts)
    if limits.never_fits(complaint):
        return ApiError(summary, remedy="The request is larger than the rate limit itself: shorten it.", **facts)
    if limits.is_billing(complaint, status, quota_is_rate=site.quota_is_rate):
        remedy = "The account has no credit or quota for this. Add some, or use another account."
        return ApiError(summary, blocker="billing", remedy=remedy, **facts)
    if scope := limits.refused_limit(complaint, 429 if status in (400, 403) and named_status == 429 else status):
        at = reset.resets_at(fault.headers, complaint, now)
        remedy = refusal_remedy(scope, at, site, now)
        return RefusedError(summary, limit=scope, resets_at=instant(at) if at else None, remedy=remedy, **facts)
    if server_side:
        at = reset.named_wait(fault.headers, now)
        remedy = "The service is in trouble. Try again later."
        return TransientError(summary, retry_at=instant(at) if at else None, remedy=remedy, **facts)
    blocker, remedy = _terminal_cause(fault, status, complaint, site)
    return ApiError(summary, blocker=blocker, remedy=remedy, **facts)


def _terminal_cause(
    fault: Response, status: int | None, complaint: Complaint, site: Site
) -> tuple[Blocker | None, str]:
    if status == 401 or "api_key_invalid" in complaint.names or "incorrect api key" in complaint.text:
        return "credentials", site.key_remedy
    if status == 403 and not re.search("moderation|flagged|safety|policy|guardrail|guideline", complaint.text):
        return "credentials", f"The account may not do this. {site.key_remedy}"
    if status is not None and 300 <= status < 400:
        host = re.match(r"https?://([\w.:-]+)(?:[/?]|$)", fault.headers.get("location", ""))
        target = host[1] if host else "another address"
        return (
            "address",
            f"The server redirects to {one_line(target)}. A key never follows a redirect: use the final address.",
        )
    if "model_not_found" in complaint.names or (status == 404 and site.model and site.model.lower() in complaint.text):
        return "model", "Run `exarch models` to see what this account serves."
    if status == 407:
        return "address", "The proxy wants a user name and password. Put them in its address, in HTTP_PROXY."
    if status in (404, 405) or "unexpected endpoint" in complaint.text:
        return "address", site.address_remedy
    return None, "Sending the same request again will not help: change what the message names."


def _unanswered(fault: Transport, site: Site) -> ProviderError:
    address = urlsplit(site.url)
    match fault.kind:
        case "certificate":
            summary = site.summary(message=f"the certificate of {address.netloc} cannot be trusted: {fault.detail}")
            remedy = "If it comes from your own CA or a proxy's, name that CA's file in REQUESTS_CA_BUNDLE."
            return ApiError(summary, blocker="address", remedy=remedy)
        case "tls":
            summary = site.summary(message=f"{address.netloc} does not speak TLS: {fault.detail}")
            return ApiError(
                summary, blocker="address", remedy="If it is a plain server, start the address with http://."
            )
        case "refused" if _LOOPBACK.fullmatch(address.hostname or ""):
            message, remedy = f"no server is listening at {address.netloc}", "Start the server, or check the port."
        case "refused" | "dns":
            message, remedy = f"cannot reach {address.netloc}: {fault.detail}", "Check the address, network and proxy."
        case "proxy":
            message = f"cannot reach {address.netloc} through the proxy: {fault.detail}"
            remedy = "Check the address and password in HTTPS_PROXY or HTTP_PROXY, or add this host to NO_PROXY."
        case "timeout":
            message, remedy = f"{address.netloc} timed out", "Try again, or allow longer with timeouts=Timeouts(...)."
        case "broken":
            message, remedy = f"the connection to {address.netloc} broke: {fault.detail}", "Try again."
        case _:
            assert_never(fault.kind)
    return TransientError(site.summary(message=message), remedy=remedy)
