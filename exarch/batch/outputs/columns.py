"""A run as columns, with one row for each input row. Frames and exports are made of these."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Mapping
from enum import Enum
from itertools import batched, chain
from typing import Any

from msgspec import UNSET
from pydantic_core import from_json

from exarch._util import jsonio
from exarch.batch.inputs.cells import kind_of, restored
from exarch.batch.inputs.row import PLAIN
from exarch.batch.outputs.answers import Answers
from exarch.batch.outputs.result import NOT_RUN, typed_value
from exarch.batch.store.results import DONE, FAILED, PENDING, SKIPPED
from exarch.batch.store.saved_line import SavedAnswer, SavedUsage, decode_answer
from exarch.types.reply import StopReason

INPUT, FIELD, OWN = range(3)
Key = tuple[int, str]
"""Which of those a column is, and its name among them."""
Cells = dict[str, Any]
_RESERVED = ("text", "stop_reason", "input_tokens", "output_tokens", "cost", "error")
"""These keep their names beside a field of the same name. exarch's other columns give way."""
_OWN = (*_RESERVED, "row_status", "served_model")
_STATUS = {FAILED: "failed", PENDING: "pending", SKIPPED: "skipped", DONE: "done"}
_PROBABILITY = ".p_"
_CHUNK_LINES, _CHUNK_BYTES = 2048, 8 * 1024 * 1024
_STOP_REASONS: dict[StopReason | None, str] = {reason: reason.value for reason in StopReason}
_CANCELLED = {"type": "CancelledError", "message": NOT_RUN}


@dataclasses.dataclass
class Chunk:
    """Some consecutive rows."""

    columns: dict[Key, list[Any]]
    gaps: list[int]
    row_kinds: list[dict[str, str]]
    """May be empty if no row has any."""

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

    def chunks(self) -> Iterator[Chunk]:
        source, results = self._answers.source, self._answers.results
        saved = results.lines()
        start, size, lines = 0, 0, list[SavedAnswer]()
        for index, state in enumerate(results.states):
            if state != PENDING:
                line = decode_answer(data := next(saved))
                lines.append(_unanswered(line.input) if state == SKIPPED else line)
            else:
                lines.append(_unanswered(from_json(data := source[index]), None if self._for_export else _CANCELLED))
            size += len(data)
            if (size > _CHUNK_BYTES or len(lines) >= _CHUNK_LINES) and not len(lines) % source.samples:
                yield self._chunk(start, lines)
                start, size, lines = index + 1, 0, []
        if lines:
            yield self._chunk(start, lines)

    def _chunk(self, start: int, lines: list[SavedAnswer]) -> Chunk:
        source, samples = self._answers.source, self._answers.source.samples
        states = self._answers.results.states[start : start + len(lines)]
        if not self._for_export:
            self._apply_schemas(start, lines, states)
        fields, own = self._fields(lines), _own_columns(lines, states)
        if samples > 1:
            fields, own = list(map(_voted, batched(fields, samples, strict=True))), _summed(own, samples)
        firsts = range(start, start + len(lines), samples)
        if source.from_file:
            own["line"] = list(map(source.line, firsts))
        inputs = _named([line.input for line in lines[::samples]], "input") if self._with_inputs else []
        parts = (_by_column(inputs), _by_column(fields), own)
        columns = {(group, name): cells for group, part in enumerate(parts) for name, cells in part.items()}
        for key, cells in columns.items():
            self._filled[key] = self._filled.get(key) or cells.count(None) < len(cells)
        if source.layouts == [PLAIN]:
            return Chunk(columns, [0] * len(firsts), [])
        layouts = list(map(source.layout, firsts))
        distinct = {id(layout): layout for layout in layouts}
        kinds = {identity: dict(layout.kinds) for identity, layout in distinct.items()}
        return Chunk(columns, [layout.gap for layout in layouts], [kinds[id(layout)] for layout in layouts])

    def _apply_schemas(self, start: int, lines: list[SavedAnswer], states: bytearray) -> None:
        for at, line in enumerate(lines):
            if states[at] == DONE:
                value, error = typed_value(line, self._answers.schema_of(start + at))
                line.value = _plain(value)
                if error:
                    states[at], line.error = FAILED, {"type": type(error).__name__, "message": error.summary}

    def _fields(self, lines: list[SavedAnswer]) -> list[Cells]:
        rows = _named([line.value for line in lines], "value")
        if self._for_export:
            rows = [_flattened(row, "", {}) for row in rows]
        for row, line in zip(rows, lines, strict=True):
            if line.probabilities:
                for field, labels in line.probabilities.items():
                    row.update((f"{field}{_PROBABILITY}{label}", chance) for label, chance in labels.items())
        return rows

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


def _unanswered(row: Any, error: Cells | None = None) -> SavedAnswer:
    return SavedAnswer(input=row, text=None, value=None, stop_reason=None, usage=SavedUsage(), error=error)


def _named(values: list[Any], name: str) -> list[Cells]:
    return [value if type(value) is dict else {} if value is None else {name: value} for value in values]


def _by_column(rows: list[Cells]) -> dict[str, list[Any]]:
    return {name: [row.get(name) for row in rows] for name in dict.fromkeys(chain.from_iterable(rows))}


def _own_columns(lines: list[SavedAnswer], states: bytearray) -> dict[str, list[Any]]:
    usages = [line.usage for line in lines]
    return {
        "text": [line.text for line in lines],
        "stop_reason": [_STOP_REASONS.get(line.stop_reason) for line in lines],
        "input_tokens": [None if used.unreported_turns or used.input is UNSET else used.input for used in usages],
        "output_tokens": [None if used.unreported_turns or used.output is UNSET else used.output for used in usages],
        "cost": [used.cost for used in usages],
        "error": [line.error and f"{line.error['type']}: {line.error['message']}" for line in lines],
        "row_status": [_STATUS[state] for state in states],
        "served_model": [line.served_model for line in lines],
    }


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


def _flattened(fields: Cells, prefix: str, into: Cells) -> Cells:
    for name, value in fields.items():
        if type(value) is dict and value:
            _flattened(value, f"{prefix}{name}.", into)
        else:
            into[prefix + name] = value
    return into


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


def _summed(own: dict[str, list[Any]], samples: int) -> dict[str, list[Any]]:
    summed = {f"text.{at + 1}": own["text"][at::samples] for at in range(samples)}
    for name in _OWN[1:]:
        rows = batched(own[name], samples, strict=True)
        if name in ("input_tokens", "output_tokens", "cost"):
            summed[name] = [None if None in each else sum(each) for each in rows]
        elif name == "row_status":
            summed[name] = [min(each, key=list(_STATUS.values()).index) for each in rows]
        else:
            summed[name] = ["; ".join(dict.fromkeys(filter(None, each))) or None for each in rows]
    return summed


def text_of_cell(cell: Any) -> str | None:
    """For a format or a column that can hold only text."""
    if cell is None or isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return "true" if cell else "false"
    return jsonio.encode(cell).decode() if isinstance(cell, list | dict) else str(cell)
