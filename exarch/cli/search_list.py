"""A list on a terminal that narrows as its reader types."""

import sys
from collections.abc import Sequence

from prompt_toolkit import Application
from prompt_toolkit.data_structures import Point
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import Dimension, FormattedTextControl, HSplit, Layout, Window
from prompt_toolkit.output import create_output
from prompt_toolkit.widgets import Label, TextArea

from exarch.catalog.rows import holds_every_word

_MOST_LINES = 15  # so that what was said before the list stays in sight
_HELP = "(type to search, ↑ ↓ to move, Enter to pick, Esc to leave)"


class SearchList:
    def __init__(self, question: str, heading: str, lines: Sequence[str], start: int = 0) -> None:
        self._heading, self._lines = heading, lines
        self._matches, self._at = list(range(len(lines))), start
        self._search = TextArea(prompt=f"{question}: ", multiline=False)
        self._search.buffer.on_text_changed += lambda _: self._narrow()

    def ask(self) -> int:
        """The index of the line that is picked. Ctrl-C and Esc raise KeyboardInterrupt."""
        keys = KeyBindings()
        keys.add("up")(lambda _: self._move(-1))
        keys.add("down")(lambda _: self._move(1))
        keys.add("enter")(self._pick)
        for key in ("escape", "c-c"):
            keys.add(key, eager=True)(lambda event: event.app.exit(exception=KeyboardInterrupt))
        shown = FormattedTextControl(self._shown, get_cursor_position=lambda: Point(0, self._at))
        window = Window(shown, height=Dimension(max=_MOST_LINES), dont_extend_height=True)
        layout = Layout(HSplit([Label(_HELP), self._search, Label(f"  {self._heading}"), window]), self._search)
        # stdout may be on its way to a file.
        return Application[int](layout, key_bindings=keys, erase_when_done=True, output=create_output(sys.stderr)).run()

    def _narrow(self) -> None:
        wanted = self._search.text
        matches = (at for at, line in enumerate(self._lines) if holds_every_word(line, wanted))
        # Someone who types a whole name and Enter means that one, not a longer name above it.
        typed = wanted.casefold().split()
        self._matches = sorted(matches, key=lambda at: self._lines[at].casefold().split()[0] not in typed)
        self._at = 0

    def _move(self, step: int) -> None:
        self._at = (self._at + step) % max(len(self._matches), 1)

    def _pick(self, event: KeyPressEvent) -> None:
        if self._matches:
            event.app.exit(result=self._matches[self._at])

    def _shown(self) -> StyleAndTextTuples:
        lines: StyleAndTextTuples = [
            ("reverse", f"» {self._lines[match]}\n") if at == self._at else ("", f"  {self._lines[match]}\n")
            for at, match in enumerate(self._matches)
        ]
        return lines or [("", "  (nothing matches)")]
