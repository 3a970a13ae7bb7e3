"""A built request with holes where its texts go."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from typing import Any, NamedTuple

import msgspec

from exarch._util.jsonio import encode
from exarch.wire.reuse.masking import NotReusable

Hole = tuple[bytes, int, int]
"""The bytes before it, and which value goes in. Last is 0 for all of the value's JSON, or else where in that string
the wanted part begins: it then ends before the closing quote."""
_SLICE = 64 * 1024
_quote = msgspec.json.encode
"""For a string it gives the same bytes as `encode`, in two thirds of the time. For a number it may not."""


class Fragment(NamedTuple):
    holes: Sequence[Hole]
    end: bytes

    def write(self, out: BytesIO, values: Sequence[Any]) -> None:
        write = out.write
        for before, index, skip in self.holes:
            write(before)
            if not isinstance(value := values[index], str):
                write(encode(value))
            elif len(value) > _SLICE and value.isascii() and value.find(" ", 0, _SLICE) < 0:
                _write_in_slices(out, value, skip)
            else:
                try:
                    quoted = _quote(value)
                except UnicodeEncodeError, TypeError:  # a lone surrogate, or a subclass of str
                    if skip and "\udc00" <= value[0] <= "\udfff":  # it might pair with the end of the text before it
                        raise NotReusable from None
                    quoted = encode(value)
                write(memoryview(quoted)[skip:-1] if skip else quoted)
        write(self.end)


class Template(NamedTuple):
    path: str
    headers: Mapping[str, str]
    opening: Fragment
    """With `closing`, all of the body but the exchanges between its first and its last."""
    middles: Mapping[str, Fragment]
    """One for each shape that those exchanges have."""
    closing: Fragment


def _write_in_slices(out: BytesIO, text: str, skip: int) -> None:
    """For a text with no spaces. Base64 has nothing to escape, and checking for it is far quicker than encoding."""
    import pybase64

    quote = b"" if skip else b'"'
    out.write(quote)
    for start in range(max(skip - 1, 0), len(text), _SLICE):
        data = (piece := text[start : start + _SLICE]).encode()
        try:
            pybase64.b64decode(data, validate=True)
        except ValueError:
            out.write(memoryview(_quote(piece))[1:-1])
        else:
            out.write(data)
    out.write(quote)
