"""Every row, read and checked before anything is sent, and kept on disk until its turn."""

import hashlib
import os
import pickle
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import repeat, takewhile
from pathlib import Path
from typing import Any

from msgspec.json import decode
from pydantic_core import from_json, to_json

from exarch._util import jsonio
from exarch.batch.inputs.keys import Keys
from exarch.batch.inputs.prompts import Prompt, Prompter
from exarch.batch.inputs.row import DEEPEST_ROW, Record
from exarch.batch.inputs.source import Source
from exarch.batch.inputs.usual_rows import IDENTITY, SIMPLE, SPAN, UsualRows
from exarch.batch.store.spool import Spool
from exarch.chat.attachments import user_message
from exarch.errors import InputError
from exarch.types.request import Message, Request, SharedStart, SpendLimit
from exarch.types.schema import Schema

MOST_ROWS = 10_000_000
_BINARY_DISCOUNT = 30  # an image or a PDF costs far fewer tokens than as much text
_JSON_DEPTH = 200  # at which pydantic's parser gives up
_QUOTE = b'"'  # starts a plain prompt, which is kept as JSON, and no pickle
_AROUND_A_TEXT = len(IDENTITY % b'""')
_SKIPPED = Prompt("", blank=True)


def digest(data: bytes | bytearray, size: int = 16) -> str:
    return hashlib.blake2b(data, digest_size=size).hexdigest()


@dataclass(frozen=True, slots=True)
class Shared:
    """What every row's request has besides the row."""

    system: str | None = None
    schema: Any = None
    examples: Sequence[Message] = ()
    options: Mapping[str, Any] | None = None
    logprobs: int | None = None


class Plan:
    """It has an index for each answer that is wanted: a row's samples have consecutive ones."""

    def __init__(self, prompter: Prompter, shared: Shared, inputs: Source) -> None:
        self._prompter, self.shared, self.inputs = prompter, shared, inputs
        self.template, self.system, self.schema = prompter.source, shared.system, shared.schema
        self.samples, self._samples = inputs.samples, range(inputs.samples)
        self.keys = Keys()
        self.roles: list[str | None] = []
        self.sizes = array("Q")
        """About how many bytes of text each request is worth."""
        self.blank = bytearray()
        """Whether each row is skipped."""
        self.own_schemas: dict[int, Any] = {}
        self.has_requests = False
        """Some row is a Request, which may have tools, a schema and options of its own."""
        self.is_all_text = True
        """No row has more than a text, so rows of one size cost the same at worst."""
        self.limited = False
        """The input may have more rows than were read."""
        self.chosen: list[int] | None = None
        """The only indexes that a pilot sends."""
        self._orders = Spool()
        self._usual: UsualRows | None = None
        schema = b"" if shared.schema is None else jsonio.encode(Schema.of(shared.schema).json)
        self._shared_size = len(schema) + _size_of([*shared.examples, {"content": shared.system}])

    def __len__(self) -> int:
        return len(self.roles)

    @property
    def max_tokens(self) -> int | None:
        """As the job's options give it."""
        options = self.shared.options or {}
        return options.get("max_tokens") or options.get("max_completion_tokens")

    def add(self, record: Record, *, skip: bool = False) -> None:
        if len(self.roles) + self.samples > MOST_ROWS:
            raise InputError(f"A batch takes at most {MOST_ROWS:,} rows. Split the input, or set a limit.")
        identity: bytes | bytearray
        if self._usual and not skip and (usual := self._usual.read(record.content)):
            shown, order, identity = usual
            role, size = None, len(identity) - _AROUND_A_TEXT
        elif isinstance(request := record.content, Request):
            identity = shown = self._shown_request(request, record.place)
            order, role, size = _pickled(replace(request, schema=None), record.place), None, len(shown)
        else:
            shown, prompt = _as_json(record.content, record.place), _SKIPPED if skip else self._prompter.prompt(record)
            role, skip, order = prompt.role, prompt.blank, jsonio.encode_quickly(prompt.text)
            size = len(order) - 2  # its quotes
            if prompt.conversation or prompt.attachments:
                order, (identity, more) = _pickled(prompt, record.place), _identity_and_size(prompt)
                size, self.is_all_text = size + more, False
            elif prompt.identity or role is not None:
                identity = jsonio.encode_quickly((prompt.identity or prompt.text, role))
            else:
                identity, self._usual = IDENTITY % order, self._usual or self._prompter.usual_rows()
        for sample in self._samples:
            self._orders.keep(order)
            self.inputs.append(shown, record.line, record.layout)
            self.keys.add(identity + b"#%d" % sample if sample else identity)
            self.roles.append(role)
            self.sizes.append(size + self._shared_size)
            self.blank.append(skip)

    def _shown_request(self, request: Request, place: str) -> bytes:
        if self.template is not None or self._prompter.wanted.required:
            raise InputError(f"{place} is a Request, which takes no template, attach or role_column.")
        self.has_requests, self.is_all_text = True, False
        content = {field.name: value for field in fields(request) if (value := getattr(request, field.name))}
        if request.schema is not None:
            content["schema"] = Schema.of(request.schema).json
            self.own_schemas.update(dict.fromkeys(range(len(self), len(self) + self.samples), request.schema))
        return _as_json(content, place)

    def order(self, index: int) -> Prompt | Request:
        data = self._order(index)
        if data.startswith(_QUOTE):
            return Prompt(decode(data), (), self.roles[index], bool(self.blank[index]))
        return pickle.loads(data)  # type: ignore[no-any-return]

    def _order(self, index: int) -> bytes:
        data = self._orders[index]
        return self._usual.prompt(self.inputs[index], data) if self._usual and data.startswith(SPAN) else data

    def own_texts(self, indexes: Sequence[int]) -> Iterator[bytes | None]:
        """For each row of plain text, its JSON between the start that all share and its closing quote. Else None."""
        start, usual = jsonio.encode(self._prompter.fixed_start).removesuffix(_QUOTE), self._usual
        inputs = self.inputs.each(indexes) if usual else repeat(b"")
        for index, data, shown in zip(indexes, self._orders.each(indexes), inputs, strict=False):
            if usual and data[:1] == SPAN:
                yield usual.own_text(shown, data)
            else:
                yield data[len(start) : -1] if data.startswith(start) and not self.blank[index] else None

    def request(self, index: int, limit: SpendLimit | None = None) -> Request:
        """Raises InputError for a row that cannot be sent."""
        data, shared, sample = self._order(index), self.shared, index % self.samples
        if self.blank[index]:
            raise InputError("The row is skipped, so it was not sent.")
        if data.startswith(_QUOTE):
            return self._asking({"role": "user", "content": decode(data)}, sample, limit)
        order = self.order(index)
        if isinstance(order, Prompt):
            if not order.conversation:
                return self._asking(user_message([order.text, *order.attachments]), sample, limit)
            order = Request([*order.conversation, *([user_message(order.attachments)] if order.attachments else [])])
        preface = list(takewhile(lambda message: message.get("role") in ("system", "developer"), order.transcript))
        return replace(
            order,
            transcript=[*preface, *shared.examples, *order.transcript[len(preface) :]],
            system=shared.system if order.system is None else order.system,
            schema=self.own_schemas.get(index, shared.schema),
            options=_varied({**(shared.options or {}), **(order.options or {})} or None, sample),
            logprobs=shared.logprobs if order.logprobs is None else order.logprobs,
            shared=order.shared or SharedStart(len(shared.examples) and len(preface) + len(shared.examples)),
            sample=sample,
            spend_limit=limit,
        )

    def _asking(self, message: Message, sample: int, limit: SpendLimit | None) -> Request:
        shared = self.shared
        return Request(
            [*shared.examples, message],
            shared.system,
            schema=shared.schema,
            options=_varied(shared.options, sample),
            logprobs=shared.logprobs,
            shared=self._shared_start,
            sample=sample,
            spend_limit=limit,
        )

    @cached_property
    def _shared_start(self) -> SharedStart:
        return SharedStart(len(self.shared.examples), len(self._prompter.fixed_start))


def _varied(options: Mapping[str, Any] | None, sample: int) -> Mapping[str, Any] | None:
    """Under one seed, every sample would be the same."""
    if sample and options and isinstance(options.get("seed"), int):
        return {**options, "seed": options["seed"] + sample}
    return options


def _pickled(order: Prompt | Request, place: str) -> bytes:
    try:
        return pickle.dumps(order)
    except pickle.PicklingError, TypeError, AttributeError:
        raise InputError(f"{place}: a Request holds plain data only. Pass functions in tools=.") from None


def _identity_and_size(prompt: Prompt) -> tuple[bytes, int]:
    """The size is that of its conversation and attachments."""
    measured = list(map(_measured, prompt.attachments))
    parts = [prompt.conversation or prompt.identity or prompt.text, prompt.role, *(content for content, _ in measured)]
    return jsonio.encode(parts), _size_of(prompt.conversation or ()) + sum(worth for _, worth in measured)


def _size_of(messages: Iterable[Mapping[str, Any]]) -> int:
    size = 0
    for message in messages:
        content = message.get("content") or ""
        for part in content if isinstance(content, list) else [content]:
            is_text = isinstance(part, str) or jsonio.dig(part, "type") == "text"
            size += len(jsonio.encode(part)) // (1 if is_text else _BINARY_DISCOUNT) if part else 0
    return size


def _measured(attachment: Path | bytes) -> tuple[str, int]:
    """A digest of its content, and about how many bytes of text it is worth."""
    if isinstance(attachment, bytes):
        return hashlib.sha256(attachment).hexdigest(), len(attachment) // _BINARY_DISCOUNT
    path = os.path.expanduser(attachment)
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            scale = _BINARY_DISCOUNT if b"\0" in file.peek(4096) or path.endswith(".pdf") else 1
            return hashlib.file_digest(file, "sha256").hexdigest(), file.tell() // scale
    return path, 0  # the row fails when its turn comes


def _as_json(content: Any, place: str) -> bytes:
    try:
        if type(content) is dict and SIMPLE.issuperset(map(type, content.values())):
            return jsonio.encode_quickly(content)
        if isinstance(content, dict) and bytes in map(type, content.values()):
            content = {name: f"<{len(cell)} bytes>" if type(cell) is bytes else cell for name, cell in content.items()}
        try:
            shown = to_json(content, inf_nan_mode="null", bytes_mode="base64", fallback=str)
        except ValueError:
            shown = jsonio.encode(content)  # which mends a lone surrogate
        if isinstance(content, dict) and shown.count(b"[") + shown.count(b"{") > DEEPEST_ROW:
            room = _JSON_DEPTH - DEEPEST_ROW
            from_json(b"[" * room + shown + b"]" * room)
    except ValueError, TypeError, RecursionError:
        raise InputError(f"{place} is nested more than {DEEPEST_ROW} deep, or is not plain data. Flatten it.") from None
    return shown
