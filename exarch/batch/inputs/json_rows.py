"""JSON Lines, and JSON as other programs write it: an array of rows, or rows spread over several lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

from exarch.batch.inputs.row import DEEPEST_ROW, LARGEST_ROW, Record, Spelled
from exarch.batch.inputs.text import TextFile
from exarch.errors import InputError

_NEXT = re.compile(r"[^\s,\x1a]")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("an object has the same key twice")
    return fields


_decoder = json.JSONDecoder(
    parse_float=Spelled, parse_constant=lambda name: None if name == "NaN" else Spelled(name), object_pairs_hook=_object
)


def read_json(file: TextFile) -> Iterator[Record]:
    lines = iter(file)
    number, begun, in_array = 1, False, False
    for text in lines:
        at = 0
        if text.startswith("{"):  # as nearly every line does, with nothing after its object
            place = file.place(number)
            row, text, start, at = _decode(text, 0, lines, place)
            yield Record(place, row, number)
            begun, number = True, number + text.count("\n", start, at)
            if text[at:] == "\n":
                number += 1
                continue
        while found := _NEXT.search(text, at):
            number += text.count("\n", at, found.start())
            place = file.place(number)
            if (found[0] == "[" and not begun) or (found[0] == "]" and in_array):
                begun, in_array, at = True, not in_array, found.end()
                continue
            begun = True
            row, text, start, at = _decode(text, found.start(), lines, place)
            if not isinstance(row, dict | str):
                raise InputError(f'{place} holds a JSON {_kind(row)}. A row is a string, or an object: {{"text": …}}.')
            yield Record(place, row, number)
            number += text.count("\n", start, at)
        number += text.count("\n", at)
    if in_array:
        raise InputError(f"{file.name} ends inside its JSON array. Check that the file is whole.")


def _kind(value: Any) -> str:
    return "array" if isinstance(value, list) else "null" if value is None else "number or boolean"


def _decode(text: str, start: int, lines: Iterator[str], place: str) -> tuple[Any, str, int, int]:
    """The value at `start`, the text with any further lines that it took, and where in that it starts and ends."""
    while True:
        try:
            row, end = _decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            unfinished = error.pos >= len(text.rstrip()) and len(text) - start <= LARGEST_ROW
            if not (unfinished and (more := _lines_of_size(lines, len(text) - start))):
                raise InputError(f"{place} starts a row that is not valid JSON: {error.msg}. Fix it.") from None
            text, start = text[start:] + more, 0
        except ValueError as error:
            raise InputError(f"{place} cannot be read: {error}. Fix it.") from None
        except RecursionError:
            raise InputError(f"{place} is nested more than {DEEPEST_ROW} deep. Flatten it.") from None
        else:
            return row, text, start, end


def _lines_of_size(lines: Iterator[str], size: int) -> str:
    """Doubling the text at each try keeps the time linear."""
    taken = []
    for line in lines:
        taken.append(line)
        if (size := size - len(line)) <= 0:
            break
    return "".join(taken)
