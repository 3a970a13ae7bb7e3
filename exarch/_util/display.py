"""HTML for notebooks. Text from a model or a vendor always stays text."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, ClassVar, Protocol

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

# MathJax would run a model's TeX, and pair up the dollar signs in prices.
_NO_MATH = 'class="tex2jax_ignore mathjax_ignore"'


def escape(text: str) -> str:
    import html  # its table of entities is a hundredth of a short script's life

    return html.escape(text)


@cache
def _renderer() -> MarkdownIt:
    from markdown_it import MarkdownIt

    # An image is fetched as soon as it is shown, which would let a reply send data out.
    return MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("image")


def markdown(text: str) -> str:
    return f"<div {_NO_MATH}>{_renderer().render(text)}</div>"


def verbatim(text: str) -> str:
    return f'<pre {_NO_MATH} style="white-space:pre-wrap">{escape(text)}</pre>'


def footnote(text: str) -> str:
    return f'<div {_NO_MATH} style="opacity:.65;font-size:.85em">{escape(text)}</div>'


def folded(title: str, html: str) -> str:
    return f'<details style="opacity:.75"><summary>{escape(title)}</summary>{html}</details>'


def answer(text: str, reasoning: str, *notes: str) -> str:
    """A reply: its reasoning folded away, its text, and the notes below."""
    thought = folded("Reasoning", markdown(reasoning)) if reasoning else ""
    return thought + markdown(text) + "".join(map(footnote, notes))


def table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        style = "text-align:left;white-space:pre-line"
        return "<tr>" + "".join(f'<{tag} style="{style}">{escape(cell)}</{tag}>' for cell in cells) + "</tr>"

    body = "".join(line("td", row) for row in rows)
    return f"<table {_NO_MATH}><thead>{line('th', columns)}</thead><tbody>{body}</tbody></table>"


class Tabular(Protocol):
    def cells(self) -> Sequence[str]: ...


class Table[Row: Tabular](list[Row]):
    """A list that shows as a table, in a notebook or on a terminal."""

    columns: ClassVar[Sequence[str]]
    notes: Sequence[str] = ()

    def __str__(self) -> str:
        from exarch._util.text import one_line

        lines = [list(self.columns), *([one_line(cell) for cell in row.cells()] for row in self)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join("  ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in lines)

    def _repr_html_(self) -> str:
        return table(self.columns, (row.cells() for row in self)) + "".join(map(footnote, self.notes))
