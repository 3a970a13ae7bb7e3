"""The bulk of a large attachment goes round litellm, which would search and copy all of it several times."""

from __future__ import annotations

import re
import uuid
from typing import Any

from exarch._util import jsonio

SMALLEST = 32 * 1024
_DATA_FIELDS = {"image_url": "url", "file": "file_data"}
# litellm still sees the type and the start of the data. None of this is escaped in JSON.
_START = re.compile(r"data:[\w.+/-]+;base64,[A-Za-z0-9+/]{1024}", re.ASCII)
_MARK = uuid.uuid4().hex
_DIGITS = 8


class Parcels:
    """One request's."""

    def __init__(self) -> None:
        self._rests: list[memoryview] = []

    def set_aside(self, parts: list[dict[str, Any]]) -> None:
        """Leave a mark in place of the rest of each large attachment. `parts` are our own checked copies."""
        for part in parts:
            if field := _DATA_FIELDS.get(part["type"]):
                holder = part[part["type"]]
                if len(url := holder[field]) >= SMALLEST and (start := _START.match(url)):
                    holder[field] = f"{start[0]}{_MARK}{len(self._rests):0{_DIGITS}}"
                    self._rests.append(memoryview(jsonio.encode(url))[1 + start.end() : -1])

    def encode(self, items: list[dict[str, Any]]) -> list[bytes | memoryview]:
        """Pieces that join into the items' JSON, without its brackets and with every attachment whole."""
        text = jsonio.encode(items)
        if not self._rests:
            return [memoryview(text)[1:-1]]
        first, *marked = text[1:-1].split(_MARK.encode())
        return [first, *(piece for each in marked for piece in (self._rests[int(each[:_DIGITS])], each[_DIGITS:]))]
