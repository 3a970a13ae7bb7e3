"""A built request with holes where its texts go."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pydantic_core import PydanticSerializationError, to_json

from exarch._util import jsonio
from exarch.wire.reuse.masking import NotReusable

Hole = tuple[bytes, int, int]
"""The bytes before it, and which value goes in. Last is 0 for all of the value's JSON, or else where in that string
the wanted part begins: it then ends before the closing quote."""


class Fragment:
    __slots__ = ("_indexes", "_inside_strings", "_pieces", "end", "holes")

    def __init__(self, holes: Sequence[Hole], end: bytes) -> None:
        self.holes, self.end = holes, end
        self._pieces: list[Any] = [*(piece for before, _, _ in holes for piece in (before, b"")), end]
        self._indexes = [index for _, index, _ in holes]
        self._inside_strings = [(2 * at + 1, skip) for at, (_, _, skip) in enumerate(holes) if skip]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fragment) and (self.holes, self.end) == (other.holes, other.end)

    def filled(self, values: Sequence[Any]) -> list[bytes | memoryview]:
        pieces = self._pieces.copy()
        try:
            pieces[1::2] = map(to_json, map(values.__getitem__, self._indexes))
        except PydanticSerializationError, UnicodeEncodeError:
            pieces[1::2] = (_with_surrogates(values[index], skip) for _, index, skip in self.holes)
        for at, skip in self._inside_strings:
            pieces[at] = memoryview(pieces[at])[skip:-1]
        return pieces


class Template(NamedTuple):
    path: str
    headers: Mapping[str, str]
    opening: Fragment
    """With `closing`, all of the body but the exchanges between its first and its last."""
    middles: Mapping[str, Fragment]
    """One for each shape that those exchanges have."""
    closing: Fragment


def _with_surrogates(value: Any, skip: int) -> bytes:
    if skip and "\udc00" <= value[0] <= "\udfff":  # it might pair with the end of the text before it
        raise NotReusable
    return jsonio.encode(value)
