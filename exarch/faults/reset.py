"""When a limit lifts, in every convention that vendors use. Instants are epoch seconds."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import lru_cache
from typing import Any

from exarch.faults.complaint import Complaint

_FURTHEST = 400 * 86400.0
_UNITS = {
    "ms": 0.001,
    "milli": 0.001,
    "us": 1e-6,
    "µs": 1e-6,
    "ns": 1e-9,
    "s": 1,
    "m": 60,
    "h": 3600,
    "d": 86400,
    "w": 604800,
}
_PIECE = (
    r"(\d{1,12}(?:\.\d{1,12})?) ?"
    r"(?:(milli)seconds?|(ms|us|µs|ns)|(s)(?:ec(?:ond)?s?)?|(m)(?:in(?:ute)?s?)?|(h)(?:(?:ou)?rs?)?|(d)(?:ays?)?|(w)eeks?)"
    r"(?![a-z])"
)
_PIECES = re.compile(_PIECE)
_DURATION = re.compile(rf"(?:{_PIECE}(?:,? (?:and )?)?){{1,4}}")
_WAIT_IN_TEXT = re.compile(
    r"(?:(?:again|retry|retrying|resets?|available|renews?|refresh(?:es)?)[ -](?:in|after)|wait(?: for)?):? "
    r"(?:about |approximately |at least |another |~)?"
    rf"({_DURATION.pattern})"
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


@dataclass(slots=True)
class Bucket:
    """One rate limit, as a response's headers state it."""

    name: str
    limit: float | None
    remaining: float
    resets_at: float | None
    rounding: float
    """How much later the true reset may be: it is stated in whole seconds, or else in milliseconds."""


@lru_cache(maxsize=256)
def duration(text: str) -> float | None:
    """Seconds in `2m7.5s`, `340ms` or `3 hours 20 min`."""
    if not _DURATION.fullmatch(text := text.strip().lower()):
        return None
    return sum(float(amount) * _UNITS["".join(unit)] for amount, *unit in _PIECES.findall(text))


def _number(value: Any) -> float | None:
    if isinstance(value, bool):
        return None
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if 0 <= number < 1e16 else None


def moment(value: Any, now: float, skew: float = 0.0) -> float | None:
    """The instant that a header or field names: as a wait, an epoch or a date. `skew` is our clock less theirs."""
    at: float | None = None
    if (number := _number(value)) is not None:
        at = now + number if number < 1e9 else (number if number < 1e12 else number / 1000) + skew
    elif isinstance(value, str) and len(value) < 64:
        if (wait := duration(value)) is not None:
            at = now + wait
        elif (date := _date(value)) is not None:
            at = date + skew
    return at if at is not None and 0 < at < now + _FURTHEST else None


@lru_cache(maxsize=64)
def _date(text: str) -> float | None:
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        try:
            date = parse(text.strip())
            return date.replace(tzinfo=date.tzinfo or UTC).timestamp()
        except (ValueError, OverflowError, IndexError):
            continue
    return None


def _skew(headers: Mapping[str, str], now: float) -> float:
    """How far our clock is ahead of the server's. Less than a few seconds is only rounding and latency."""
    theirs = _date(headers.get("date", "")[:64])
    return now - theirs if theirs and abs(now - theirs) > 5 else 0.0


def buckets(headers: Mapping[str, str], now: float) -> list[Bucket]:
    """The rate limits in lower-cased headers: OpenAI's family, Anthropic's, and the plain `x-ratelimit-*` one."""
    found, skew = [], _skew(headers, now)
    for header, value in headers.items():
        if "remaining" in header and "ratelimit" in header and (remaining := _number(value)) is not None:
            name, limit_header, reset_header = _names_beside(header)
            reset = headers.get(reset_header, "")
            resets_at = moment(reset, now, skew) if reset != "0" else None
            rounding = 1.0 if "." not in reset and (":" in reset or len(reset) == 10) else 0.001
            found.append(Bucket(name, _number(headers.get(limit_header)), remaining, resets_at, rounding))
    return found


@lru_cache(maxsize=64)
def _names_beside(remaining: str) -> tuple[str, str, str]:
    """From the header for what remains of a bucket: the bucket's name, and the headers for its limit and reset."""
    name = remaining.partition("ratelimit")[2].replace("-remaining", "").strip("-") or "requests"
    return name, remaining.replace("remaining", "limit"), remaining.replace("remaining", "reset")


def named_wait(headers: Mapping[str, str], now: float) -> float | None:
    """The instant in `retry-after-ms` or `retry-after`."""
    milliseconds = _number(headers.get("retry-after-ms") or headers.get("x-ms-retry-after-ms"))
    coarse = moment(headers.get("retry-after") or headers.get("x-retry-after"), now, _skew(headers, now))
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
    if milliseconds := _number(fields.get("retryafterms")):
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
