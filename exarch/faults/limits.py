"""Telling spent credit from a spent allowance from a passing rate limit. A status alone does not."""

from __future__ import annotations

import re

from exarch.errors import Limit
from exarch.faults.complaint import Complaint

_BILLING_NAMES = re.compile(
    r"billing|credit|arrearage|payment_required|insufficient_(?:quota|balance|funds)|spend_limit_exceeded"
    r"|organization_usage_limit_exceeded|freetieronly|exceeded_current_quota"
    r"|budget_exceeded|insufficient_user_quota|quota_not_enough|overdue|terminal_quota"
)
# Never "quota" or "billing" alone: Gemini's ordinary rate limit mentions both.
_BILLING_WORDS = re.compile(
    r"credit balance is too low|credits (?:are|have been) (?:depleted|exhausted)|used all available credits"
    r"|(?:insufficient|not enough|out of|no remaining) (?:account )?(?:balance|credits?|funds)"
    r"|insufficient [\w ]{1,20} balance|hard billing limit"
    r"|exceeded (?:its|your) (?:monthly )?(?:spending cap|included credits)|no payment method"
    r"|(?:balance|credits?|funds) (?:is |are |has been |have been )?(?:insufficient|too low|exhausted|depleted|used up)"
    r"|(?:have any|requires more|depleted your [^.\n]{0,20}) ?credits|no credits (?:left|remaining)|positive balance"
    r"|budget (?:has been |limit )?(?:exceeded|reached)|(?:credit|key|spend(?:ing)?) limit (?:exceeded|reached)"
    r"|billing hard limit|overdue|in arrears|余额不足|欠费"
)
_ALLOWANCE_NAMES = re.compile(r"usage_?limit|enforced_spend_limit_reached")
_PLAN_LIMIT = r"(?:weekly|monthly|\d.hour|session|plan|subscription) (?:usage |token |request )?(?:limit|quota)"
_ALLOWANCE_WORDS = re.compile(
    r"reached your [^.\n]{0,40}usage limit|usage limit (?:has been |was |is )?(?:reached|exceeded)"
    r"|(?:hit|exceeded) your [^.\n]{0,20}usage limit"
    rf"|{_PLAN_LIMIT} (?:has been |was |is )?(?:reached|exceeded|exhausted|used up)"
    rf"|(?:reached|hit|exceeded|exhausted) (?:your|the) {_PLAN_LIMIT}|使用上限"
)
# Alibaba sends OpenAI's name for spent credit when it means tokens per minute.
_ALIBABA_RATE = re.compile(r"aliyun\.com|alibabacloud\.com|allocated quota exceeded")
_ASKED_AND_ALLOWED = re.compile(r"limit:? (\d{1,12}), requested:? (\d{1,12})")


def is_billing(complaint: Complaint, status: int | None, *, quota_is_rate: bool) -> bool:
    """Waiting will not help: somebody has to pay."""
    if "openrouter_in_flight_budget" in complaint.names:
        return False
    if status is not None and (status >= 500 or status == 408):
        return status == 500 and "insufficient balance" in complaint.text  # MiniMax
    names = complaint.names
    if quota_is_rate or _ALIBABA_RATE.search(complaint.text):
        names = tuple(name for name in names if name != "insufficient_quota")
    no_quota_at_all = "quota exceeded for metric" in complaint.text and re.search(
        r"limit: 0(?![.\d]\d|\d)", complaint.text
    )
    return bool(
        status == 402
        or no_quota_at_all
        or any(map(_BILLING_NAMES.search, names))
        or (_BILLING_WORDS.search(complaint.text) and not _renews(complaint))
    )


def _renews(complaint: Complaint) -> bool:
    return any(map(_ALLOWANCE_NAMES.search, complaint.names)) or "regain access" in complaint.text


def never_fits(complaint: Complaint) -> bool:
    """One request asks for more than the whole rate limit."""
    counts = _ASKED_AND_ALLOWED.search(complaint.text)
    return "request too large for" in complaint.text or bool(counts and int(counts[2]) > int(counts[1]))


def refused_limit(complaint: Complaint, status: int | None) -> Limit | None:
    if status is not None and status >= 500:
        return None
    if _renews(complaint) or _ALLOWANCE_WORDS.search(complaint.text):
        return "allowance"
    return "rate" if status == 429 or "openrouter_in_flight_budget" in complaint.names else None
