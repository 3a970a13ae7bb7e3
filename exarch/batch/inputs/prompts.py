"""From a row's columns to what is sent for it."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct
from pydantic_core import to_jsonable_python

from exarch._util import jsonio
from exarch.batch.inputs.conversations import conversation_in
from exarch.batch.inputs.row import MESSAGES, TEXT, Numeral, Record, column_named, fold
from exarch.batch.inputs.table import Wanted
from exarch.batch.inputs.template import BoundTemplate, Template
from exarch.batch.inputs.usual_rows import UsualRows
from exarch.errors import InputError

_PROMPT = "prompt"
"""The column that is sent when there is no template."""
_LINE_END = re.compile("\r\n?")
_NO_TEMPLATE = "Give a template, such as 'Summarise: {text}', or call the column of prompts 'prompt'."


class Prompt(Struct, frozen=True):
    text: str
    attachments: tuple[Path | bytes, ...] = ()
    role: str | None = None
    blank: bool = False
    """Every cell that it uses is empty, so any answer would be made up."""
    conversation: list[Any] | None = None
    """Sent in place of `text`."""
    identity: str | None = None
    """What its result is known by, where that is not `text`."""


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
        self._conversations = False
        self._bound: BoundTemplate | None = None
        self._names: list[str] | None = None
        self._columns: list[str] = []
        """Those that are used, of a row with these `_names`."""

    @property
    def wanted(self) -> Wanted:
        if self._template is None:
            return Wanted(self._others, [_PROMPT, MESSAGES, TEXT])
        return Wanted([*self._template.required, *self._others], self._template.possible)

    @property
    def fixed_start(self) -> str:
        """What every prompt begins with."""
        return self._bound.texts[0] if self._bound else ""

    def usual_rows(self) -> UsualRows | None:
        """For rows with the columns of the latest one, if its prompt took a single cell."""
        takes_one_cell = len(self._columns) == 1 and not (self._others or self._conversations)
        if takes_one_cell and self._bound and self._names and UsualRows.suit(self._names):
            return UsualRows(self._names, self._columns[0], self._bound.texts)
        return None

    def prompt(self, record: Record) -> Prompt:
        place, row = record.place, {TEXT: record.content} if isinstance(record.content, str) else record.content
        bound = self._bound = self._bound or self._bind(row, place)
        if (names := [*row]) != self._names:
            self._columns = [column_named(name, names, place) for name in (*bound.fields, *self._others)]
            self._names = names
        cells = [row[column] for column in self._columns]
        role = self._role(cells.pop(), place) if self._role_column else None
        attachments: tuple[Path | bytes, ...] = ()
        if self._attach:
            attachments = tuple(file for cell in cells[len(bound.fields) :] for file in self._files(cell, place))
            del cells[len(bound.fields) :]
        if self._conversations and (messages := conversation_in(cells[0], place)) is not None:
            return Prompt("", attachments, role, not messages, messages)
        texts = cells
        for cell in cells:
            if type(cell) is not str:
                texts = list(map(_spelled, cells))
                break
        text, identity = bound.fill(texts), None
        # A row stays the same row when a table's line ends change, and is known by a float's full spelling.
        if record.from_table and "\r" in text:
            identity = bound.fill([_LINE_END.sub("\n", cell) for cell in texts])
        elif texts is not cells:
            identity = bound.fill([str(cell) if _is_float(cell) else _spelled(cell) for cell in cells])
        return Prompt(text, attachments, role, not (attachments or "".join(texts).strip()), None, identity)

    def _bind(self, row: Mapping[str, Any], place: str) -> BoundTemplate:
        if self._template is None:
            free = [name for name in row if fold(name) not in map(fold, self._others)]
            named = ([name for name in free if fold(name) == evident] for evident in (_PROMPT, MESSAGES))
            if len(free := next(filter(None, named), free)) != 1:
                raise InputError(f"{place} has {len(free)} columns that could be the prompt. {_NO_TEMPLATE}")
            self._conversations = fold(free[0]) == MESSAGES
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


def _is_float(cell: Any) -> bool:
    return type(cell) in (float, Numeral)


def _spelled(cell: Any) -> str:
    if cell is None:
        return ""
    if _is_float(cell):  # one gap makes floats of a frame's whole numbers
        return str(cell).removesuffix(".0")
    if isinstance(cell, bool | dict | list | tuple):
        return jsonio.encode(to_jsonable_python(cell, fallback=str, bytes_mode="base64")).decode()
    return cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
