"""The seam between a Request and the bytes that are sent."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

from exarch.types.request import Request

Json = dict[str, Any]


class WireRequest(NamedTuple):
    """A finished request, but for its address and credential."""

    path: str
    """What follows the service's base URL."""
    headers: Mapping[str, str]
    """Shared between requests: copy them to add any."""
    body: bytes


class Adapter(Protocol):
    def build(self, request: Request, *, streamed: bool = True) -> WireRequest:
        """What is sent for `request`. Not `streamed`, it asks for one whole body, as vendors' Batch APIs do."""
