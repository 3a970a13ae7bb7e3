"""Typed cells as text, and back again. A cell's kind is what an export needs to know besides its text."""

import re
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any, NamedTuple
from unicodedata import category

from exarch.batch.inputs.row import PLAIN, Layout

_KINDS = {"datetime": datetime, "date": date, "time": time, "duration": timedelta, "decimal": Decimal}
_LITERAL = re.compile(r'"([^"]*)"|\[\$([^]-]*)[^]]*]|\[[^]]*]|\\(.)|[_*].|([^\x00-\x7f]|\$)')
_DIGITS = re.compile(r"[#,\s-]*([0,-]*)(?:\.(0*)#*)?\s*(%?)\s*")
_CURRENCY_WORD = re.compile(r"[A-Z]{3}|(kr|zł|Kč|Ft|Fr|lei|лв|руб|грн|Rp|Rs|RM|R|TL|円|元)\.?")


class _Format(NamedTuple):
    before: str
    digits: int
    decimals: int
    percent: str
    after: str


def kind_of(cell: Any) -> str:
    """Empty for a cell that JSON holds as it is."""
    cls: type = type(cell)
    return _kind_of_type(cls)


@lru_cache(maxsize=256)
def _kind_of_type(cls: type) -> str:
    return next((kind for kind, base in _KINDS.items() if issubclass(cls, base)), "")


def sheet_kind(value: Any, number_format: str) -> str:
    if type(value) in (int, float):
        return f"number:{number_format}"
    if isinstance(value, bool):
        return "boolean"
    return f"{kind_of(value)}:{number_format}"


def sheet_text(value: Any, number_format: str) -> str:
    """The cell much as the sheet shows it, but with no digit rounded away, and dates in ISO form."""
    if type(value) is int and number_format == "General":
        return str(value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time() else value)
    if not isinstance(value, int | float):
        return str(value)
    before, digits, decimals, percent, after = _parsed(number_format)
    number = abs(Decimal(value if isinstance(value, int) else f"{value:.15g}"))  # a spreadsheet keeps 15 digits
    whole, _, fraction = f"{number.scaleb(2) if percent else number:f}".partition(".")
    fraction = fraction.ljust(decimals, "0")
    return f"{'-' * (value < 0)}{before}{whole.zfill(digits)}{'.' * bool(fraction)}{fraction}{percent}{after}"


@lru_cache(maxsize=1024)
def _parsed(number_format: str) -> _Format:
    positive = number_format.partition(";")[0]
    before = after = ""
    for found in _LITERAL.finditer(positive):
        sign = "".join(found.groups("")).strip()
        if sign and (found[2] or _CURRENCY_WORD.fullmatch(sign) or "Sc" in map(category, sign)):
            if re.search("[0#]|General", _LITERAL.sub("", positive[: found.start()])):
                after += sign if after else f" {sign}"
            else:
                before += sign
    before += " " * (len(before) > 1 and category(before[-1]) != "Sc")
    fixed = _DIGITS.fullmatch(_LITERAL.sub("", positive))
    digits, decimals, percent = fixed.groups("") if fixed else ("", "", "")
    return _Format(before, digits.count("0"), len(decimals), percent, after)


def restored(text: str, kind: str) -> Any:
    """The value that `text` stands for, or the text itself if it is not of that kind."""
    if kind == "number:General" and len(text) < 20 and text.isdecimal():  # by far the commonest
        return int(text)
    name, _, number_format = kind.partition(":")
    if name == "boolean":
        return {"TRUE": True, "FALSE": False}.get(text, text)
    try:
        if name != "number":
            return _adapter(name).validate_python(text)
        before, _, _, percent, after = _parsed(number_format)
        figures = text.replace(before, "", 1).removesuffix(after).removesuffix(percent)
        return float(f"{figures}e-2") if percent else float(figures) if "." in figures else int(figures)
    except ValueError:
        return text


class Layouts:
    """A column keeps its kind until a cell needs another, so that rows with gaps in different places share a layout."""

    def __init__(self) -> None:
        self._kinds: dict[str, str] = {}
        self.latest = PLAIN

    def of(self, row: Mapping[str, Any], kinds: Iterable[str], gap: int = 0) -> Layout:
        """`kinds` has that of each of the row's cells."""
        known, changed = self._kinds, gap != self.latest.gap
        for (name, cell), kind in zip(row.items(), kinds, strict=False):
            if kind != (usual := known.get(name, "")) and (kind or _would_change(cell, usual)):
                known[name], changed = kind, True
        if changed:
            self.latest = Layout(gap, tuple(pair for pair in known.items() if pair[1]))
        return self.latest


def _would_change(cell: Any, kind: str) -> bool:
    return isinstance(cell, str) and cell != "" and not isinstance(restored(cell, kind), str)


@cache
def _adapter(kind: str) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(_KINDS.get(kind, str))
