"""One row of input, and how its columns are named."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any, NamedTuple
from unicodedata import normalize

from msgspec import Struct

from exarch._util.text import one_line
from exarch.errors import InputError

TEXT = "text"
"""The name of the one column that a plain string has."""
MESSAGES = "messages"
"""The name of a column of conversations."""
LARGEST_ROW = 32 * 1024 * 1024
DEEPEST_ROW = 100


class Layout(NamedTuple):
    """What an export needs, besides a row's JSON, to put the row back as it was."""

    gap: int = 0
    """How many empty rows stood above it."""
    kinds: tuple[tuple[str, str], ...] = ()
    """By column, what its text stands for: `date`, or with a sheet's format, `number:0.00`."""


PLAIN = Layout()


class Record(Struct):
    place: str
    """Where it is, for a message: `reviews.csv, line 7`."""
    content: Any
    """A string, a dict or a Request."""
    line: int | None = None
    layout: Layout = PLAIN
    from_table: bool = False


class Spelled(float):
    """A number that remembers how it was typed, so that `1.50` does not reach the model as `1.5`."""

    spelling: str

    def __new__(cls, spelling: str) -> Spelled:
        number = super().__new__(cls, spelling)
        number.spelling = spelling
        return number

    def __str__(self) -> str:
        return self.spelling


class Numeral(str):
    """A float of a series, as text."""


def fold(name: object) -> str:
    """What is left of a column's name once case and spacing are ignored."""
    return " ".join(normalize("NFC", str(name)).casefold().split())


def unique(names: Iterable[str]) -> list[str]:
    """`a`, `a`, `b` become `a`, `a (2)`, `b`."""
    taken: dict[str, None] = {}
    counts: dict[str, int] = {}
    for name in names:
        free = name
        while free in taken:
            counts[name] = counts.get(name, 1) + 1
            free = f"{name} ({counts[name]})"
        taken[free] = None
    return list(taken)


def column_named(name: str, columns: Iterable[Any], place: str) -> Any:
    """The one of `columns` that `name` means."""
    columns = list(columns)
    found = [column for column in columns if fold(column) == fold(name)]
    if len(found) > 1:
        found = [column for column in found if column == name] or found
    if len(found) > 1:
        raise InputError(f"{place}: {len(found)} columns are called {name!r}. Rename all but one.")
    if not found:
        raise unknown_column(name, columns, place)
    return found[0]


def unknown_column(name: str, columns: Iterable[Any], place: str) -> InputError:
    known = {fold(column): str(column) for column in columns}
    near = get_close_matches(fold(name), known, 1)
    hint = f"Did you mean {known[near[0]]!r}?" if near else "To keep a brace as text, double it."
    listed = one_line(", ".join(map(repr, known.values())), 300) or "none"
    return InputError(f"{place}: there is no column {name!r}. The columns are {listed}. {hint}")
