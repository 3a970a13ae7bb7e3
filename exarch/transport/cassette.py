"""Noticing vcrpy, which works by replacing urllib3's connection class."""

from __future__ import annotations

import sys


def interceptor() -> type | None:
    """Something that identifies the cassette in use, or None when requests go straight to the network."""
    if (pools := sys.modules.get("urllib3.connectionpool")) is None or "vcr" not in sys.modules:
        return None
    current: type = pools.HTTPConnectionPool.ConnectionCls
    return None if current is pools.HTTPConnection else current
