"""Prompts with `{column}` fields. Nothing is evaluated, and the data is never scanned for braces."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from exarch.batch.inputs.row import fold, unknown_column
from exarch.errors import InputError

# Two opening braces are an escape. Two closing ones are only if they close it, since nested JSON ends that way too.
_TOKEN = re.compile(r"(\{\{)|\{([^{}\"\n]+)\}|([{}])")
_SURELY_A_NAME = re.compile(r"(?=.*[^\W\d])\s*[\w#$%(][\w\s.\-/#$%&()?'’]*")
_FORMATTED = re.compile(r"([^:!\[]+)(?::[^\s'\"]+|![rsa]|\[.*\])")
_MISSPELT = 0.85
"""Braces this like a column's name were meant as a field."""


@dataclass(frozen=True, slots=True)
class _Braced:
    name: str

    @property
    def sure(self) -> bool:
        """`{title}` can only be a field. `{label: string}` is one only where a column has that name."""
        return bool(_SURELY_A_NAME.fullmatch(self.name))


class Template:
    def __init__(self, source: str) -> None:
        if not isinstance(source, str):
            raise InputError(f"A template is text with {{column}} fields, not a {type(source).__name__}.")
        self._pieces = _pieces(source)
        braced = [piece for piece in self._pieces if isinstance(piece, _Braced)]
        self.required = list(dict.fromkeys(piece.name for piece in braced if piece.sure))
        self.possible = list(dict.fromkeys(piece.name for piece in braced if not piece.sure))

    def bind(self, columns: Collection[object], place: str) -> BoundTemplate:
        """Decide which braces are fields, given the first row's columns."""
        known = set(map(fold, columns))
        texts, fields = [""], []
        for piece in self._pieces:
            if isinstance(piece, str):
                texts[-1] += piece
            elif piece.sure or fold(piece.name) in known:
                fields.append(piece.name)
                texts.append("")
            elif (formatted := _FORMATTED.fullmatch(piece.name)) and fold(formatted[1]) in known:
                raise InputError(
                    f"A template evaluates nothing, so {{{piece.name}}} cannot be filled. "
                    f"Write {{{formatted[1]}}}, or double the braces to keep them as text."
                )
            elif get_close_matches(fold(piece.name), known, 1, _MISSPELT):
                raise unknown_column(piece.name, columns, place)
            else:
                texts[-1] += f"{{{piece.name}}}"
        return BoundTemplate(texts, fields)


class BoundTemplate:
    def __init__(self, texts: Sequence[str], fields: Sequence[str]) -> None:
        """`texts` stand before, between and after the fields."""
        self.texts, self.fields = texts, fields
        self._format = "%s".join(text.replace("%", "%%") for text in texts)

    def fill(self, cells: Sequence[str]) -> str:
        return self._format % tuple(cells)


def _pieces(source: str) -> list[str | _Braced]:
    pieces: list[str | _Braced] = []
    doubled: list[bool] = []
    at = 0
    while token := _TOKEN.search(source, at):
        pieces.append(source[at : token.start()])
        at = token.end()
        if token[2]:
            pieces.append(_Braced(token[2]))
        elif token[0] != "}":
            doubled.append(bool(token[1]))
            pieces.append("{")
        else:
            at += bool(doubled and doubled.pop() and source.startswith("}", at))
            pieces.append("}")
    return [*pieces, source[at:]]
