"""A run as columns, with one row for each input row. Frames and exports are made of these."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Mapping
from enum import Enum
from itertools import chain
from typing import Any, NamedTuple

from pydantic_core import from_json

from exarch._util import jsonio
from exarch.batch.inputs.cells import kind_of, restored
from exarch.batch.inputs.row import Layout
from exarch.batch.outputs.answers import Answers
from exarch.batch.outputs.result import NOT_RUN, typed_value
from exarch.batch.store.results import DONE, FAILED, PENDING, SKIPPED

INPUT, FIELD, OWN = range(3)
Key = tuple[int, str]
"""Which of those a column is, and its name among them."""
Cells = dict[str, Any]
_RESERVED = ("text", "stop_reason", "input_tokens", "output_tokens", "cost", "error")
"""These keep their names beside a field of the same name. exarch's other columns give way."""
_OWN = (*_RESERVED, "row_status", "served_model")
_STATUS = {FAILED: "failed", PENDING: "pending", SKIPPED: "skipped", DONE: "done"}
_PROBABILITY = ".p_"
_CHUNK_ROWS, _CHUNK_BYTES = 2048, 8 * 1024 * 1024


class Chunk(NamedTuple):
    """Some consecutive rows."""

    columns: dict[Key, list[Any]]
    gaps: list[int]
    row_kinds: list[dict[str, str]]

    def cells(self, key: Key) -> list[Any]:
        """As JSON holds them."""
        return self.columns.get(key) or [None] * len(self.gaps)

    def kinds(self, key: Key) -> list[str]:
        """Empty for a column that JSON holds as it is."""
        kinds = [row.get(key[1], "") for row in self.row_kinds] if key[0] == INPUT else []
        return kinds if any(kinds) else []

    def values(self, key: Key) -> list[Any]:
        """With the types that they had in the input."""
        if not (kinds := self.kinds(key)):
            return self.cells(key)
        pairs = zip(self.cells(key), kinds, strict=True)
        return [
            None if cell == "" else restored(cell, kind) if kind and type(cell) is str else cell for cell, kind in pairs
        ]


class Columns:
    def __init__(self, answers: Answers, *, for_export: bool) -> None:
        """An export has every input column, and nested fields flattened. A frame has the schema's own types."""
        self._answers, self._for_export = answers, for_export
        self._with_inputs = for_export or answers.source.from_file or answers.source.loaded
        self._filled: dict[Key, bool] = {}
        """Each column so far, and whether it has had a value."""
        self._bytes_read = 0

    def chunks(self) -> Iterator[Chunk]:
        source = self._answers.source
        rows, layouts = list[tuple[Cells, Cells, Cells]](), list[Layout]()
        for first in range(0, len(source), source.samples):
            rows.append(self._row(first))
            layouts.append(source.layout(first))
            if self._bytes_read > _CHUNK_BYTES or len(rows) == _CHUNK_ROWS:
                yield self._chunk(rows, layouts)
                rows, layouts, self._bytes_read = [], [], 0
        if rows:
            yield self._chunk(rows, layouts)

    def _chunk(self, rows: list[tuple[Cells, Cells, Cells]], layouts: list[Layout]) -> Chunk:
        columns = {
            (group, name): [row.get(name) for row in part]
            for group, part in enumerate(zip(*rows, strict=True))
            for name in dict.fromkeys(chain.from_iterable(part))
        }
        for key, cells in columns.items():
            self._filled[key] = self._filled.get(key) or cells.count(None) < len(cells)
        distinct = {id(layout): layout for layout in layouts}
        kinds = {identity: dict(layout.kinds) for identity, layout in distinct.items()}
        return Chunk(columns, [layout.gap for layout in layouts], [kinds[id(layout)] for layout in layouts])

    def names(self) -> dict[Key, str]:
        """Each column's heading, in order. Call it once the chunks have been read."""
        source = self._answers.source
        inputs, fields, own = ([name for group, name in self._filled if group == wanted] for wanted in range(3))
        fields, own = fields or self._answers.fields, own or list(_OWN)
        # An object that is null in some rows has no column beside those of its own fields.
        fields = [name for name in fields if not (self._for_export and self._is_only_null(name, fields))]
        taken = set(inputs if self._for_export else source.frame_columns)
        prefix = {INPUT: "input.", FIELD: "value.", OWN: "reply."}
        claims = [(OWN, name) for name in own if name in _RESERVED] + [(FIELD, name) for name in fields]
        claims += [] if self._for_export else [(INPUT, name) for name in inputs]
        names = {(INPUT, name): name for name in inputs}
        for group, name in claims + [(OWN, name) for name in own if name not in _RESERVED]:
            free = name
            while free in taken:
                free = prefix[group] + free
            taken.add(free)
            names[group, name] = free
        return {(group, name): names[group, name] for group, part in enumerate((inputs, fields, own)) for name in part}

    def _is_only_null(self, name: str, fields: list[str]) -> bool:
        return not self._filled.get((FIELD, name)) and any(other.startswith(f"{name}.") for other in fields)

    def _row(self, first: int) -> tuple[Cells, Cells, Cells]:
        source = self._answers.source
        if source.samples == 1:
            content, fields, own = self._answer(first)
        else:
            contents, *parts = zip(*map(self._answer, range(first, first + source.samples)), strict=True)
            content, fields, own = contents[0], _voted(parts[0]), _summed(parts[1])
        if not self._with_inputs or content is None:
            content = {}
        elif not isinstance(content, dict):
            content = {"input": content}
        if source.from_file:
            own["line"] = source.line(first)
        return content, fields, own

    def _answer(self, index: int) -> tuple[Any, Cells, Cells]:
        answers = self._answers
        state = answers.results.states[index]
        data = answers.source[index] if state in (PENDING, SKIPPED) else answers.results.line(index) or b""
        line, self._bytes_read = from_json(data), self._bytes_read + len(data)
        if state in (PENDING, SKIPPED):
            own: Cells = dict.fromkeys(_OWN) | {"row_status": _STATUS[state]}
            if state == PENDING and not self._for_export:
                own["error"] = f"CancelledError: {NOT_RUN}"
            return line, {}, own
        usage, value = line["usage"], line["value"]
        problem = line["error"] and f"{line['error'].get('type')}: {line['error'].get('message')}"
        if not (self._for_export or problem):
            value, error = typed_value(line, answers.schema_of(index))
            value, problem = _plain(value), error and f"{type(error).__name__}: {error.summary}"
        known = not usage.get("unreported_turns")
        own = {
            "text": line["text"],
            "stop_reason": line["stop_reason"],
            "input_tokens": usage.get("input") if known else None,
            "output_tokens": usage.get("output") if known else None,
            "cost": usage.get("cost"),
            "error": problem,
            "row_status": "failed" if problem else "done",
            "served_model": line.get("served_model"),
        }
        fields = value if isinstance(value, dict) else {} if value is None else {"value": value}
        if self._for_export and dict in map(type, fields.values()):
            fields = dict(_flattened(fields))
        for field, labels in (line.get("probabilities") or {}).items():
            fields = fields | {f"{field}{_PROBABILITY}{label}": chance for label, chance in labels.items()}
        return line["input"], fields, own


def _plain(value: Any) -> Any:
    """With no enums or models in it."""
    if type(value) in (str, int, float, bool):
        return value
    if isinstance(value, Enum):
        return _plain(value.value)
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif hasattr(value, "model_dump"):
        value = value.root if type(value).model_fields.keys() == {"root"} else dict(value)
        return _plain(value)
    if isinstance(value, Mapping):
        return {str(_plain(name)): _plain(part) for name, part in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return list(map(_plain, value))
    is_scalar = value is None or isinstance(value, bytes) or kind_of(value)
    return value if is_scalar else str(value)  # such as a URL or a UUID


def _flattened(fields: Cells, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        if isinstance(value, dict) and value:
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _voted(samples: tuple[Cells, ...]) -> Cells:
    """For each field: the commonest answer unless there is a tie, the share that gave it, and every answer."""
    fields: Cells = {}
    for name in dict.fromkeys(chain.from_iterable(samples)):
        given = [sample[name] for sample in samples if name in sample]
        if _PROBABILITY not in name:
            spellings = list(map(text_of_cell, given))
            (winner, votes), *others = Counter(spellings).most_common(2)
            fields[name] = None if others and others[0][1] == votes else given[spellings.index(winner)]
            fields[f"{name}.agreement"] = votes / len(given)
        fields.update((f"{name}.{number}", sample.get(name)) for number, sample in enumerate(samples, 1))
    return fields


def _summed(samples: tuple[Cells, ...]) -> Cells:
    def each(name: str) -> list[Any]:
        return [sample[name] for sample in samples]

    own = {f"text.{number}": text for number, text in enumerate(each("text"), 1)}
    for name in _OWN[1:]:
        if name in ("input_tokens", "output_tokens", "cost"):
            own[name] = None if None in each(name) else sum(each(name))
        elif name == "row_status":
            own[name] = min(each(name), key=list(_STATUS.values()).index)
        else:
            own[name] = "; ".join(dict.fromkeys(filter(None, each(name)))) or None
    return own


def text_of_cell(cell: Any) -> str | None:
    """For a format or a column that can hold only text."""
    if cell is None or isinstance(cell, str):
        return cell
    return jsonio.encode(cell).decode() if isinstance(cell, bool | list | dict) else str(cell)
