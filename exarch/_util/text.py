"""Making other people's text safe to show."""

import re

# C0 and C1 controls but tab and newline, bidirectional overrides, and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out whatever a terminal would obey. Safe to apply to each fragment of a stream."""
    return _UNPRINTABLE.sub(lambda match: "" if match[0] == "\r" else ascii(match[0])[1:-1], text)


def one_line(text: str, limit: int = 600) -> str:
    """Printable, on one line, and at most `limit` characters before the ellipsis."""
    flat = printable(" ".join(text[: limit * 4].split()))
    return flat if len(flat) <= limit else flat[:limit] + "…"


def span(seconds: float) -> str:
    """A length of time in its two largest units: `40s`, `3m 10s`, `2d 4h`."""
    if seconds < 10:
        return f"{max(seconds, 0):.1f}".removesuffix(".0") + "s"
    left, parts = round(seconds), list[str]()
    for size, unit in ((86400, "d"), (3600, "h"), (60, "m"), (1, "s")):
        count, left = divmod(left, size)
        if count or parts:
            parts.append(f"{count}{unit}" if count else "")
    return " ".join(parts[:2]).strip()
