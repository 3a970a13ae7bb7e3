"""Learning a template, by having an adapter build a short request of the same shape around placeholders."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from pydantic_core import from_json

from exarch._util import jsonio
from exarch.errors import ExarchError
from exarch.types.request import Request
from exarch.wire import checks, native
from exarch.wire.adapter import Adapter, process_key
from exarch.wire.reuse.exchanges import Exchange
from exarch.wire.reuse.masking import PLACEHOLDER, PRIVATE, Kind, NotReusable, OpenCalls, masked
from exarch.wire.reuse.template import Fragment, Hole, Template

_TOKEN_LENGTH = 9  # as an id, every service takes it
_DIGITS = 4
_Spelling = tuple[bytes, bytes, int, int]
"""What stands before a token and after it, and the rest of the hole that they make."""


def learn(
    adapter: Adapter,
    request: Request,
    origin: str,
    ends: Sequence[Exchange],
    middles: Mapping[str, Exchange],
    *,
    streamed: bool,
) -> Template | None:
    """None if the adapter's bytes for this shape depend on more than the shape.

    `ends` are the first exchange and any last one, and `middles` has an example of each shape between them.
    """
    try:
        # Twice, with other placeholders, since an adapter may derive something from a text.
        first, second = (_Sample(request, origin).learn(adapter, ends, middles, streamed) for _ in range(2))
    except NotReusable, ExarchError:
        return None
    return first if first == second else None


class _Holes:
    """The placeholders of one fragment, each with the ways that a body may spell it."""

    def __init__(self, sample: _Sample, first_index: int = 0) -> None:
        self._sample, self._index = sample, first_index
        self.spellings: dict[bytes, list[_Spelling]] = {}

    def hide(self, kind: Kind, value: Any) -> Any:
        if kind == PRIVATE:
            return value
        token, index = self._sample.new_token(), self._index
        self._index += 2 if kind == "arguments" else 1
        placeholder: Any
        if kind == "json":
            placeholder = [token] if isinstance(value, list) else {token: 1}
            forms = [(jsonio.encode(placeholder), index, 0)]
        elif kind == "arguments":
            placeholder = f'{{"{token}": 1}}'
            forms = [(jsonio.encode(placeholder), index, 0), (jsonio.encode({token: 1}), index + 1, 0)]
        elif kind == "attachment":
            start, data = value[: value.index(",") + 1], f"{token}AAA"
            placeholder = start + data
            forms = [(jsonio.encode(placeholder), index, 0), (data.encode(), index, 1 + len(start))]
        else:
            placeholder = PLACEHOLDER.format(token) if kind == "text" else token
            forms = [(whole := jsonio.encode(placeholder), index, 0), (whole[1:-1], index, 1)]
        spellings = self.spellings[token.encode()] = []
        for form, value_index, skip in forms:
            left, _, right = form.partition(token.encode())
            spellings.append((left, right, value_index, skip))
        return placeholder

    def fragment(self, data: bytes) -> Fragment:
        before, *rest = self._sample.tokens.split(data)
        holes: list[Hole] = []
        for token, after in zip(rest[::2], rest[1::2], strict=True):
            for left, right, index, skip in self.spellings.get(token, ()):
                if before.endswith(left) and after.startswith(right):
                    holes.append((before.removesuffix(left), index, skip))
                    before = after.removeprefix(right)
                    break
            else:
                raise NotReusable
        return Fragment(holes, before)


class _Sample:
    """One request around placeholders."""

    def __init__(self, request: Request, origin: str) -> None:
        self._request, self._origin, self._count = request, origin, 0
        self._mark = "Qz" + os.urandom(2).hex()[: _TOKEN_LENGTH - _DIGITS - 2]
        self.tokens = re.compile(f"({self._mark}[0-9]{{{_DIGITS}}})".encode())

    def new_token(self) -> str:
        self._count += 1
        if self._count >= 10**_DIGITS:
            raise NotReusable
        return f"{self._mark}{self._count:0{_DIGITS}}"

    def learn(
        self, adapter: Adapter, ends: Sequence[Exchange], middles: Mapping[str, Exchange], streamed: bool
    ) -> Template:
        request, frame = self._request, _Holes(self)
        key, system = frame.hide("name", ""), frame.hide("text", "")
        messages = self._messages(ends[0], frame)
        in_first = set(frame.spellings)
        # Each shape twice, to see that its place in the transcript makes no difference.
        copies = [(shape, _Holes(self)) for shape in middles for _ in range(2)]
        for shape, holes in copies:
            messages += self._messages(middles[shape], holes)
        for last in ends[1:]:
            messages += self._messages(last, frame)
        shared = request.shared
        if shared and shared.characters:
            shared = replace(shared, characters=len(PLACEHOLDER.format(key)))
        system = system if request.system and not request.system.isspace() else None
        built = adapter.build(replace(request, transcript=messages, system=system, shared=shared), streamed=streamed)
        if self._mark in f"{built.path}{built.headers}":
            raise NotReusable

        body = built.body.replace(process_key().encode(), key.encode())
        opening, spans, closing = _cut(body, in_first, [set(holes.spellings) for _, holes in copies])
        fragments: dict[str, Fragment] = {}
        for (shape, holes), span in zip(copies, spans, strict=True):
            if fragments.setdefault(shape, fragment := holes.fragment(span)) != fragment:
                raise NotReusable
        return Template(built.path, built.headers, frame.fragment(opening), fragments, frame.fragment(closing))

    def _messages(self, exchange: Exchange, holes: _Holes) -> list[Any]:
        shared, messages = self._request.shared, []
        open_calls: OpenCalls = []
        for index in range(exchange.start, exchange.end):
            checked = checks.checked_message(self._request.transcript[index], self._origin)
            split = shared.characters if shared and index == shared.messages else 0
            message: Any = masked(checked, holes.hide, open_calls, split)
            if blocks := message.pop("native", None):
                native.attach(message, blocks, self._origin)
            messages.append(message)
        return messages


def _cut(body: bytes, first: set[bytes], middles: list[set[bytes]]) -> tuple[bytes, list[bytes], bytes]:
    """The body before, of and after the middle exchanges. Each ends with the last item that has a token of it."""
    if not middles:
        return body, [], b""
    for field in from_json(body).values():
        items = [jsonio.encode(item) + b"," for item in field] if isinstance(field, list) else []
        ends = [_after_last_with(items, tokens) for tokens in (first, *middles)]
        if all(ends) and ends == sorted(set(ends)):
            spans = [b"".join(items[start:end]) for start, end in pairwise(ends)]
            opening, found, closing = body.partition(b"".join(spans))
            if found:
                return opening, spans, closing
    raise NotReusable


def _after_last_with(items: list[bytes], tokens: set[bytes]) -> int:
    has_one = re.compile(b"|".join(tokens) or b"$^").search
    return next((at for at in range(len(items), 0, -1) if has_one(items[at - 1])), 0)
