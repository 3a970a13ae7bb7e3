"""A text file's numbered lines."""

from collections.abc import Iterable, Iterator
from functools import partial
from io import StringIO
from itertools import chain, count
from pathlib import Path

from exarch.batch.inputs.row import LARGEST_ROW
from exarch.errors import InputError

_REMEDY = "Save it as UTF-8, or name its encoding with --encoding, such as cp1252, cp1250, cp1251 or mac_roman."
_SAMPLE, _BLOCK = 16 * 1024, 8 * 1024
_SURE = 0.2
"""chardet gives a few sentences in their own code page 0.25 to 0.9, and a wrong guess under 0.15."""


class TextFile:
    def __init__(self, path: Path, name: str, encoding: str | None) -> None:
        self._path, self.name = path, name
        self._encoding = encoding or self._detected()

    def place(self, line: int) -> str:
        return f"{self.name}, line {line}"

    def __iter__(self) -> Iterator[str]:
        """Each line, ending in a plain newline unless it is the last."""
        return self.lines(newline=None)

    def lines(self, newline: str | None) -> Iterator[str]:
        return chain.from_iterable(self._blocks(newline))

    def _blocks(self, newline: str | None) -> Iterator[Iterable[str]]:
        """Whole lines, checked many at once. A fault is raised only when its line is reached."""
        number = 0
        try:
            with self._path.open(encoding=self._encoding, errors="surrogateescape", newline=newline) as file:
                while block := file.read(_BLOCK) + file.readline(LARGEST_ROW + 1):
                    lines = StringIO(block, newline="").readlines()
                    is_clean = len(block) <= LARGEST_ROW and "\0" not in block and "\ufeff" not in block
                    yield lines if is_clean and _is_decoded(block) else map(self._checked, lines, count(number + 1))
                    number += len(lines)
        except LookupError:
            raise InputError(f"{self._encoding!r} is not an encoding. Try one such as utf-8 or cp1251.") from None
        except UnicodeError:
            raise self._invalid(number + 1) from None

    def _checked(self, line: str, number: int) -> str:
        if len(line) > LARGEST_ROW:
            raise InputError(f"{self.place(number)} is longer than {LARGEST_ROW >> 20} MB. Split it.")
        if "\0" in line:
            raise InputError(f"{self.place(number)} holds a NUL byte, so it is not plain text. Remove it.")
        if not _is_decoded(line):
            raise self._invalid(number)
        return line.lstrip("\ufeff")  # joined files have a mark further down too

    def _invalid(self, number: int) -> InputError:
        return InputError(f"{self.place(number)} is not valid {self._encoding.upper().removesuffix('-SIG')}. {_REMEDY}")

    def _detected(self) -> str:
        if not (sample := self._sample()):
            return "utf-8"
        import chardet

        # It would take English with Windows' curly apostrophes for Mac Latin 2.
        found = chardet.detect(
            sample, max_bytes=len(sample) + 1, prefer_superset=True, exclude_encodings=["mac-latin2"]
        )
        guess = found["encoding"] or "binary data"
        if found["encoding"] and (guess.lower().startswith(("utf", "windows-1252")) or found["confidence"] >= _SURE):
            return guess
        raise InputError(f"{self.name} is not UTF-8 text. It may be {guess}, but that is only a guess. {_REMEDY}")

    def _sample(self) -> bytes:
        """The first lines that are not plain ASCII, which may come late in a large file."""
        sample = b""
        with self._path.open("rb") as file:
            for line in iter(partial(file.readline, LARGEST_ROW), b""):
                if (not line.isascii() or 0 in line) and len(sample := sample + line) >= _SAMPLE:
                    break
        return sample


def _is_decoded(text: str) -> bool:
    """A byte that could not be decoded is there as a surrogate."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True
