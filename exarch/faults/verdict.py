"""From a fault to the typed error that a caller sees."""

import re
from collections.abc import Callable
from typing import Any, Literal, assert_never
from urllib.parse import urlsplit

from exarch._util.clock import instant
from exarch._util.loopback import is_loopback
from exarch._util.text import one_line
from exarch.errors import ApiError, Blocker, ContextOverflowError, Limit, ProviderError, RefusedError, TransientError
from exarch.faults import phrases, refusal_end
from exarch.faults.complaint import Complaint
from exarch.faults.fault import Response, Terminal, Transport
from exarch.faults.phrases import any_in
from exarch.faults.request_ids import request_id_in
from exarch.faults.site import Site, refusal_remedy

__all__ = ["Meaning", "Site", "refusal_remedy", "verdict"]

Meaning = Literal["overflow", "filtered", "credentials", "model"]
Interpreter = Callable[[Complaint], Meaning | None]
"""Says what a service means by a complaint that its status, codes and known wordings leave open."""

_LEFT_OPEN = (None, 400, 413, 422)
_TRANSIENT = (408, 424, 498)  # 424 is a failure of Bedrock's model, and 498 is Groq's lack of capacity


def _stem(name: str) -> str:
    """`ThrottlingException` and `throttling_error` are one name."""
    return re.sub(r"(?:error|exception)+$", "", re.sub(r"[\W_]", "", name))


_STATUS_OF_CODE = {_stem(code): status for status, codes in phrases.STATUS_OF_CODE.items() for code in codes.split()}


def verdict(
    fault: Response | Transport | Terminal,
    site: Site,
    now: float,
    sent: bytes = b"",
    interpret: Interpreter = lambda complaint: None,
) -> ProviderError:
    """`sent` is the request's body. What the error only repeats from it decides nothing."""
    match fault:
        case Response():
            error_class = fault.headers.get("x-amzn-errortype", "").partition(":")[0]
            complaint = Complaint.read(fault.body, sent, error_class)
            error = _answered(fault, complaint, site, now, interpret)
            stated_id = complaint.field("request_id")
            error.request_id = request_id_in(fault.headers) or (stated_id if isinstance(stated_id, str) else None)
            return error
        case Transport():
            error = _unanswered(fault, site)
            error.connection = (fault.kind, fault.detail)
            return error
        case Terminal():
            return ApiError(site.summary(message=fault.detail))
        case _:
            assert_never(fault)


def _answered(fault: Response, complaint: Complaint, site: Site, now: float, interpret: Interpreter) -> ProviderError:
    status = _true_status(fault, complaint)
    stated = complaint.status if (fault.status or 200) < 300 and complaint.status else fault.status
    summary = site.summary(
        status=stated, type=complaint.type, code=complaint.code, param=complaint.param, message=complaint.message
    )
    facts: dict[str, Any] = {"status": stated, "headers": fault.headers, "body": fault.body}

    if status != 402 and _is_overflow(complaint):  # a 402's limit is what the credit left would buy
        return _overflow(summary, complaint, facts)
    if _never_fits(complaint):
        return ApiError(summary, remedy="The request is larger than the rate limit itself: shorten it.", **facts)
    if _is_billing(complaint, status, site):
        remedy = "The account has no credit or quota for this. Add some, or use another account."
        return ApiError(summary, blocker="billing", remedy=remedy, **facts)
    if limit := _refused_limit(complaint, status):
        at = refusal_end.resets_at(fault.headers, complaint, now)
        remedy = refusal_remedy(limit, at, site, now)
        return RefusedError(summary, limit=limit, resets_at=instant(at) if at else None, remedy=remedy, **facts)
    if status and (status >= 500 or status in _TRANSIENT):
        at = refusal_end.named_wait(fault.headers, now)
        remedy = "The service is in trouble. Try again later."
        return TransientError(summary, retry_at=instant(at) if at else None, remedy=remedy, **facts)
    meaning = _known_meaning(complaint, status, site) or (interpret(complaint) if status in _LEFT_OPEN else None)
    if meaning == "overflow" and not any_in(complaint.text, phrases.NOT_OVERFLOW):
        return _overflow(summary, complaint, facts)
    blocker, remedy = _cause(fault, status, meaning, complaint, site)
    error = ApiError(summary, blocker=blocker, remedy=remedy, **facts)
    error.filtered = meaning == "filtered"
    return error


def _true_status(fault: Response, complaint: Complaint) -> int | None:
    by_code = next(filter(None, (_STATUS_OF_CODE.get(_stem(name)) for name in complaint.names)), None)
    status = (complaint.status or by_code) if (fault.status or 200) < 300 else fault.status
    if by_code == 429 and status in (400, 403):
        return 429
    return 503 if "modelnotreadyexception" in complaint.names else status  # which Bedrock sends as a 429


def _is_overflow(complaint: Complaint) -> bool:
    return any_in(complaint.codes, phrases.OVERFLOW_CODES) or (
        any_in(complaint.text, phrases.OVERFLOW) and not any_in(complaint.text, phrases.NOT_OVERFLOW)
    )


def _overflow(summary: str, complaint: Complaint, facts: dict[str, Any]) -> ContextOverflowError:
    from exarch.faults.token_counts import counts

    sent, limit = counts(complaint)
    remedy = "The request does not fit the model's window. Shorten it, lower max_tokens, or use a larger model."
    return ContextOverflowError(summary, sent=sent, limit=limit, remedy=remedy, **facts)


def _never_fits(complaint: Complaint) -> bool:
    """One request asks for more than the whole rate limit."""
    counts = re.search(r"limit:? (\d{1,12}), requested:? (\d{1,12})", complaint.text)
    return any_in(complaint.text, phrases.LARGER_THAN_THE_LIMIT) or bool(counts and int(counts[2]) > int(counts[1]))


def _is_billing(complaint: Complaint, status: int | None, site: Site) -> bool:
    """Waiting will not help: somebody has to pay."""
    if "openrouter_in_flight_budget" in complaint.names:
        return False
    if status and (status >= 500 or status in _TRANSIENT):
        return status == 500 and "insufficient balance" in complaint.text  # MiniMax
    codes = complaint.codes
    if site.quota_is_rate or any_in(complaint.text, phrases.QUOTA_MEANS_RATE):
        codes = codes.replace("insufficient_quota", "")
    if status == 402 or any_in(codes, phrases.BILLING_CODES):
        return True
    return any_in(complaint.text, phrases.BILLING) and not _renews(complaint)


def _renews(complaint: Complaint) -> bool:
    return any_in(complaint.codes, phrases.ALLOWANCE_CODES) or any_in(complaint.text, phrases.RENEWS)


def _refused_limit(complaint: Complaint, status: int | None) -> Limit | None:
    if status and status >= 500:
        return None
    if _renews(complaint) or any_in(complaint.text, phrases.ALLOWANCE):
        return "allowance"
    return "rate" if status == 429 or "openrouter_in_flight_budget" in complaint.names else None


def _known_meaning(complaint: Complaint, status: int | None, site: Site) -> Meaning | None:
    codes, text = complaint.codes, complaint.text
    if any_in(codes, phrases.FILTER_CODES) or (status == 403 and any_in(text, phrases.FILTERED_UNDER_403)):
        return "filtered"
    if status in (401, 403) or any_in(codes, phrases.BAD_KEY_CODES) or any_in(text, phrases.BAD_KEY):
        return "credentials"
    names_the_model = status == 404 and site.model and site.model.lower() in complaint.message.lower()
    return "model" if names_the_model or any_in(codes, phrases.MODEL_CODES) or any_in(text, phrases.BAD_MODEL) else None


def _cause(
    fault: Response, status: int | None, meaning: Meaning | None, complaint: Complaint, site: Site
) -> tuple[Blocker | None, str]:
    """What would block every other request too, if anything, and the remedy."""
    if meaning == "filtered":
        return None, "The service's content filter blocked the request. Reword it, or use another model."
    if meaning == "credentials":
        return "credentials", f"The account may not do this. {site.key_remedy}" if status == 403 else site.key_remedy
    if meaning == "model":
        return "model", "Run `exarch models` to see what this account serves."
    if status and 300 <= status < 400:
        host = re.match(r"https?://([\w.:-]+)(?:[/?]|$)", fault.headers.get("location", ""))
        target = one_line(host[1]) if host else "another address"
        return "address", f"The server redirects to {target}. A key never follows a redirect: use the final address."
    if status == 407:
        return "address", "The proxy wants a user name and password. Put them in its address, in HTTP_PROXY."
    if status in (404, 405) or any_in(complaint.text, phrases.BAD_ADDRESS):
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
        case "refused" if is_loopback(address.hostname):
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
