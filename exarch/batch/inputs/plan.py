"""Every row, read and checked before anything is sent, and kept on disk until its turn."""

from __future__ import annotations

import hashlib
import os
import pickle
from array import array
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields, replace
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json

from exarch._util import jsonio
from exarch.batch.inputs.prompts import Prompt, Prompter
from exarch.batch.inputs.row import DEEPEST_ROW, Record
from exarch.batch.store.spool import Spool
from exarch.chat.attachments import user_message
from exarch.errors import InputError
from exarch.types.request import Request
from exarch.types.schema import Schema

MOST_ROWS = 10_000_000
_BINARY_DISCOUNT = 30  # an image or a PDF costs far fewer tokens than as much text
_JSON_DEPTH = 200  # at which pydantic's parser gives up


def digest(data: bytes, size: int = 16) -> str:
    return hashlib.blake2b(data, digest_size=size).hexdigest()


class Plan:
    def __init__(
        self,
        records: Iterable[Record],
        prompter: Prompter,
        system: str | None = None,
        schema: Any = None,
        limit: int | None = None,
        index: Any = None,
    ) -> None:
        """`index` is that of the pandas object that the rows came from."""
        if not isinstance(system, str | None):
            raise InputError(f"system takes text, not a {type(system).__name__}.")
        self.template, self.system, self.schema = prompter.source, system, schema
        if schema is not None:
            Schema.of(schema)
        self.inputs = Spool()
        """Each row as JSON."""
        self.keys: list[str] = []
        """A digest of what each row sends, by which its result is found again."""
        self.roles: list[str | None] = []
        self.sizes = array("q")
        self.own_schemas: dict[int, Any] = {}
        self._orders = Spool()
        for record in islice(records, limit):
            if len(self) >= MOST_ROWS:
                raise InputError(f"A batch takes at most {MOST_ROWS:,} rows. Split the input, or set a limit.")
            self._add(record, prompter)
        self.index = None if index is None else index[: len(self)]
        self.limited = len(self) == limit

    def __len__(self) -> int:
        return len(self.keys)

    def _add(self, record: Record, prompter: Prompter) -> None:
        order: Prompt | Request
        if isinstance(request := record.content, Request):
            if prompter.source is not None or prompter.wanted.required:
                raise InputError(f"{record.place} is a Request, which takes no template, attach or role_column.")
            content = {field.name: value for field in fields(request) if (value := getattr(request, field.name))}
            if request.schema is not None:
                self.own_schemas[len(self)], content["schema"] = request.schema, Schema.of(request.schema).json
            identity = shown = _as_json(content, record.place)
            order, role, size = replace(request, schema=None), None, len(shown)
        else:
            shown, order = _as_json(record.content, record.place), prompter.prompt(record)
            attached = list(map(_measured, order.attachments))
            identity = jsonio.encode([order.text, order.role, *(content for content, _ in attached)])
            role, size = order.role, len(order.text.encode(errors="replace")) + sum(size for _, size in attached)
        try:
            self._orders.append(pickle.dumps(order))
        except (pickle.PicklingError, TypeError, AttributeError):
            raise InputError(f"{record.place}: a Request holds plain data only. Pass functions in tools=.") from None
        self.inputs.append(shown)
        self.keys.append(digest(identity))
        self.roles.append(role)
        self.sizes.append(size)
        self.inputs.shed()
        self._orders.shed()

    def order(self, row: int) -> Prompt | Request:
        return pickle.loads(self._orders[row])  # type: ignore[no-any-return]

    def request(self, row: int) -> Request:
        """Raises InputError for a row that cannot be sent."""
        order = self.order(row)
        if isinstance(order, Request):
            system = self.system if order.system is None else order.system
            return replace(order, system=system, schema=self.own_schemas.get(row, self.schema))
        if order.blank:
            raise InputError("The row is empty in every column that is used, so it was not sent.")
        return Request([user_message([order.text, *order.attachments])], self.system, schema=self.schema)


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
        if isinstance(content, dict):
            content = {name: f"<{len(cell)} bytes>" if type(cell) is bytes else cell for name, cell in content.items()}
        try:
            shown = to_json(content, inf_nan_mode="null", bytes_mode="base64", fallback=str)
        except ValueError:
            shown = jsonio.encode(content)  # which mends a lone surrogate
        if shown.count(b"[") + shown.count(b"{") > DEEPEST_ROW:
            room = _JSON_DEPTH - DEEPEST_ROW
            from_json(b"[" * room + shown + b"]" * room)
    except (ValueError, TypeError, RecursionError):
        raise InputError(f"{place} is nested more than {DEEPEST_ROW} deep, or is not plain data. Flatten it.") from None
    return shown
