"""Each row's entry in a batch's payload."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from exarch._util import jsonio
from exarch.batch.inputs.plan import Plan
from exarch.batch.overnight.routes.base import Routes
from exarch.types.cancel import Cancel
from exarch.types.request import Request, with_options
from exarch.wire.reuse.masking import PLACEHOLDER

_Template = tuple[bytes, bytes, bytes]
"""What stands before a row's number, between that and its text, and after its text."""


class Entries:
    """Rows of plain text differ only in their numbers and texts, so one entry is a template for the others."""

    def __init__(self, plan: Plan, routes: Routes, label: str, cancel: Cancel) -> None:
        self._plan, self._routes, self._cancel, self._prefix = plan, routes, cancel, f"{label}-".encode()
        self._templates: dict[object, _Template | None] = {}

    def of(self, row: int, number: int, text: bytes | None, options: Mapping[str, Any] | None) -> bytes:
        """`text` is from `Plan.own_texts`, and `options` replace the row's. It may raise InputError."""
        plan = self._plan
        kind = _kind(row % plan.samples, options)
        if text and (template := self._templates.get(kind)):
            return self._filled(template, number, [text])
        request = with_options(plan.request(row), options) if options else plan.request(row)
        entry = self._built(request, b"%d" % number)
        if text and kind not in self._templates:
            template = self._learn(request)
            self._templates[kind] = template if template and self._filled(template, number, [text]) == entry else None
        return entry

    def together(self, rows: Sequence[int], number: int, options: Mapping[str, Any] | None) -> bytes | None:
        """With separators between them. `number` is the first one's. None unless a known template serves them all."""
        if self._plan.samples == 1 and (template := self._templates.get(_kind(0, options))):
            texts = list(filter(None, self._plan.own_texts(rows)))
            return self._filled(template, number, texts) if len(texts) == len(rows) else None
        return None

    def _filled(self, template: _Template, number: int, texts: Sequence[bytes]) -> bytes:
        before, between, after = template
        pieces, joint = [before], after + self._routes.separator + before
        for each, text in enumerate(texts, number):
            pieces += b"%d" % each, between, text, joint
        pieces[-1] = after
        return b"".join(pieces)

    def _built(self, request: Request, number: bytes) -> bytes:
        return self._routes.entry(self._prefix + number, self._routes.link.build(request, self._cancel, streamed=False))

    def _learn(self, request: Request) -> _Template | None:
        number, placeholder = os.urandom(8).hex().encode(), PLACEHOLDER.format(os.urandom(8).hex())
        *examples, message = request.transcript
        start = str(message["content"])[: request.shared.characters] if request.shared else ""
        message = {**message, "content": start + placeholder}
        before, _, rest = self._built(replace(request, transcript=[*examples, message]), number).partition(number)
        between, found, after = rest.partition(jsonio.encode(placeholder)[1:-1])
        return (before, between, after) if found else None


def _kind(sample: int, options: Mapping[str, Any] | None) -> tuple[int, str | None]:
    """Rows of one kind share a template."""
    return sample, repr(options) if options else None
