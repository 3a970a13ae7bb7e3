"""A worksheet's cells as XML. Text is always an inline string, so none can be a formula."""

import math
import re
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from exarch.batch.outputs.columns import text_of_cell
from exarch.errors import ConfigError

Styles = Mapping[str, str]
"""By number format, the attribute that gives it to a cell."""
SHEET_CELL = 32_767
TIME_FORMATS = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}
_SHEET_DIGITS = 10**15
_EPOCH, _DAY = datetime(1899, 12, 30), timedelta(days=1)
_UNFIT = re.compile(r"[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
"""What XML cannot hold, and what could be read as the escape for such a character."""


def cells_xml(values: list[Any], kinds: list[str], column: str, rows: list[str], styles: Styles) -> list[str]:
    """Part of a column. An empty cell has no XML."""
    return [
        "" if value is None or value == "" else f'<c r="{column}{row}"{_content(value, kind, row, styles)}</c>'
        for value, kind, row in zip(values, kinds or [""] * len(rows), rows, strict=True)
    ]


def _content(value: Any, kind: str, row: str, styles: Styles) -> str:
    if type(value) is str:
        return _text(value, row)
    if type(value) is bool:
        return f' t="b"><v>{value:d}</v>'
    number_format = kind.partition(":")[2]
    if isinstance(value, int | float | Decimal) and (":" in kind or _fits(value)):
        return f"{styles.get(number_format, '')}><v>{value}</v>"
    if type(value) in TIME_FORMATS and _is_sheet_time(value):
        return f"{styles.get(number_format or TIME_FORMATS[type(value)], '')}><v>{_days(value)}</v>"
    return _text(text_of_cell(value) or "", row)


def _text(text: str, row: str) -> str:
    if len(text) > SHEET_CELL:
        raise too_large(f"{SHEET_CELL:,} characters in a cell, and row {row} has more")
    if "_x" in text or not text.isprintable():
        text = _UNFIT.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return f' t="inlineStr"><is><t xml:space="preserve">{text}</t></is>'


def _fits(number: float | Decimal) -> bool:
    if isinstance(number, float):
        return math.isfinite(number)
    return -_SHEET_DIGITS < number < _SHEET_DIGITS and (
        isinstance(number, int) or Decimal(f"{float(number):.15g}") == number
    )


def _is_sheet_time(value: Any) -> bool:
    return getattr(value, "tzinfo", None) is None and getattr(value, "year", 1900) >= 1900


def _days(value: date | time | timedelta) -> float:
    if isinstance(value, timedelta):
        return value / _DAY
    if isinstance(value, time):
        return (datetime.combine(_EPOCH, value) - _EPOCH) / _DAY
    days = ((value if isinstance(value, datetime) else datetime.combine(value, time())) - _EPOCH) / _DAY
    return days - 1 if days < 61 else days  # sheets count a 29 February 1900


def too_large(limit: str) -> ConfigError:
    return ConfigError(f"A worksheet holds at most {limit}. Export to CSV or Parquet.")
