"""A built request with holes where its texts go."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from pydantic_core import PydanticSerializationError, to_json

from exarch._util import jsonio
from exarch.wire.reuse.masking import NotReusable

Hole = tuple[bytes, int, int]
"""The bytes before it, and which value goes in. Last is 0 for all of the value's JSON, or else where in that string
the wanted part begins: it then ends before the closing quote."""


class Fragment(NamedTuple):
    holes: tuple[Hole, ...]
    end: bytes

    def write(self, values: Sequence[Any], write: Callable[[bytes | memoryview], object]) -> None:
        for before, index, skip in self.holes:
            try:
                encoded = to_json(values[index])
            except (PydanticSerializationError, UnicodeEncodeError):
                encoded = _with_surrogates(values[index], skip)
            write(before)
            write(memoryview(encoded)[skip:-1] if skip else encoded)
        write(self.end)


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
