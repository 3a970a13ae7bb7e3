"""A text file's numbered lines, whichever way it was saved."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from exarch.batch.inputs.record import LARGEST_ROW
from exarch.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_SAMPLE = 64 * 1024
_REMEDY = "Save it as UTF-8, or name its encoding with --encoding."


class TextFile:
    def __init__(self, path: Path, name: str, encoding: str | None) -> None:
        self._path, self.name = path, name
        self._encoding = encoding or self._likely_encoding()

    def _likely_encoding(self) -> str:
        """Judged from where the file stops being ASCII, since the whole of it may not fit in memory."""
        from charset_normalizer import from_bytes

        with self._path.open("rb") as file:
            lines = iter(partial(file.readline, LARGEST_ROW), b"")
            sample = next((line for line in lines if not line.isascii()), b"") + file.read(_SAMPLE) + next(lines, b"")
        if b"\0" in sample:
            sample += b"\0" * (-len(sample) % 4)  # the rest of a wide newline
        match = from_bytes(sample, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
        # Read as UTF-8, a file in another encoding, or in two, is refused at its first bad line.
        mixed = match and match.encoding == "cp1252" and not sample.decode(errors="ignore").isascii()
        return "utf_8" if match is None or mixed else match.encoding

    def place(self, line: int) -> str:
        return f"{self.name}, line {line}"

    def __iter__(self) -> Iterator[str]:
        """Each line, ending in a plain newline unless it is the last."""
        try:
            file = self._path.open(encoding=self._encoding, errors="surrogateescape")
        except LookupError:
            raise InputError(f"{self._encoding!r} is not an encoding. Try one such as utf-8 or cp1251.") from None
        number = 0
        with file:
            try:
                for number, line in enumerate(iter(partial(file.readline, LARGEST_ROW + 1), ""), 1):
                    if len(line) > LARGEST_ROW:
                        raise InputError(f"{self.place(number)} is longer than {LARGEST_ROW >> 20} MB. Split it.")
                    if "\0" in line:
                        raise InputError(f"{self.place(number)} holds a NUL byte, so it is not plain text. {_REMEDY}")
                    line.encode()  # fails on the bytes that did not decode
                    yield line.lstrip("\ufeff")  # joined files have a mark further down too
            except UnicodeError:
                encoding = self._encoding.replace("_", "-").upper()
                raise InputError(f"{self.place(max(number, 1))} is not valid {encoding}. {_REMEDY}") from None
