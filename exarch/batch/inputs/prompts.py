"""From a row's columns to what is sent for it."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import to_jsonable_python

from exarch._util import jsonio
from exarch.batch.inputs.row import TEXT, Record, column_named, fold
from exarch.batch.inputs.table import Wanted
from exarch.batch.inputs.template import BoundTemplate, Template
from exarch.errors import InputError

_PROMPT = "prompt"
"""The column that is sent when there is no template."""
_NO_TEMPLATE = "Give a template, such as 'Summarise: {text}', or call the column of prompts 'prompt'."


class Prompt(NamedTuple):
    text: str
    attachments: tuple[Path | bytes, ...]
    role: str | None
    blank: bool
    """Every cell that it uses is empty, so any answer would be made up."""


class Prompter:
    def __init__(
        self,
        template: str | None,
        attach: Sequence[str] = (),
        role_column: str | None = None,
        roles: Collection[str] = (),
        folder: Path | None = None,
    ) -> None:
        """Attachments are looked for in `folder`, and then in the working directory."""
        self.source = template
        self._template = None if template is None else Template(template)
        self._attach, self._role_column, self._folder = list(attach), role_column, folder
        self._roles = {fold(role): role for role in roles}
        if bool(role_column) != bool(roles):
            raise InputError("Roles and the column that picks one go together: give both, or neither.")
        self._others = [*attach, *filter(None, [role_column])]
        self._bound: BoundTemplate | None = None
        self._columns: tuple[tuple[str, ...], list[str]] | None = None

    @property
    def wanted(self) -> Wanted:
        if self._template is None:
            return Wanted(self._others, [_PROMPT, TEXT])
        return Wanted([*self._template.required, *self._others], self._template.possible)

    def prompt(self, record: Record) -> Prompt:
        row = {TEXT: record.content} if isinstance(record.content, str) else record.content
        bound = self._bound = self._bound or self._bind(row, record.place)
        names = tuple(row)
        if self._columns is None or self._columns[0] != names:
            self._columns = names, [column_named(name, names, record.place) for name in (*bound.fields, *self._others)]
        cells = [row[column] for column in self._columns[1]]
        role = self._role(cells.pop(), record.place) if self._role_column else None
        texts = list(map(_spelled, cells[: len(bound.fields)]))
        attachments = tuple(file for cell in cells[len(texts) :] for file in self._files(cell, record.place))
        return Prompt(bound.fill(texts), attachments, role, not (attachments or any(map(str.strip, texts))))

    def _bind(self, row: Mapping[str, Any], place: str) -> BoundTemplate:
        if self._template is None:
            free = [name for name in row if fold(name) not in map(fold, self._others)]
            if len(free := [name for name in free if fold(name) == _PROMPT] or free) != 1:
                raise InputError(f"{place} has {len(free)} columns that could be the prompt. {_NO_TEMPLATE}")
            return BoundTemplate(["", ""], free)
        bound = self._template.bind(row, place)
        if not (bound.fields or self._attach):
            example = f"{{{next(iter(row), TEXT)}}}"
            raise InputError(
                f"The template has no field, so every row would be the same. Add one in single braces: {example}."
            )
        return bound

    def _role(self, cell: Any, place: str) -> str | None:
        name = _spelled(cell)
        if name.strip() and fold(name) not in self._roles:
            raise InputError(f"{place}: no role is called {name!r}. The roles are {', '.join(self._roles.values())}.")
        return self._roles.get(fold(name))

    def _files(self, cell: Any, place: str) -> list[Path | bytes]:
        if isinstance(cell, list | tuple):
            return [file for item in cell for file in self._files(item, place)]
        if cell is None or isinstance(cell, bytes):
            return [cell] if cell else []
        if not isinstance(cell, str | os.PathLike):
            raise InputError(f"{place}: an attachment is a file's path, or bytes, not a {type(cell).__name__}.")
        return [self._located(Path(name))] if (name := str(cell).strip()) else []

    def _located(self, path: Path) -> Path:
        return self._folder / path if self._folder and os.path.exists(self._folder / path) else path


def _spelled(cell: Any) -> str:
    if cell is None:
        return ""
    if isinstance(cell, bool | dict | list | tuple):
        return jsonio.encode(to_jsonable_python(cell, fallback=str, bytes_mode="base64")).decode()
    return cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
