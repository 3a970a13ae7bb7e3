"""A text file's numbered lines, in Unicode or the Windows-1252 that Excel saves."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import chardet

from exarch.batch.inputs.row import LARGEST_ROW
from exarch.errors import InputError

_REMEDY = "Save it as UTF-8, or name its encoding with --encoding, such as cp1252, cp1250, cp1251 or mac_roman."
_UNDECODED = re.compile("[\udc80-\udcff]")
_SAMPLE = 2048
_LIKELY = 0.1
_UTF8_ACCENT = re.compile(rb"\xc3[\xa0-\xbf]")  # beside bad bytes, it means damaged UTF-8


class TextFile:
    def __init__(self, path: Path, name: str, encoding: str | None) -> None:
        self._path, self.name = path, name
        self._encoding = encoding or self._saved_as()

    def place(self, line: int) -> str:
        return f"{self.name}, line {line}"

    def __iter__(self) -> Iterator[str]:
        """Each line, ending in a plain newline unless it is the last."""
        number = 0
        try:
            with self._path.open(encoding=self._encoding, errors="surrogateescape") as file:
                for number, line in enumerate(iter(partial(file.readline, LARGEST_ROW + 1), ""), 1):
                    if len(line) > LARGEST_ROW:
                        raise InputError(f"{self.place(number)} is longer than {LARGEST_ROW >> 20} MB. Split it.")
                    if "\0" in line:
                        raise InputError(f"{self.place(number)} holds a NUL byte, so it is not plain text. Remove it.")
                    if not line.isascii() and _UNDECODED.search(line):
                        raise self._invalid(number)
                    yield line.lstrip("\ufeff")  # joined files have a mark further down too
        except LookupError:
            raise InputError(f"{self._encoding!r} is not an encoding. Try one such as utf-8 or cp1251.") from None
        except UnicodeError:
            raise self._invalid(number + 1) from None

    def _invalid(self, number: int) -> InputError:
        return InputError(f"{self.place(number)} is not valid {self._encoding.upper().removesuffix('-SIG')}. {_REMEDY}")

    def _saved_as(self) -> str:
        sample, first = b"", 0
        with self._path.open("rb") as file:
            for number, line in enumerate(iter(partial(file.readline, LARGEST_ROW), b""), 1):
                if not line.isascii() or b"\0" in line:  # plain ASCII says nothing
                    sample, first = sample + line, first or number
                    if len(sample) >= _SAMPLE:
                        break
        found = chardet.detect(sample, max_bytes=len(sample) + 1, prefer_superset=True)
        if (guess := found["encoding"] or "utf-8").lower().startswith("utf"):
            return guess
        # Code pages are told apart only by odds, so any but Excel's usual one is for the user to confirm.
        doubted = found["confidence"] >= _LIKELY and sample.decode(guess, "replace") != sample.decode(
            "cp1252", "replace"
        )
        if doubted:
            raise InputError(
                f"{self.place(first)} is not UTF-8, and looks more like {guess} than Windows-1252. {_REMEDY}"
            )
        return "utf-8" if _UTF8_ACCENT.search(sample) else "cp1252"
