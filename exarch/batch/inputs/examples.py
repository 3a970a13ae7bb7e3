"""Worked examples, as the turns that go before each row."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pydantic_core import to_jsonable_python

from exarch._util import jsonio
from exarch._util.text import one_line
from exarch.batch.inputs.cells import Layouts
from exarch.batch.inputs.files import InputFile
from exarch.batch.inputs.objects import record_of
from exarch.batch.inputs.prompts import Prompter
from exarch.batch.inputs.row import Record, fold
from exarch.chat.attachments import user_message
from exarch.errors import InputError
from exarch.types.request import Message
from exarch.types.schema import Schema

ANSWER = "answer"
MOST_EXAMPLES = 10_000


def example_turns(examples: Any, prompter: Prompter, schema: Any) -> list[Message]:
    """`examples` is pairs of a row and its answer, or a file of rows that hold their answers."""
    wanted = None if schema is None else Schema.of(schema)
    pairs = _in_file(examples, prompter, wanted) if isinstance(examples, InputFile) else _given(examples)
    turns: list[Message] = []
    for record, answer in pairs:
        if len(turns) >= 2 * MOST_EXAMPLES:
            raise InputError(f"A job takes at most {MOST_EXAMPLES:,} examples, which are sent with every row.")
        prompt, said = prompter.prompt(record), _said(answer, wanted, record.place)
        if prompt.blank or not said.strip():
            raise InputError(f"{record.place} has an empty {'prompt' if prompt.blank else ANSWER}. Fill it in.")
        turns += prompt.conversation or [user_message([prompt.text, *prompt.attachments])]
        turns.append({"role": "assistant", "content": said})
    return turns


def _given(examples: Any) -> Iterator[tuple[Record, Any]]:
    is_many = isinstance(examples, Iterable) and not isinstance(examples, str | Mapping)
    for number, pair in enumerate(examples if is_many else [None]):
        if not (isinstance(pair, tuple | list) and len(pair) == 2):
            raise InputError("examples takes a list of (row, answer) pairs, or a file's Path.")
        record = record_of(pair[0], f"Example {number}", Layouts())
        if not isinstance(record.content, str | dict):
            raise InputError(f"{record.place} is a Request. An example's row is a string or a dict.")
        yield record, pair[1]


def _in_file(file: InputFile, prompter: Prompter, schema: Schema | None) -> Iterator[tuple[Record, Any]]:
    """The answer is in a column for each of the schema's fields, or else in one that the template does not use."""
    fields = schema.json.get("properties", {}) if schema else {}
    used = set(map(fold, prompter.wanted.required))
    for record in file.records(prompter.wanted):
        row = record.content if isinstance(record.content, dict) else {}
        free = {fold(name): name for name in row if fold(name) not in used}
        if fields and free.keys() >= set(map(fold, fields)):
            answer = {field: _typed(row.pop(free[fold(field)]), node) for field, node in fields.items()}
        elif column := free.get(ANSWER) or (len(free) == 1 and used and next(iter(free.values()))):
            answer = row.pop(column)
        else:
            named = f", or one for each of {', '.join(fields)}" if fields else ""
            raise InputError(
                f"{record.place} has no answer. Beside the template's columns, add one called {ANSWER!r}{named}."
            )
        yield record, answer


def _typed(cell: Any, node: Any) -> Any:
    """A table's cell is text, where the schema may want a number, a list or nothing."""
    if not isinstance(cell, str) or jsonio.dig(node, "type") == "string":
        return cell
    return jsonio.decode_or_text(cell.lower() if cell.lower() in ("true", "false") else cell) if cell else None


def _said(answer: Any, schema: Schema | None, place: str) -> str:
    """The answer as the model would write it."""
    value = to_jsonable_python(answer, fallback=str)
    if schema is None:
        return "" if value is None else value if isinstance(value, str) else jsonio.encode(value).decode()
    readings = [_typed(value, None), value] if isinstance(value, str) else [value]
    if len(fields := list(schema.json.get("properties", ()))) == 1:  # a bare label
        readings = [one if jsonio.dig(one, fields[0]) is not None else {fields[0]: one} for one in readings] + readings
    problems = []
    for reading in readings:
        try:
            schema.parse(said := jsonio.encode(reading).decode())
        except ValueError as error:
            problems.append(one_line(str(error)))
        else:
            return said
    raise InputError(f"{place} has an answer that does not match the schema: {problems[0]}")
