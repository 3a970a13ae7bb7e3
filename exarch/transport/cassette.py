"""Noticing a recording: one of exarch's own tapes, or vcrpy, which replaces urllib3's connection class."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from exarch.transport.route import Answer

Tape = Callable[[str, str, Mapping[str, str], bytes | None, Callable[[], "Answer"]], "Answer"]
"""Given the method, URL, headers, body and a way to really send them."""
tapes: list[Tape] = []
"""The last one takes every request."""


def interceptor() -> object | None:
    """Something that identifies the cassette in use, or None when requests go straight to the network."""
    if tapes:
        return tapes[-1]
    if (pools := sys.modules.get("urllib3.connectionpool")) is None or "vcr" not in sys.modules:
        return None
    current: type = pools.HTTPConnectionPool.ConnectionCls
    return None if current is pools.HTTPConnection else current
