"""A shortcut for the usual row, whose prompt is the template around one of its texts."""

import struct
from collections.abc import Sequence
from typing import Any

from msgspec.json import Encoder

from exarch._util.jsonio import encode_quickly
from exarch.batch.inputs.row import TEXT

SIMPLE = frozenset({str, int, bool, type(None)})
"""Cells that every JSON library spells alike."""
IDENTITY = b"[%b,null]"
"""What the key of a prompt with no role is made from."""
SPAN = b"="
"""Starts a note of where the text is in its row's JSON."""
_SPAN = struct.Struct("=cQQ")
_encode_into = Encoder().encode_into


class UsualRows:
    """That text is encoded once and kept once, in the row's JSON. The prompt's is cut from there."""

    def __init__(self, names: list[str], column: str, around: Sequence[str]) -> None:
        self._names, self._column, self._buffer = names, column, bytearray()
        self._before, self._after = encode_quickly(around[0])[:-1], encode_quickly(around[1])[1:-1]
        opening, closing = IDENTITY.split(b"%b")
        self._around_in_identity = opening + self._before, self._after + b'"' + closing
        marks = [b"%b%b:" % (b"," if place else b"{", encode_quickly(name)) for place, name in enumerate(names)]
        self._mark, self._next_mark, *_ = [*marks, b"}"][names.index(column) :]
        """What stands before the text's cell, and after it."""

    @staticmethod
    def suit(names: Sequence[str]) -> bool:
        """Whether `,"name":` can only be a name. A cell that ends in a comma also has `,"`, before one of these."""
        return not any(name.startswith((",", ":", "}")) for name in names)

    def read(self, row: Any) -> tuple[bytes, bytes, bytearray] | None:
        """The row's JSON, the span, and the prompt's JSON as `IDENTITY` has it. None for any other kind of row."""
        if type(row) is dict and [*row] == self._names and SIMPLE.issuperset(map(type, row.values())):
            text = row[self._column]
        else:
            text = row if self._names == [TEXT] else None
        if type(text) is not str or not text or text.isspace() or "\r" in text:
            return None
        try:
            _encode_into(row, shown := self._buffer)
        except UnicodeEncodeError:
            return None
        if type(row) is dict:
            start, end = shown.find(self._mark) + len(self._mark) + 1, shown.rfind(self._next_mark) - 1
        else:
            start, end = 1, len(shown) - 1
        return bytes(shown), _SPAN.pack(SPAN, start, end), shown[start:end].join(self._around_in_identity)

    def own_text(self, shown: bytes, span: bytes) -> bytes:
        """The prompt's JSON, between the start that all share and its closing quote."""
        _, start, end = _SPAN.unpack(span)
        return shown[start:end] + self._after

    def prompt(self, shown: bytes, span: bytes) -> bytes:
        return b'%b%b"' % (self._before, self.own_text(shown, span))
