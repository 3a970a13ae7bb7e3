"""Whether a host is this machine."""

import re

_LOOPBACK = re.compile(r"(?:.+\.)?localhost\.?|(?:::ffff:)?127(?:\.\d+){1,3}|[0:]*:0*1?|0\.0\.0\.0")


def is_loopback(hostname: str | None) -> bool:
    """`hostname` is as `urlsplit` gives it: in lower case, with no brackets."""
    return bool(_LOOPBACK.fullmatch(hostname or ""))
