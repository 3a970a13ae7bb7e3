"""A text file's numbered lines: Unicode in any form, or the Windows-1252 that Excel saves."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from exarch.batch.inputs.record import LARGEST_ROW
from exarch.errors import InputError

_REMEDY = "Save it as UTF-8, or name its encoding with --encoding, such as cp1252, cp1250, cp1251 or mac_roman."
_UNDECODED = re.compile("[\udc80-\udcff]")
# Almost any bytes decode as Windows-1252, so another code page shows only in spellings that Western text lacks.
_GARBLED = re.compile(
    r"[ƒˆŽžŸÐÝÞðýþ]|[À-ÿ]{4}|‚.‚|[a-z][À-ÖØ-Þ‚]"  # rare letters, another script, a capital inside a word
    r"|[a-zà-ÿ][„†‡‰Šš¢£¤¥¦¨¬¯±³¸¹º¼¾¿][a-zà-ÿ]"  # a sign inside a word
    r"|ì[a-z]|õ(?!e)|è[aeiou]|ø[áí]"  # Central European ě, ő, č and ř
    r"|[ÂÃ][¡-¿]|â€"  # UTF-8
)


class TextFile:
    def __init__(self, path: Path, name: str, encoding: str | None) -> None:
        self._path, self.name = path, name
        with path.open("rb") as file:
            self._encoding = encoding or json.detect_encoding(file.read(4))
        self._not_utf8_at = None
        if not encoding and self._encoding == "utf-8":
            self._not_utf8_at = next((at for at, line in self._lines() if _is_undecoded(line)), None)
        if self._not_utf8_at:
            self._encoding = "cp1252"

    def place(self, line: int) -> str:
        return f"{self.name}, line {line}"

    def __iter__(self) -> Iterator[str]:
        """Each line, ending in a plain newline unless it is the last."""
        for number, line in self._lines():
            if "\0" in line:
                raise InputError(f"{self.place(number)} holds a NUL byte, so it is not plain text. Remove it.")
            if self._not_utf8_at and not line.isascii() and (odd := _UNDECODED.search(line) or _GARBLED.search(line)):
                near = _UNDECODED.sub("?", line[max(odd.start() - 15, 0) : odd.end() + 15]).strip()
                raise InputError(
                    f"{self.place(self._not_utf8_at)} is not valid UTF-8, "
                    f"and as Windows-1252 line {number} would read {near!r}. {_REMEDY}"
                )
            if _is_undecoded(line):
                raise self._invalid(number)
            yield line.lstrip("\ufeff")  # joined files have a mark further down too

    def _lines(self) -> Iterator[tuple[int, str]]:
        number = 0
        try:
            with self._path.open(encoding=self._encoding, errors="surrogateescape") as file:
                for number, line in enumerate(iter(partial(file.readline, LARGEST_ROW + 1), ""), 1):
                    if len(line) > LARGEST_ROW:
                        raise InputError(f"{self.place(number)} is longer than {LARGEST_ROW >> 20} MB. Split it.")
                    yield number, line
        except LookupError:
            raise InputError(f"{self._encoding!r} is not an encoding. Try one such as utf-8 or cp1251.") from None
        except UnicodeError:
            raise self._invalid(number + 1) from None

    def _invalid(self, number: int) -> InputError:
        return InputError(f"{self.place(number)} is not valid {self._encoding.removesuffix('-sig').upper()}. {_REMEDY}")


def _is_undecoded(line: str) -> bool:
    return not line.isascii() and bool(_UNDECODED.search(line))
