"""An adapter that gives the bytes of the one inside it, from templates of what that one built before."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from io import BytesIO
from typing import Any

import msgspec

from exarch._util import jsonio
from exarch.errors import InputError
from exarch.types.app import App
from exarch.types.cancel import Cancel
from exarch.types.request import Request
from exarch.types.schema import Schema
from exarch.wire import loader
from exarch.wire.adapter import Adapter, WireRequest, process_key
from exarch.wire.call_ids import CallIds, form_of_ids
from exarch.wire.reuse import disk_cache
from exarch.wire.reuse.exchanges import Exchange, read_exchanges
from exarch.wire.reuse.masking import PRIVATE, NotReusable
from exarch.wire.reuse.prefix_cache import Prefix, PrefixCache, snapshot
from exarch.wire.reuse.template import Template
from exarch.wire.target import Target

MOST_TEMPLATES = 512
_LARGEST_SETTINGS = 256 * 1024
_MOST_SHAPES = 32
_WORTH_REMEMBERING = 8
_HOLD_NO_TEXT = frozenset(
    {"reasoning_effort", "thinking", "tool_choice", "response_format", "verbosity", "service_tier", "stream_options"}
)
_MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError, RecursionError, InputError)
"""What reading a malformed request can raise."""
_templates: dict[object, Template | None] = {}
_prefixes = PrefixCache()


class ReusingAdapter:
    def __init__(self, target: Target, plain: Callable[[Cancel | None], Adapter], app: App) -> None:
        """`plain` gives the adapter inside, and is called only when that is needed."""
        self._target, self._plain, self._app = target, plain, app
        self._form_of_ids = form_of_ids(target)

    def build(self, request: Request, cancel: Cancel | None = None, *, streamed: bool = True) -> WireRequest:
        try:
            transcript = request.transcript
            is_long = len(transcript) >= _WORTH_REMEMBERING and not request.shared
            known = _prefixes.recall(self, transcript) if is_long else None
            return self._filled(request, cancel, streamed, known, remember=is_long)
        except (NotReusable, *_MISSHAPEN):
            pass  # outside this block, so that the plain path's own error stands alone
        return self._plain(cancel).build(request, streamed=streamed)

    def _filled(
        self, request: Request, cancel: Cancel | None, streamed: bool, known: Prefix | None, *, remember: bool
    ) -> WireRequest:
        transcript, ids = request.transcript, CallIds(self._form_of_ids, known.call_ids.copy() if known else None)
        start = len(known.messages) if known else 0
        first, *middle = read_exchanges(transcript, start, self._target.origin, ids, request.shared)
        last = [middle.pop()] if middle else []
        examples = {exchange.shape: exchange for exchange in middle}
        fixed = _how_many_are_fixed(middle, examples, request) if middle else 0
        if known and (first.shape or fixed):  # the remembered start no longer ends where an exchange does
            return self._filled(request, cancel, streamed, None, remember=remember)
        if known:
            first, examples = known.first, {**known.examples, **examples}
        elif fixed:
            for exchange in middle[:fixed]:
                first.absorb(exchange)
            middle = middle[fixed:]
            examples = {exchange.shape: exchange for exchange in middle}

        template = self._template(request, cancel, streamed, [first, *last], examples)
        fragments = template.middles
        if known and not known.fragments.items() <= fragments.items():
            return self._filled(request, cancel, streamed, None, remember=remember)

        out = BytesIO()  # it grows in place, where a join would hold every piece and the whole at once
        values = [process_key(), request.system, *first.values, *(last[0].values if last else ())]
        template.opening.write(out, values)
        middle_start = out.tell()
        if known:
            out.write(known.written)
        for exchange in middle:
            fragments[exchange.shape].write(out, exchange.values)
        middle_end = out.tell()
        template.closing.write(out, values)
        body = out.getvalue()

        if remember and middle and (known or _prefixes.may_go_on(first)):
            while len(ids.taken) > last[0].calls_before:
                ids.taken.popitem()
            messages = (known.messages if known else []) + list(map(snapshot, transcript[start : last[0].start]))
            written = memoryview(body)[middle_start:middle_end]
            _prefixes.remember(Prefix(self, messages, ids.taken, first, examples, fragments, written, len(body)), known)
        return WireRequest(template.path, template.headers, body)

    def _template(
        self,
        request: Request,
        cancel: Cancel | None,
        streamed: bool,
        ends: Sequence[Exchange],
        middles: Mapping[str, Exchange],
    ) -> Template:
        schema = None if request.schema is None else Schema.of(request.schema)
        shapes = sorted(middles)
        shape = (_settings(request), streamed, *[exchange.shape for exchange in ends], *shapes)
        try:
            template = _templates[self, schema, shape]
        except KeyError:
            if len(shapes) > _MOST_SHAPES:
                raise NotReusable from None
            path = None
            if _may_be_stored(request, shape):
                described = schema and (schema.name, jsonio.encode(schema.json), schema.instruction)
                shaped_by = repr((replace(self._target, origin=""), described, shape))
                path = disk_cache.entry_path(self._app.directory("cache") / "requests", shaped_by)
            if not (template := disk_cache.read(path, shapes) if path else None):
                from exarch.wire.reuse.learning import learn

                template = learn(self._plain(cancel), request, self._target.origin, ends, middles, streamed=streamed)
                if path and template and loader.has_own_settings():
                    disk_cache.write(path, shapes, template)
            if len(_templates) >= MOST_TEMPLATES:
                _templates.clear()
            _templates[self, schema, shape] = template
        if not template:
            raise NotReusable
        return template


def _how_many_are_fixed(middle: list[Exchange], examples: Mapping[str, Exchange], request: Request) -> int:
    """A cache mark's effect depends on those around it, so the exchanges up to the last one stay in their order."""
    ends = [exchange.end for shape, exchange in examples.items() if "cache_control" in shape]
    if request.shared:
        ends.append(request.shared.messages + 1)
    end = max(ends, default=0)
    return sum(exchange.start < end for exchange in middle) if end else 0


def _settings(request: Request) -> tuple[Any, ...]:
    """All that shapes a request, but for its schema and its transcript."""
    tools, options, system, shared = request.tools, request.options, request.system, request.shared
    given = b""
    if tools or options or request.logprobs is not None:
        if not (isinstance(tools or (), (list, tuple)) and isinstance(options or {}, (dict, Mapping))):
            raise NotReusable
        settings = [tools, dict(options or {}), request.logprobs]
        try:
            given = msgspec.msgpack.encode(settings)  # a quarter of the time of JSON, and it is only compared
        except TypeError, ValueError, OverflowError:
            given = jsonio.encode(settings)
        if len(given) > _LARGEST_SETTINGS:
            raise NotReusable
    if system is not None and not isinstance(system, str):
        raise NotReusable
    has_system = bool(system and not system.isspace())
    return given, has_system, bool(request.search), shared and (shared.messages, shared.characters > 0)


def _may_be_stored(request: Request, shape: tuple[Any, ...]) -> bool:
    """An option such as `user` or `extra_body` may hold anything, and would be in the template."""
    options = request.options or {}
    return all(
        name in _HOLD_NO_TEXT or isinstance(value, int | float | None) for name, value in options.items()
    ) and not any(PRIVATE in each for each in shape if isinstance(each, str))
