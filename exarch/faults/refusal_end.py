"""When a refusal ends, in every convention that vendors use. Instants are epoch seconds."""

import re
from collections.abc import Mapping
from datetime import datetime, timedelta

from exarch.faults.complaint import Complaint
from exarch.faults.reset import DURATION, buckets, moment, number_in, skew_of

_WAIT_IN_TEXT = re.compile(
    r"(?:(?:again|retry|retrying|resets?|available|renews?|refresh(?:es)?)[ -](?:in|after)|wait(?: for)?):? "
    r"(?:about |approximately |at least |another |~)?"
    rf"({DURATION})"
)
_INSTANT_IN_TEXT = re.compile(
    r"(?:access|resets?|renews?|again|retry|until)(?: on| at| after)?:? "
    r"(\d{4}-\d\d-\d\d)(?: at |t| )(\d\d:\d\d(?::\d\d)?)"
    r"(?:\.\d+)? ?(utc(?![+-])|gmt(?![+-])|z\b|[+-]\d\d:?\d\d)"
)

_A_UNIT = re.compile(r"\b(?:an?|one) (?=second|minute|hour|day)")
_IETF_WAIT = re.compile(r"\b(?:r|remaining)=0[;,] ?(?:t|reset)=(\d{1,9})")
# Without case or underscores, the most exact first.
_RESET_FIELDS = (
    "resetsinseconds", "resetinseconds", "resetafterseconds", "resetsat", "quotaresetdelay", "retrydelay",
    "retryafterseconds", "retryafter", "resetat", "resettime", "quotaresettimestamp",
)  # fmt: skip


def named_wait(headers: Mapping[str, str], now: float) -> float | None:
    """The instant in `retry-after-ms` or `retry-after`."""
    milliseconds = number_in(headers.get("retry-after-ms") or headers.get("x-ms-retry-after-ms"))
    coarse = moment(headers.get("retry-after") or headers.get("x-retry-after"), now, skew_of(headers, now))
    if milliseconds is None or (coarse and not milliseconds):  # Azure has sent 0 beside a real wait
        return coarse
    return moment(milliseconds / 1000, now)


def resets_at(headers: Mapping[str, str], complaint: Complaint, now: float) -> float | None:
    """When a refusal ends, from its most exact statement."""
    passed_on = complaint.field("headers")  # a router repeats its own in the body
    if isinstance(passed_on, dict):
        headers = {str(name).lower(): str(value) for name, value in passed_on.items()} | dict(headers)
    if any("perday" in str(node.get("quotaId", "")).lower() for node in complaint.objects):
        return _next_pacific_midnight(now)  # Gemini's retryDelay understates a daily quota
    return (
        named_wait(headers, now)
        or _in_fields(complaint, now)
        or _in_text(complaint.text, now)
        or _in_buckets({name.replace("rate-limit", "ratelimit"): value for name, value in headers.items()}, now)
    )


def _in_fields(complaint: Complaint, now: float) -> float | None:
    fields = {
        str(key).lower().replace("_", ""): value for node in complaint.objects[::-1] for key, value in node.items()
    }
    if milliseconds := number_in(fields.get("retryafterms")):
        return moment(milliseconds / 1000, now)
    return next(filter(None, (moment(fields.get(name), now) for name in _RESET_FIELDS)), None)


def _in_text(text: str, now: float) -> float | None:
    if wait := _WAIT_IN_TEXT.search(_A_UNIT.sub("1 ", text)):
        return moment(wait[1].removesuffix("and ").strip(", "), now)
    if date := _INSTANT_IN_TEXT.search(text):
        return moment(f"{date[1]}T{date[2]}{'Z' if date[3].isalpha() else date[3]}", now)
    return None


def _in_buckets(headers: Mapping[str, str], now: float) -> float | None:
    if waits := _IETF_WAIT.findall(headers.get("ratelimit", "")):
        return moment(max(map(int, waits)), now)
    # Every bucket states a reset, but only a spent one explains a refusal.
    stated = buckets(headers, now)
    spent = [bucket.resets_at for bucket in stated if bucket.remaining == 0 and bucket.resets_at]
    if spent or stated:
        return max(spent, default=None)
    lone = (value for name, value in headers.items() if "ratelimit" in name and "reset" in name and value != "0")
    return min(filter(None, (moment(value, now) for value in lone)), default=None)


def _next_pacific_midnight(now: float) -> float:
    from zoneinfo import ZoneInfo

    tomorrow = datetime.fromtimestamp(now, ZoneInfo("America/Los_Angeles")) + timedelta(days=1)
    return tomorrow.replace(hour=0, minute=0, second=0, microsecond=0).timestamp()
